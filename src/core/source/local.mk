libkitbox_a_SOURCES += \
	src/core/source/allowed.c \
	src/core/source/approval.c src/core/source/approval.h \
	src/core/source/blob.c src/core/source/blob.h \
	src/core/source/bundle.c src/core/source/bundle.h \
	src/core/source/cache.c src/core/source/cache.h \
	src/core/source/directory.c src/core/source/directory.h \
	src/core/source/download.c src/core/source/download.h \
	src/core/source/envelope.c \
	src/core/source/provenance.c src/core/source/provenance.h \
	src/core/source/fetched.c src/core/source/fetched.h \
	src/core/source/fileset.c src/core/source/fileset.h \
	src/core/source/fileset_archive.c \
	src/core/source/find.c \
	src/core/source/git.c \
	src/core/source/git_commit.c src/core/source/git_commit.h \
	src/core/source/history.c src/core/source/history.h \
	src/core/source/keyless.c \
	src/core/source/login.c src/core/source/login.h \
	src/core/source/oci.c src/core/source/oci.h \
	src/core/source/oci_name.c src/core/source/oci_name.h \
	src/core/source/pack.c \
	src/core/source/proxy.c src/core/source/proxy.h \
	src/core/source/publish.h \
	src/core/source/published.c src/core/source/published.h \
	src/core/source/published_format.c \
	src/core/source/published_set.c \
	src/core/source/push.c \
	src/core/source/reference.c src/core/source/reference.h \
	src/core/source/registry.c src/core/source/registry.h \
	src/core/source/signature.c src/core/source/signature.h \
	src/core/source/source.c src/core/source/source.h \
	src/core/source/transfer.c src/core/source/transfer.h \
	src/core/source/unpack.c src/core/source/unpack.h \
	src/core/source/upload.c src/core/source/upload.h

check_PROGRAMS += tests/unit/source
