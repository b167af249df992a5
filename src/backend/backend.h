/* A backend runs a root filesystem with kitbox-init in charge, and hands back one byte stream. */
#pragma once

#include <stdint.h>

#include "backend/channel/buffer.h"
#include "base/job.h"
#include "base/json.h"

/* The files of a guest kernel, as names in one directory. */
#define KERNEL_FILE "vmlinux"		/* the uncompressed ELF, booted through PVH */
#define KERNEL_BOOT_MODULES "boot.cpio" /* newc: modules/NN-NAME.ko, to load in name order */

/* In the cache: layers as directories. Each is in use while NAME.lock is held. */
#define BACKEND_UNPACKED "unpacked"

/* A program, or "" for podman if it is installed and else docker; and an array of its options. */
#define SETTING_CONTAINER_ENGINE "container.engine"
#define SETTING_CONTAINER_ARGS "container.args"

typedef enum {
	SHARE_DIRECTORY, /* @source is a directory of the host's */
	SHARE_VOLUME,	 /* @source is where the backend keeps private storage, made when missing */
	SHARE_MEMORY,	 /* a tmpfs; it has no source */
	SHARE_GONE,	 /* a read-only part of a share, which is not there and may not be made */
} ShareKind;

/* Something that the guest sees at @target. */
typedef struct {
	char *source;
	char *target;
	bool read_only;
	ShareKind kind;
	uint64_t size; /* of a volume or a tmpfs; 0 for the default */
} Share;

typedef struct {
	const char *name;	   /* the sandbox's */
	const char *directory;	   /* the sandbox's own; the writable layer is kept there */
	const char *kernel;	   /* the directory with the kernel's files, if it boots one */
	const char *const *layers; /* squashfs files, lowest first, NULL-terminated */
	const Share *shares;	   /* parents first */
	size_t share_count;
	uint32_t uid, gid; /* whose the host user's files are to be in the guest */
	unsigned cpus;
	uint64_t memory;
	uint64_t disk_size; /* of the writable layer, when it is first made; 0 for the default */
	/* It runs a recipe, so its root must be able to mount, also what is no overlay. */
	bool builder;
} MachineSpec;

typedef enum {
	CHECK_PASS,
	CHECK_WARN,
	CHECK_FAIL,
	CHECK_SKIP,
} CheckStatus;

/* Receives one finding about the host. @hint says how to mend it, or is NULL. */
typedef void CheckReport(const char *name, CheckStatus status, const char *message,
			 const char *hint, void *data);

/* What a machine costs the host. */
typedef struct {
	int64_t cpu_time; /* microseconds, since it started */
	int64_t memory;	  /* bytes */
	int64_t ram;	  /* the part of that which is a virtual machine's RAM */
} MachineUsage;

typedef struct Backend Backend;

/* The first member of each backend's own state. */
typedef struct {
	const Backend *backend;
	int channel_fd; /* to kitbox-init; the caller takes it */
	int ended_fd;	/* readable once the machine, or a part that it needs, has ended */
	Buffer boot;	/* fields for the guest's boot request, saying where its storage is */
} Machine;

struct Backend {
	const char *name;
	const char *writable; /* the writable layer's name in a sandbox's directory */
	/* Whether guests boot a kernel, and so can be privileged and run Docker. */
	bool own_kernel;
	Machine *(*start)(const MachineSpec *spec, Job *job, GError **error);
	/* The machine's last words, for an error message. */
	char *(*describe_end)(Machine *machine);
	MachineUsage (*usage)(const Machine *machine);
	/* Ends every process of the machine, and frees it. */
	void (*destroy)(Machine *machine);
	/*
	 * For a machine that is off or holds still: copies the writable layer from one sandbox
	 * directory to another, which it makes, and one volume. Restoring moves such a copy back.
	 */
	bool (*copy)(const char *from, const char *to, Job *job, GError **error);
	bool (*copy_volume)(const char *from, const char *to, Job *job, GError **error);
	bool (*restore)(const char *copy, const char *directory, GError **error);
	/* Checks what the backend needs of the host. @kernel is NULL until one is fetched. */
	void (*diagnose)(const char *kernel, CheckReport *report, void *data);
};

/* The backend called @name, or NULL. */
const Backend *backend_find(const char *name, GError **error);

/* As files_remove_tree(), for a directory in which any backend may have kept a guest's files. */
bool backend_remove_tree(const char *path, GError **error);

/* The settings are core's. The program gives us their reader before it uses a backend. */
typedef json_t *SettingReader(const char *key, GError **error);
void backend_use_settings(SettingReader *reader);

/* The rest is for backends. */

json_t *backend_setting(const char *key, GError **error);

/* An O_PATH descriptor of a SHARE_DIRECTORY's source, which must lead through no link; or -1. */
int backend_open_share(const Share *share, GError **error);

/* Fails if a SHARE_VOLUME exists and is not of the @kind of file that this backend keeps it in. */
bool backend_check_volume(const Share *share, GFileTest kind, GError **error);
