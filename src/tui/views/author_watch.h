/* Notices saves anywhere in a kit's directory. */
#pragma once

/*
 * Adds the directories of the kit at @reference, as they are now, to the inotify descriptor @watch.
 * It may block. Call it again after each event, which may be a new directory.
 */
void author_watch_kit(int watch, const char *reference);
