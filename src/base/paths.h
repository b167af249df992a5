/*
 * Where kitbox keeps things. Each function returns an absolute path, @name below its directory
 * (NULL for the directory itself), which the caller frees. None creates anything.
 */
#pragma once

/* Settings and themes: $KITBOX_HOME, or kitbox/ in the XDG configuration directory. */
char *paths_config(const char *name);

/* The database and sandboxes: $KITBOX_HOME, or kitbox/ in the XDG data directory. */
char *paths_data(const char *name);

/* What can be made again: $KITBOX_CACHE, or kitbox/ in the XDG cache directory. */
char *paths_cache(const char *name);

/* Makes the locations in @environment absolute, for a process in another directory. Takes it. */
char **paths_pin(char **environment);

/* What ships with kitbox, such as "themes": in the source tree, or where it was installed. */
char *paths_resource(const char *name);

/* The translations: in the build directory, or where they were installed. */
char *paths_catalogs(void);

/* "kitbox", "kitbox-init" or "kitbox-share", from the same build as this process. */
char *paths_self(void);
char *paths_guest_init(void);
char *paths_share_server(void);
