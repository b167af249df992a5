libkitbox_a_SOURCES += \
	src/core/source/directory.c src/core/source/directory.h \
	src/core/source/find.c \
	src/core/source/source.c src/core/source/source.h

check_PROGRAMS += tests/unit/source
