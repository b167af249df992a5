/* The one terminal, through curses: its modes, its signals and its picture. Main thread only. */
#pragma once

#include "tui/canvas.h"

/* From here on, any exit or fatal signal puts the terminal back as it was. */
bool terminal_open(GError **error);
void terminal_close(void);

/* Hand the terminal to another program, and take it back. */
void terminal_leave(void);
void terminal_return(void);

/* Stops this process as the shell's job, and returns when it is continued. */
void terminal_suspend(void);

/* Takes up the window's present size, and has the next frame painted in full. */
void terminal_refit(void);

void terminal_size(int *width, int *height);

/* 0 when the terminal has none, or NO_COLOR is set. */
int terminal_colours(void);

/* Outside a UTF-8 locale, lines and symbols become ASCII. */
void terminal_show(const Screen *screen);

/* Readable when terminal_next_signal() has SIGWINCH, SIGTSTP or a request to end. */
int terminal_signal_fd(void);
int terminal_next_signal(void);
