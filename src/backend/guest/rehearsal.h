/*
 * An emulator translates each piece of code when it first runs, and a restored guest has none
 * translated: that is most of what a start costs. So while one CPU prepares the real root, a
 * process on another goes through what comes next. It runs no program of the image's.
 */
#pragma once

/* Call it before a template is saved. With one CPU it does nothing. */
void rehearsal_prepare(void);

/* Call it in each clone. */
void rehearsal_begin(void);

/* For a new sandbox whose root was mounted ahead: what remains to rehearse is writing it out. */
void rehearsal_skip_root(void);
