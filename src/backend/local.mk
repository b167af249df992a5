channel_sources = \
	src/backend/channel/buffer.h \
	src/backend/channel/channel.h \
	src/backend/channel/loop.h \
	src/backend/channel/stream.h

libkitbox_a_SOURCES += $(channel_sources)
