libkitbox_a_SOURCES += \
	src/core/source/blob.h src/core/source/cache.h src/core/source/oci.h src/core/source/oci_name.h \
	src/core/source/directory.c src/core/source/directory.h \
	src/core/source/find.c \
	src/core/source/source.c src/core/source/source.h

check_PROGRAMS += tests/unit/source
