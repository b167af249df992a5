libkitbox_a_SOURCES += \
	src/core/supervisor/client.c src/core/supervisor/client.h \
	src/core/supervisor/contact.c src/core/supervisor/contact.h \
	src/core/supervisor/copy.c src/core/supervisor/copy.h \
	src/core/supervisor/copy_path.c src/core/supervisor/copy_path.h \
	src/core/supervisor/dockerd.c src/core/supervisor/dockerd.h \
	src/core/supervisor/environment.c src/core/supervisor/environment.h \
	src/core/supervisor/export.c src/core/supervisor/export.h \
	src/core/supervisor/files.c src/core/supervisor/files.h \
	src/core/supervisor/furnish.c src/core/supervisor/furnish.h \
	src/core/supervisor/guest.c src/core/supervisor/guest.h \
	src/core/supervisor/hook_log.c src/core/supervisor/hook_log.h \
	src/core/supervisor/hooks.c src/core/supervisor/hooks.h \
	src/core/supervisor/meter.c src/core/supervisor/meter.h \
	src/core/supervisor/publish.c src/core/supervisor/publish.h \
	src/core/supervisor/pulse.c src/core/supervisor/pulse.h \
	src/core/supervisor/requests.c src/core/supervisor/requests.h \
	src/core/supervisor/server.c src/core/supervisor/server.h \
	src/core/supervisor/session.c src/core/supervisor/session.h \
	src/core/supervisor/state.h \
	src/core/supervisor/supervisor.c src/core/supervisor/supervisor.h
