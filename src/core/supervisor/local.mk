libkitbox_a_SOURCES += \
	src/core/supervisor/client.h \
	src/core/supervisor/session.h \
	src/core/supervisor/supervisor.h
