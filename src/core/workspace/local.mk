libkitbox_a_SOURCES += \
	src/core/workspace/changes.c src/core/workspace/changes.h \
	src/core/workspace/clone.c src/core/workspace/clone.h \
	src/core/workspace/hazards.c src/core/workspace/hazards.h \
	src/core/workspace/mounts.c src/core/workspace/mounts.h \
	src/core/workspace/place.c src/core/workspace/place.h \
	src/core/workspace/repository.c src/core/workspace/repository.h \
	src/core/workspace/scan.c src/core/workspace/scan.h \
	src/core/workspace/setup.c src/core/workspace/setup.h \
	src/core/workspace/unsaved.c src/core/workspace/unsaved.h \
	src/core/workspace/worktree.c src/core/workspace/worktree.h

check_PROGRAMS += tests/unit/workspace_changes
