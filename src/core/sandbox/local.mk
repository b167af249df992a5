libkitbox_a_SOURCES += \
	src/core/sandbox/assets.c src/core/sandbox/assets.h \
	src/core/sandbox/create.c src/core/sandbox/create.h \
	src/core/sandbox/docker.c src/core/sandbox/docker.h \
	src/core/sandbox/failed.c src/core/sandbox/failed.h \
	src/core/sandbox/format.c src/core/sandbox/format.h \
	src/core/sandbox/grants.c src/core/sandbox/grants.h \
	src/core/sandbox/lifecycle.c src/core/sandbox/lifecycle.h \
	src/core/sandbox/ports.c src/core/sandbox/ports.h \
	src/core/sandbox/remount.c src/core/sandbox/remount.h \
	src/core/sandbox/reset.c src/core/sandbox/reset.h \
	src/core/sandbox/request.c src/core/sandbox/request.h \
	src/core/sandbox/root.c src/core/sandbox/root.h \
	src/core/sandbox/sandbox.c src/core/sandbox/sandbox.h \
	src/core/sandbox/settings.c src/core/sandbox/settings.h src/core/sandbox/settings_idle.c \
	src/core/sandbox/settings_store.c \
	src/core/sandbox/storage.c src/core/sandbox/storage.h \
	src/core/sandbox/store.c src/core/sandbox/store.h \
	src/core/sandbox/variables.c src/core/sandbox/variables.h \
	src/core/sandbox/workspace.c src/core/sandbox/workspace.h

check_PROGRAMS += tests/unit/sandbox tests/unit/variables

libkitbox_a_SOURCES += \
	src/core/sandbox/change.c src/core/sandbox/change.h \
	src/core/sandbox/fork.c src/core/sandbox/fork.h \
	src/core/sandbox/undo.c src/core/sandbox/undo.h
