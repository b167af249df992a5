libkitbox_a_SOURCES += \
	src/base/arena.c src/base/arena.h \
	src/base/bom.h \
	src/base/changes.c src/base/changes.h \
	src/base/database.c src/base/database.h \
	src/base/draft.c src/base/draft.h \
	src/base/error.c src/base/error.h \
	src/base/files.c src/base/files.h \
	src/base/job.c src/base/job.h src/base/transcript.h \
	src/base/libarchive.h src/base/libgit2.h \
	src/base/library.c src/base/library.h \
	src/base/mailbox.c src/base/mailbox.h \
	src/base/json.c src/base/json.h \
	src/base/paths.c src/base/paths.h \
	src/base/process.c src/base/process.h \
	src/base/query.c src/base/query.h \
	src/base/socket.c src/base/socket.h \
	src/base/text.c src/base/text.h \
	src/base/yaml.c src/base/yaml.h \
	src/base/yaml_emit.c \
	src/base/yaml_parse.c
check_PROGRAMS += tests/unit/yaml
