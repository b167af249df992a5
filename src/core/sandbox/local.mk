libkitbox_a_SOURCES += \
	src/core/sandbox/store.c src/core/sandbox/store.h
