libkitbox_a_SOURCES += \
	src/core/workspace/changes.c src/core/workspace/changes.h \
	src/core/workspace/mounts.c src/core/workspace/mounts.h

check_PROGRAMS += tests/unit/workspace_changes
