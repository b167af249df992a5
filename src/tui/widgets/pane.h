/* Text in roles that wraps and scrolls. Fill it when what it shows changes, not on each frame. */
#pragma once

#include "tui/canvas.h"
#include "tui/widgets/motion.h"

typedef struct Pane Pane;

Pane *pane_new(void);
void pane_free(Pane *pane);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pane, pane_free)

/* Empties it and keeps the scroll position. */
void pane_reset(Pane *pane);

/* Gives @pane the text of @other, which a task may have filled, and keeps the scroll position. */
void pane_copy(Pane *pane, const Pane *other);

/* Append any text. A newline ends a line. */
void pane_write(Pane *pane, Role role, const char *text);
void pane_printf(Pane *pane, Role role, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Writes @text with ROLE_MARK laid over its bytes @start to @end. */
void pane_write_with_mark(Pane *pane, Role role, const char *text, size_t start, size_t end);

/* If the present line wraps, it goes on under this column. */
void pane_hang(Pane *pane);

/* The present line is cut off at the edge instead of wrapping. Call it at the line's start. */
void pane_clip(Pane *pane);

/* Starts a line with a label, padded to @width columns, from which the rest hangs. */
void pane_label(Pane *pane, const char *label, int width);

/* A whole line of that kind, or nothing if @value is NULL or empty. */
void pane_field(Pane *pane, const char *label, int width, Role role, const char *value);

/* A line for @error, unless that is NULL. */
void pane_failure(Pane *pane, const GError *error);

/* A line of its own, after a blank one unless it is the first. */
void pane_heading(Pane *pane, const char *text);

/* The next frame scrolls, if it must, to show what is written from here to pane_reveal_end(). */
void pane_reveal_start(Pane *pane);
void pane_reveal_end(Pane *pane);

/* A line of progress that hangs from its @mark, and is scrolled into view. */
void pane_note(Pane *pane, Role role, const char *mark, const char *text);

void pane_rewind(Pane *pane);

/* Scrolls to where @leader was last drawn. */
void pane_follow(Pane *pane, const Pane *leader);

/* The rows that it takes at this width. */
int pane_height(Pane *pane, int width);

void pane_keys(Pane *pane, Keys *keys);

/* Draws it, with a scroll bar if @inside, the inside of a box, is too short. */
void pane_draw(Pane *pane, Canvas inside);

/* The same with no scroll bar, and so anywhere. */
void pane_draw_plain(Pane *pane, Canvas inside);
