libkitbox_a_SOURCES += \
	src/core/environment/apply.c src/core/environment/apply.h \
	src/core/environment/commands.c src/core/environment/commands.h \
	src/core/environment/decode.c \
	src/core/environment/decode_options.c \
	src/core/environment/decode_secrets.c \
	src/core/environment/document.c src/core/environment/document.h \
	src/core/environment/environment.h \
	src/core/environment/expand.c \
	src/core/environment/format.c src/core/environment/format.h \
	src/core/environment/judge.c src/core/environment/judge.h \
	src/core/environment/kits.c src/core/environment/kits.h \
	src/core/environment/manifest.c src/core/environment/manifest.h \
	src/core/environment/plan.c src/core/environment/plan.h \
	src/core/environment/provision.c src/core/environment/provision.h \
	src/core/environment/resolve.c \
	src/core/environment/scripts.c src/core/environment/scripts.h \
	src/core/environment/state.c src/core/environment/state.h

check_PROGRAMS += tests/unit/environment
