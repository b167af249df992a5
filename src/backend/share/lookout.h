/* inotify watches on the directories that the guest remembers. No tree is ever scanned. */
#pragma once

#include <glib.h>

#include <sys/inotify.h>

/* Returns the descriptor that has the events, or -1, after which nothing can be watched. */
int lookout_start(void);

/*
 * Watches the directory at @path for @owner, and returns the watch. Gives -1 if inotify would not
 * see every change there, or has too few watches left.
 */
int lookout_add(const char *path, void *owner);
void lookout_remove(int watch, const void *owner);

/* Two mounts can show one directory, so a watch has a list of owners. */
const GSList *lookout_owners(int watch);
