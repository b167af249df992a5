#include "tui/widgets/motion.h"

enum {
	WHEEL_ROWS = 3,
};

static void move(Motion *motion, long rows)
{
	motion->move(motion, rows);
}

static long page(const Motion *motion)
{
	return MAX(motion->page - 1, 1);
}

static void up(void *self)
{
	move(self, -1);
}

static void down(void *self)
{
	move(self, 1);
}

static void page_up(void *self)
{
	move(self, -page(self));
}

static void page_down(void *self)
{
	move(self, page(self));
}

static void wheel_up(void *self)
{
	move(self, -WHEEL_ROWS);
}

static void wheel_down(void *self)
{
	move(self, WHEEL_ROWS);
}

static void first(void *self)
{
	move(self, -G_MAXINT);
}

static void last(void *self)
{
	move(self, G_MAXINT);
}

static const KeyBinding bindings[] = {
	{ "Up k ^P", "up", N_("up"), up },
	{ "Down j ^N", "down", N_("down"), down },
	{ "PgUp", "page-up", N_("page up"), page_up },
	{ "PgDn", "page-down", N_("page down"), page_down },
	{ "WheelUp", "scroll-up", N_("scroll up"), wheel_up },
	{ "WheelDown", "scroll-down", N_("scroll down"), wheel_down },
	{ "g Home", "first", N_("to the start"), first },
	{ "G End", "last", N_("to the end"), last },
	{ 0 },
};

void motion_keys(Motion *motion, Keys *keys)
{
	static const Keymap keymap = { "motion", N_("Moving"), bindings };
	keys_add(keys, &keymap, motion);
}

size_t motion_step(size_t position, long rows, size_t last_position)
{
	return (size_t)CLAMP((long)position + rows, 0, (long)last_position);
}
