libkitbox_a_SOURCES += \
	src/core/image/image.h
