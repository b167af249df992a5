libkitbox_a_SOURCES += \
	src/core/source/blob.c src/core/source/blob.h \
	src/core/source/cache.c src/core/source/cache.h \
	src/core/source/download.c src/core/source/download.h \
	src/core/source/login.c src/core/source/login.h \
	src/core/source/oci.c src/core/source/oci.h \
	src/core/source/oci_name.c src/core/source/oci_name.h \
	src/core/source/registry.c src/core/source/registry.h \
	src/core/source/transfer.c src/core/source/transfer.h \
	src/core/source/directory.c src/core/source/directory.h \
	src/core/source/find.c \
	src/core/source/source.c src/core/source/source.h

check_PROGRAMS += tests/unit/source
