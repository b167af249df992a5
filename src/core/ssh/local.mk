libkitbox_a_SOURCES += \
	src/core/ssh/access.c src/core/ssh/access.h \
	src/core/ssh/filter.c src/core/ssh/filter.h \
	src/core/ssh/relay.c src/core/ssh/relay.h \
	src/core/ssh/wire.c src/core/ssh/wire.h
