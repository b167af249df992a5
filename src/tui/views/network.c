#include "tui/views/network.h"

#include "tui/views/log_panel.h"

typedef struct {
	View view;
	LogPanel *panel;
} Network;

static LogPanel *panel_of(void *self)
{
	return ((Network *)self)->panel;
}

static void network_keys(void *self, Keys *keys)
{
	log_panel_keys(panel_of(self), keys);
}

static void network_draw(void *self, Canvas canvas)
{
	log_panel_draw(panel_of(self), canvas, true);
}

static void network_open(void *self)
{
	((Network *)self)->panel = log_panel_new(self, NULL);
}

static void network_changed(void *self, ChangeKind kind, const char *sandbox_id)
{
	log_panel_changed(panel_of(self), kind, sandbox_id);
}

static void network_update(void *self)
{
	log_panel_update(panel_of(self));
}

static unsigned network_badge(void *self)
{
	return log_panel_badge(panel_of(self));
}

static char *network_command(void *self)
{
	return log_panel_command(panel_of(self));
}

static void network_close(void *self)
{
	log_panel_free(panel_of(self));
}

const ViewOps network_view = {
	.title = N_("Network"),
	.size = sizeof(Network),
	.keys = network_keys,
	.draw = network_draw,
	.open = network_open,
	.changed = network_changed,
	.update = network_update,
	.badge = network_badge,
	.command = network_command,
	.close = network_close,
};
