/*
 * The files that the guest remembers, and the names that it knows them by. Only those that are open
 * or were lately used have a descriptor; the others are found again by name, so their number is not
 * bound by the descriptor limit. No name is ever followed as a link. Failures set errno.
 */
#pragma once

#include <glib.h>

#include <linux/fuse.h>
#include <stdbool.h>

/* What tells one file from any other, even from a later one with its number. */
typedef struct {
	uint64_t mount, device, number, birth, type;
} FileIdentity;

typedef struct {
	FileIdentity identity;
	struct fuse_attr attributes;
} FileStatus;

/* What the guest will ask for again before it next uses it. Each includes the one before. */
typedef enum {
	OUTDATED_NOTHING,
	OUTDATED_CHANGE_TIME,
	OUTDATED_CONTENT,
	OUTDATED_ALL,
} Outdated;

typedef struct {
	uint64_t id;
	FileIdentity identity;
	uint64_t lookups;    /* that the guest has yet to forget */
	unsigned opens;	     /* while there are any, @fd stays */
	GSList *names;	     /* its DirectoryEntries; a directory has at most one */
	GHashTable *entries; /* of a directory: name -> DirectoryEntry */
	int watch;	     /* of a directory, or -1 */
	int fd;		     /* O_PATH, or -1 */
	GList recent;
	bool unlinked;	/* by the guest */
	bool sent_back; /* the last open for writing, since the host had taken its name */

	struct fuse_attr told; /* what the guest last heard */
	int64_t told_at;
	Outdated outdated;
	bool noticed;	 /* since it was told */
	uint64_t listed; /* a directory's change time when the guest listed it, or 0 */
} Inode;

typedef struct {
	Inode *directory;
	Inode *inode;
	char name[];
} DirectoryEntry;

/* An empty @name means @fd itself. */
bool file_status(int fd, const char *name, FileStatus *status);

/* A path that leads to the very file of @fd. */
typedef struct {
	char text[32];
} FdPath;
FdPath fd_path(int fd);

/* Makes @path the root. At most @spare descriptors are kept for files that are not open. */
bool inodes_start(const char *path, unsigned spare);

Inode *inode_by_id(uint64_t id);
Inode *inode_by_identity(const FileIdentity *identity);
bool inode_is(const Inode *inode, const FileStatus *status);
DirectoryEntry *inode_entry(const Inode *directory, const char *name);

/* The ids of all directories. */
GArray *inodes_list_directories(void);

/* Its O_PATH descriptor, valid until inodes_tidy(). Fails with ESTALE if it is not where it was. */
int inode_fd(Inode *inode);

/* Finds @name on the host and remembers it. The caller counts the lookup. */
Inode *inode_find(Inode *directory, const char *name, FileStatus *status);

/* The same for the file that the O_PATH descriptor @fd, which it takes, was opened on. */
Inode *inode_adopt(Inode *directory, const char *name, int fd, FileStatus *status);

void inode_forget(Inode *inode, uint64_t lookups);

/* Counts an open, or its end. */
void inode_hold(Inode *inode);
void inode_let_go(Inode *inode);

/* Closes its descriptor unless it is open. */
void inode_rest(Inode *inode);

/* The guest has given @inode a name, moved one away, or removed one. */
void inode_name(Inode *inode, Inode *directory, const char *name);
void entry_drop(DirectoryEntry *entry);
void entry_unlink(DirectoryEntry *entry);

/* The host has taken the name away, or removed the directory. The guest is told. */
void entry_lose(DirectoryEntry *entry);
void inode_lose(Inode *directory);

/* Frees what is no longer needed. Until then, no Inode goes away. */
void inodes_tidy(void);
