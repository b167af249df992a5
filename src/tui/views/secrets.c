#include "tui/views/secrets.h"

#include "base/text.h"
#include "core/secret/bindings.h"
#include "core/secret/secrets.h"
#include "tui/app.h"
#include "tui/task.h"
#include "tui/views/format.h"
#include "tui/views/secret_sheet.h"
#include "tui/widgets/browser.h"
#include "tui/widgets/dialog.h"
#include "tui/widgets/menu.h"

enum {
	LABEL_WIDTH = 13,
	DETAIL_ROWS = 8,
};

typedef enum {
	COLUMN_NAME,
	COLUMN_SCOPE,
	COLUMN_SOURCE,
	COLUMN_DOMAINS,
} Column;

static const TableColumn columns[] = {
	[COLUMN_NAME] = { N_("NAME"), 16, 1 },
	[COLUMN_SCOPE] = { N_("FOR"), 13, 1 },
	[COLUMN_SOURCE] = { N_("SOURCE"), 9 },
	[COLUMN_DOMAINS] = { N_("GOES TO"), 28, 4 },
	{ 0 },
};

typedef struct {
	View view;
	Browser browser;
	GPtrArray *bindings; /* NULL if they cannot be read */
	bool fresh;
} Secrets;

/* What the user has chosen to act on, which a refresh of the list must not change. */
typedef struct {
	Secrets *view;
	char *id, *name, *domain;
	bool binds;
} Change;

static const Secret *selected(const Secrets *view)
{
	return browser_selected(&view->browser);
}

static void secrets_update(void *self)
{
	Secrets *view = self;
	g_autoptr(GError) error = NULL;

	if (!view->fresh) {
		g_clear_pointer(&view->bindings, g_ptr_array_unref);
		view->bindings = bindings_list(NULL, &error);
		browser_set_items(&view->browser, error ? NULL : secrets_list(NULL, &error));
		view->fresh = true;
	}
	if (error)
		app_fail(view->view.app, error);
	browser_update(&view->browser);
}

static void secrets_changed(void *self, ChangeKind kind, const char *sandbox_id)
{
	if (kind == CHANGE_SECRETS || kind == CHANGE_SANDBOXES)
		((Secrets *)self)->fresh = false;
}

/* Binding @index if it is one of @secret's, and otherwise NULL. */
static const Binding *binding_at(const Secrets *view, const Secret *secret, size_t index)
{
	const Binding *binding = view->bindings->pdata[index];
	return secret->kind != SECRET_CUSTOM && g_str_equal(binding->service, secret->name)
		       ? binding
		       : NULL;
}

static const char *scope(const Secret *secret)
{
	return secret->sandbox ? secret->sandbox : _("every sandbox");
}

static void draw_domains(const Secrets *view, const Secret *secret, Canvas cell)
{
	const int start = cell.x;

	for (char **host = secret->hosts; *host; host++)
		canvas_printf(&cell, ROLE_TEXT, "%s ", *host);
	for (size_t i = 0; i < view->bindings->len; i++)
		if (binding_at(view, secret, i))
			canvas_printf(&cell, ROLE_TEXT, "%s ", binding_at(view, secret, i)->domain);
	if (cell.x == start)
		canvas_write(&cell, ROLE_WARNING, _("! nowhere until it is bound"));
}

static void draw_cell(void *owner, const void *item, size_t column, Canvas cell)
{
	const Secret *secret = item;

	if (column == COLUMN_NAME)
		canvas_write(&cell, ROLE_TEXT, secret->name);
	else if (column == COLUMN_SCOPE)
		canvas_write(&cell, secret->sandbox ? ROLE_TEXT : ROLE_MUTED, scope(secret));
	else if (column == COLUMN_SOURCE)
		canvas_write(&cell, ROLE_MUTED, secret_source_names[secret->source]);
	else
		draw_domains(owner, secret, cell);
}

static const char *identify(const void *item)
{
	return ((const Secret *)item)->id;
}

static bool matches(const void *item, const char *query)
{
	const Secret *secret = item;
	return filter_matches(query, (const FilterField[]){ { "name", secret->name },
							    { "sandbox", scope(secret) },
							    { 0 } });
}

static void write_bindings(const Secrets *view, const Secret *secret, bool builtin)
{
	g_autoptr(GString) domains = g_string_new(NULL);

	for (size_t i = 0; i < view->bindings->len; i++) {
		const Binding *binding = binding_at(view, secret, i);
		if (binding && binding->builtin == builtin)
			g_string_append_printf(domains, "%s ", binding->domain);
	}
	pane_field(view->browser.detail, builtin ? _("Built in") : _("Bound by you"), LABEL_WIDTH,
		   ROLE_TEXT, domains->str);
}

static const char *describe(void *owner, const void *item)
{
	const Secrets *view = owner;
	const Secret *secret = item;
	Pane *pane = view->browser.detail;
	g_autofree char *updated = format_date(secret->updated_at);
	g_autofree char *hosts = g_strjoinv(" ", secret->hosts);

	pane_reset(pane);
	pane_label(pane, _("Stored"), LABEL_WIDTH);
	pane_printf(pane, ROLE_TEXT, "%s · %s · %s\n", secret_kind_names[secret->kind],
		    vault_names[secret->vault], updated);
	pane_field(pane, _("Placeholder"), LABEL_WIDTH, ROLE_TEXT, secret->placeholder);
	pane_field(pane, _("Hosts"), LABEL_WIDTH, ROLE_TEXT, hosts);
	write_bindings(view, secret, false);
	write_bindings(view, secret, true);
	return secret->name;
}

static Change *change_new(Secrets *view, bool binds)
{
	Change change = { view, g_strdup(selected(view)->id), g_strdup(selected(view)->name), NULL,
			  binds };
	return g_rc_box_dup(sizeof change, &change);
}

