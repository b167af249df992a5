libkitbox_a_SOURCES += \
	src/core/workspace/mounts.c src/core/workspace/mounts.h
