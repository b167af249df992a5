channel_sources = \
	src/backend/channel/buffer.c src/backend/channel/buffer.h \
	src/backend/channel/channel.c src/backend/channel/channel.h \
	src/backend/channel/loop.c src/backend/channel/loop.h \
	src/backend/channel/protocol.c src/backend/channel/protocol.h \
	src/backend/channel/relay.c \
	src/backend/channel/stream.c src/backend/channel/stream.h

libkitbox_a_SOURCES += $(channel_sources) src/backend/backend.h
