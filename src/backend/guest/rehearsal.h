/*
 * An emulator translates each piece of code when it first runs, and a restored guest has none
 * translated: that is most of what a start costs. So while one CPU mounts the real root, a process
 * on another goes through what comes next, on a throwaway one. It runs no program of the image's.
 */
#pragma once

/* Call it before a template is saved. With one CPU it does nothing. */
void rehearsal_prepare(void);

/* Call it in each clone. */
void rehearsal_begin(void);
