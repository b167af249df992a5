#include "backend/share/freshness.h"

#include <errno.h>
#include <stdalign.h>
#include <unistd.h>

#include "backend/share/lookout.h"
#include "backend/share/notices.h"

enum {
	WATCHED_S = 24 * 60 * 60,
	UNWATCHED_NS = 800 * 1000 * 1000,
	EVENTS_SIZE = 256 * 1024,
};

bool freshness_is_watched(const Inode *inode)
{
	if (inode->entries)
		return inode->watch >= 0;
	/* Only the directory through which a file is changed hears of it. */
	const GSList *names = inode->names;
	return inode->told.nlink == 1 && names && !names->next &&
	       ((const DirectoryEntry *)names->data)->directory->watch >= 0;
}

static bool differs(const Inode *inode, const struct fuse_attr *now)
{
	const struct fuse_attr *told = &inode->told;
	return (inode->outdated < OUTDATED_ALL &&
		(now->mode != told->mode || now->uid != told->uid || now->gid != told->gid)) ||
	       (inode->outdated < OUTDATED_CONTENT &&
		(now->size != told->size || now->mtime != told->mtime ||
		 now->mtimensec != told->mtimensec)) ||
	       (inode->outdated < OUTDATED_CHANGE_TIME &&
		(now->ctime != told->ctime || now->ctimensec != told->ctimensec ||
		 now->nlink != told->nlink));
}

bool freshness_check(Inode *inode, const FileStatus *status)
{
	const bool changed = differs(inode, &status->attributes);
	if (changed)
		notices_add(inode->id);
	inode->noticed |= changed;
	return changed;
}

struct fuse_attr_out freshness_tell(Inode *inode, const FileStatus *status)
{
	/* Of two replies that cross, the guest may keep the older, and the event finds no news. */
	if (inode->told_at && !inode->noticed && freshness_is_watched(inode))
		freshness_check(inode, status);
	inode->noticed = false;
	inode->told = status->attributes;
	inode->told_at = g_get_monotonic_time();
	inode->outdated = OUTDATED_NOTHING;
	const bool watched = freshness_is_watched(inode);
	return (struct fuse_attr_out){ .attr_valid = watched ? WATCHED_S : 0,
				       .attr_valid_nsec = UNWATCHED_NS,
				       .attr = inode->told };
}

struct fuse_entry_out freshness_tell_entry(const Inode *directory, Inode *inode,
					   const FileStatus *status)
{
	const struct fuse_attr_out told = freshness_tell(inode, status);
	const bool watched =
		directory->watch >= 0 && inode->names && (inode->entries || inode->told.nlink == 1);
	inode->lookups++;
	return (struct fuse_entry_out){ .nodeid = inode->id,
					.entry_valid = watched ? WATCHED_S : 0,
					.entry_valid_nsec = UNWATCHED_NS,
					.attr_valid = told.attr_valid,
					.attr_valid_nsec = told.attr_valid_nsec,
					.attr = told.attr };
}

void freshness_expect(Inode *inode, Outdated outdated)
{
	inode->outdated = MAX(inode->outdated, outdated);
	/* For a directory, an older reply that is still on its way makes the guest content again.
	 */
	if (inode->entries)
		notices_add_late(inode->id);
}

void freshness_expect_times(Inode *inode)
{
	FileStatus status;
	if (!file_status(inode->fd, "", &status))
		return;
	inode->told.mtime = status.attributes.mtime;
	inode->told.mtimensec = status.attributes.mtimensec;
	freshness_expect(inode, OUTDATED_CHANGE_TIME);
}

static bool status_in(Inode *directory, const char *name, FileStatus *status)
{
	const int fd = inode_fd(directory);
	return fd >= 0 && file_status(fd, name, status);
}

static void check_entry(DirectoryEntry *entry)
{
	FileStatus status;
	const bool found = status_in(entry->directory, entry->name, &status);
	if (found && inode_is(entry->inode, &status))
		freshness_check(entry->inode, &status);
	else if (found || errno == ENOENT || errno == ESTALE)
		entry_lose(entry);
	else
		notices_add(entry->inode->id);
}

bool freshness_check_names(Inode *inode)
{
	bool lost = !inode->names && !inode->unlinked;
	for (const GSList *name = inode->names; name;) {
		DirectoryEntry *entry = name->data;
		name = name->next;
		FileStatus status;
		if (status_in(entry->directory, entry->name, &status) ? !inode_is(inode, &status)
								      : errno == ENOENT) {
			entry_lose(entry);
			lost = true;
		}
	}
	return lost;
}

static void check_directory(Inode *directory)
{
	FileStatus status;
	if (directory->outdated < OUTDATED_ALL && status_in(directory, "", &status))
		freshness_check(directory, &status);
}

/* So that a process in the guest keeps its working directory when the host moves that. */
static void follow_move(Inode *directory, const char *name)
{
	FileStatus status;
	Inode *moved =
		status_in(directory, name, &status) ? inode_by_identity(&status.identity) : NULL;
	if (!moved)
		return;
	inode_name(moved, directory, name);
	notices_add_name(moved->id, directory->id, name);
}

static void apply(Inode *directory, const struct inotify_event *event)
{
	const bool relisted = event->mask & (IN_CREATE | IN_DELETE | IN_MOVE);
	DirectoryEntry *entry = event->len > 0 ? inode_entry(directory, event->name) : NULL;
	if (entry)
		check_entry(entry);
	if (event->mask & IN_MOVED_TO && event->mask & IN_ISDIR &&
	    !inode_entry(directory, event->name))
		follow_move(directory, event->name);
	if (relisted)
		directory->listed = 0;
	if (relisted || event->len == 0)
		check_directory(directory);
}

static void check_everything(void)
{
	g_autoptr(GArray) ids = inodes_list_directories();
	for (unsigned i = 0; i < ids->len; i++) {
		Inode *directory = inode_by_id(g_array_index(ids, uint64_t, i));
		if (!directory)
			continue;
		g_autoptr(GList) entries = g_hash_table_get_values(directory->entries);
		for (const GList *entry = entries; entry; entry = entry->next)
			check_entry(entry->data);
		directory->listed = 0;
		inodes_tidy();
	}
}

static void take_event(const struct inotify_event *event)
{
	if (event->mask & IN_Q_OVERFLOW)
		check_everything();
	while (event->mask & IN_IGNORED && lookout_owners(event->wd))
		inode_lose(lookout_owners(event->wd)->data);
	for (const GSList *owner = lookout_owners(event->wd); owner; owner = owner->next)
		apply(owner->data, event);
	inodes_tidy();
}

bool freshness_read_events(int inotify)
{
	static alignas(struct inotify_event) char events[EVENTS_SIZE];
	const ssize_t size = read(inotify, events, sizeof events);
	for (ssize_t at = 0; at < size;) {
		const struct inotify_event *event = (const void *)(events + at);
		take_event(event);
		at += (ssize_t)(sizeof *event + event->len);
	}
	return size > 0;
}
