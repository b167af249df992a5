libkitbox_a_SOURCES += \
	src/backend/share/attributes.c \
	src/backend/share/contents.c \
	src/backend/share/freshness.c src/backend/share/freshness.h \
	src/backend/share/fuse.c src/backend/share/fuse.h \
	src/backend/share/guard.c src/backend/share/guard.h \
	src/backend/share/inodes.c src/backend/share/inodes.h \
	src/backend/share/lookout.c src/backend/share/lookout.h \
	src/backend/share/names.c \
	src/backend/share/notices.c src/backend/share/notices.h \
	src/backend/share/operations.h \
	src/backend/share/ring.c src/backend/share/ring.h \
	src/backend/share/span.c src/backend/share/span.h \
	src/backend/share/vhost.c src/backend/share/vhost.h

pkglibexec_PROGRAMS += kitbox-share
kitbox_share_SOURCES = src/backend/share/main.c
kitbox_share_LDADD = $(kitbox_LDADD)

check_PROGRAMS += tests/unit/share
