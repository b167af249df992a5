libkitbox_a_SOURCES += \
	src/core/author/starter.c src/core/author/starter.h
