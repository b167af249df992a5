/* How long the guest may trust what it is told, and finding out when that has become untrue. */
#pragma once

#include "backend/share/inodes.h"

/* Whether inotify sees each change of @inode. */
bool freshness_is_watched(const Inode *inode);

/* Each notes that the guest is being told @status, and gives the reply. */
struct fuse_attr_out freshness_tell(Inode *inode, const FileStatus *status);
struct fuse_entry_out freshness_tell_entry(const Inode *directory, Inode *inode,
					   const FileStatus *status);

/* The guest has changed @inode itself, so the event that follows is no news to it. */
void freshness_expect(Inode *inode, Outdated outdated);

/* The same for an open file whose mapped pages it has written, after which it trusts its size. */
void freshness_expect_times(Inode *inode);

/* Gives notice, and returns true, if @status is not what the guest believes. */
bool freshness_check(Inode *inode, const FileStatus *status);

/* Gives notice, and returns true, if the host has taken a name from @inode, or it has none left. */
bool freshness_check_names(Inode *inode);

/* Acts on a batch of events from @inotify. False if there were none. */
bool freshness_read_events(int inotify);