static void clear_change(void *data)
{
	Change *change = data;
	g_free(change->id);
	g_free(change->name);
	g_free(change->domain);
}

static void release_change(void *data)
{
	g_rc_box_release_full(data, clear_change);
}

static bool discard(void *data, Job *job, GError **error)
{
	g_autoptr(GPtrArray) secrets = secrets_list(NULL, error);

	for (size_t i = 0; secrets && i < secrets->len; i++)
		if (g_str_equal(identify(secrets->pdata[i]), ((Change *)data)->id))
			return secrets_remove(secrets->pdata[i], error);
	return secrets && error_set(error, ERROR_NOT_FOUND, _("that secret has changed meanwhile"));
}

static void on_discarded(void *view, void *data)
{
	app_say(((View *)view)->app, ROLE_GOOD, _("Removed the secret for %s."),
		((Change *)data)->name);
}

static void on_removal_answer(void *data, bool yes)
{
	static const TaskOps ops = { discard, .done = on_discarded, .free = release_change };

	if (yes)
		task_start(((Change *)data)->view, &ops, g_rc_box_acquire(data),
			   _("Removing the secret"));
}

static void remove_selected(void *self)
{
	const Secret *secret = selected(self);
	g_autoptr(GString) command = g_string_new(PACKAGE " secret rm");
	g_autofree char *text =
		g_strdup_printf(_("Remove the secret %s of %s?\n\nIt cannot be brought back."),
				secret->name, scope(secret));

	text_add_shell_word(command, NULL, secret->name);
	text_add_shell_word(command, "--sandbox", secret->sandbox);
	dialog_confirm(((View *)self)->app,
		       &(Confirmation){ _("Remove"), text, command->str, on_removal_answer,
					change_new(self, false), release_change });
}

static bool rebind(void *data, Job *job, GError **error)
{
	const Change *change = data;
	const char *const domains[] = { change->domain, NULL };
	return (change->binds ? bindings_add : bindings_remove)(change->name, domains, error);
}

static void on_rebound(void *view, void *data)
{
	const Change *change = data;
	app_say(((View *)view)->app, ROLE_GOOD,
		change->binds ? _("The secret for %s may now go to %s.")
			      : _("The secret for %s no longer goes to %s."),
		change->name, change->domain);
}

static void on_domain(void *data, const char *domain)
{
	static const TaskOps ops = { rebind, .done = on_rebound, .free = release_change };
	Change *change = data;

	change->domain = g_strdup(domain);
	task_start(change->view, &ops, g_rc_box_acquire(change), _("Changing the bindings"));
}

static Menu *ask_for_domain(Secrets *view, bool binds)
{
	g_autofree char *title = g_strdup_printf(binds ? _("Let %s go to") : _("Stop %s going to"),
						 selected(view)->name);
	g_autofree char *command = g_strdup_printf(PACKAGE " secret %s %s",
						   binds ? "bind" : "unbind", selected(view)->name);

	return menu_open(view->view.app,
			 &(MenuSpec){ title,
				      binds ? _("type a domain, such as api.example.com") : NULL,
				      .chosen = on_domain, .data = change_new(view, binds),
				      .free = release_change, .command = command });
}

static void bind(void *self)
{
	ask_for_domain(self, true);
}

static void unbind(void *self)
{
	Secrets *view = self;
	Menu *menu = ask_for_domain(view, false);

	for (size_t i = 0; i < view->bindings->len; i++) {
		const Binding *binding = binding_at(view, selected(view), i);
		if (binding && !binding->builtin)
			menu_add(menu, binding->domain, NULL);
	}
}

static void add(void *self)
{
	secret_sheet_open(self);
}

static bool has_row(const void *self)
{
	return selected(self) != NULL;
}

static bool on_service(const void *self)
{
	return has_row(self) && selected(self)->kind != SECRET_CUSTOM;
}

static const KeyBinding bindings[] = {
	{ "a c", "add", N_("add"), add, NULL, FOOTER_ALWAYS },
	{ "b", "bind", N_("bind"), bind, on_service, FOOTER_USUAL },
	{ "B", "unbind", N_("unbind"), unbind, on_service, FOOTER_USUAL },
	{ "r Delete", "remove", N_("remove"), remove_selected, has_row, FOOTER_USUAL },
	{ 0 },
};

static void secrets_keys(void *self, Keys *keys)
{
	static const Keymap keymap = { "secrets", N_("Secrets"), bindings };
	browser_keys(&((Secrets *)self)->browser, keys, &keymap);
}

static void secrets_draw(void *self, Canvas canvas)
{
	browser_draw(
		&((Secrets *)self)->browser, canvas,
		&(BrowserLook){
			_("Secrets"), NULL,
			_("No secrets yet.\nA secret stays on this machine. The gateway adds it\n"
			  "to requests for the domains that it is bound to.") });
}

static char *secrets_command(void *self)
{
	return g_strdup(PACKAGE " secret ls");
}

static void secrets_open(void *self)
{
	static const BrowserOps ops = { columns,     N_("text, or name: sandbox:"),
					DETAIL_ROWS, draw_cell,
					identify,    matches,
					describe };
	browser_init(&((Secrets *)self)->browser, &ops, self);
}

static void secrets_close(void *self)
{
	Secrets *view = self;

	g_clear_pointer(&view->bindings, g_ptr_array_unref);
	browser_clear(&view->browser);
}

const ViewOps secrets_view = {
	.title = N_("Secrets"),
	.size = sizeof(Secrets),
	.keys = secrets_keys,
	.draw = secrets_draw,
	.open = secrets_open,
	.changed = secrets_changed,
	.update = secrets_update,
	.command = secrets_command,
	.close = secrets_close,
};
