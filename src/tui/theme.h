/* Colours by role. A theme is a file in themes/; docs/workbench.md gives the format. */
#pragma once

#include <stdint.h>

#include "base/error.h"

typedef enum {
	ROLE_TEXT,
	ROLE_MUTED,
	ROLE_HEADING,
	ROLE_ACCENT,
	ROLE_KEY,
	ROLE_BORDER,
	ROLE_FOCUS, /* the border of what has the keyboard */
	ROLE_BAR,
	ROLE_TAB, /* the current one */
	ROLE_SELECTED,
	ROLE_FIELD, /* the one being edited */
	ROLE_GOOD,
	ROLE_WARNING,
	ROLE_BAD,
	ROLE_ADDED,
	ROLE_REMOVED,
	ROLE_MARK, /* laid over a changed word or an offending character */
	ROLE_COUNT,
} Role;

typedef enum {
	STYLE_BOLD = 1 << 0,
	STYLE_DIM = 1 << 1,
	STYLE_ITALIC = 1 << 2,
	STYLE_UNDERLINE = 1 << 3,
	STYLE_REVERSE = 1 << 4,
} StyleFlag;

enum {
	COLOUR_UNSET = -1, /* whatever lies beneath, and in the end the terminal's own */
};

typedef struct {
	int16_t foreground;
	int16_t background;
	uint16_t flags;
} Style;

typedef struct {
	Style styles[ROLE_COUNT];
} Theme;

/* A theme with no colour and no emphasis. */
Theme theme_plain(void);

/* Reads the user's or a shipped theme, for a terminal with @colours. Failure leaves @theme alone.
 */
bool theme_load(Theme *theme, const char *name, int colours, GError **error);

/* The names of all themes, sorted. */
char **theme_names(void);

/* @over laid on @under. */
Style style_blend(Style under, Style over);
