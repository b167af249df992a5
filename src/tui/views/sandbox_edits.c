#include "tui/views/sandbox_edits.h"

#include "base/text.h"
#include "core/sandbox/change.h"
#include "core/sandbox/fork.h"
#include "core/sandbox/ports.h"
#include "core/workspace/hazards.h"
#include "tui/app.h"
#include "tui/task.h"
#include "tui/widgets/menu.h"

#define TO_BE_TYPED "…"

enum {
	SHOWN_LINES = 8,
};

typedef struct {
	const char *title;	/* marked with N_(), as is the next */
	const char *invitation; /* NULL if the word must be one of those offered */
	const char *command;	/* before the sandbox's name */
	const char *option;	/* after it, or "" */
	/* With neither this nor an invitation, it takes no word. */
	void (*offer)(const Sandbox *sandbox, Menu *menu);
	bool (*run)(const Sandbox *sandbox, const char *word, Job *job, GError **error);
} Edit;

typedef struct {
	View *view;
	const KitShelf *shelf;
	char *name;
	char **kits;
	const Edit *edit;
	char *word;
} Wish;

/* All that opens and closes, and then as much of the diff as a question has room for. */
static char *describe_change(const SandboxChange *change)
{
	GString *text = g_string_new(NULL);
	LIST_EACH(access, change->diff->access) {
		g_autofree char *what = permission_describe(&access->permission);
		g_string_append_printf(
			text, access->opens ? _("▲ opens   %s\n") : _("▼ closes  %s\n"), what);
	}
	unsigned shown = 0;
	LIST_EACH(line, change->diff->lines)
		if (line->kind != DIFF_SAME && shown++ <= SHOWN_LINES)
			g_string_append_printf(
				text, "%s %s\n", line->kind == DIFF_ADDED ? "+" : "-",
				shown > SHOWN_LINES ? "…" : line->text + strspn(line->text, " "));
	for (char **line = change->leftovers; *line; line++)
		g_string_append_printf(text, "%s\n", *line);
	if (change->restarts)
		g_string_append_printf(
			text, "%s\n", _("If it is running, it restarts, which ends its sessions."));
	return g_string_free(text, FALSE);
}

static bool change_kits(const Sandbox *sandbox, const ChangeRequest *request, Job *job,
			GError **error)
{
	g_autoptr(SandboxChange) change = change_new(sandbox, request, job, error);
	if (!change)
		return false;
	if (change->is_empty)
		return error_set(error, ERROR_EXISTS, _("this would change nothing in %s"),
				 sandbox->name);
	g_autofree char *text = describe_change(change);
	if (!job_confirm(job, _("Change %s?\n\n%s"), sandbox->name, text))
		return error_set(error, ERROR_CANCELLED, _("cancelled"));
	return change_apply(change, job, error);
}

static bool add_kit(const Sandbox *sandbox, const char *word, Job *job, GError **error)
{
	return change_kits(sandbox, &(ChangeRequest){ .add = (const char *const[]){ word, NULL } },
			   job, error);
}

static bool remove_kit(const Sandbox *sandbox, const char *word, Job *job, GError **error)
{
	return change_kits(sandbox,
			   &(ChangeRequest){ .remove = (const char *const[]){ word, NULL } }, job,
			   error);
}

static bool apply_value(const Sandbox *sandbox, const char *word, Job *job, GError **error)
{
	g_autoptr(KitValues) values =
		kit_values_load(NULL, (const char *const[]){ word, NULL }, error);
	return values && change_kits(sandbox, &(ChangeRequest){ .values = values, .reread = true },
				     job, error);
}

static bool apply_edits(const Sandbox *sandbox, const char *word, Job *job, GError **error)
{
	return change_kits(sandbox, &(ChangeRequest){ .reread = true }, job, error);
}

static bool accept_hazards(const Sandbox *sandbox, const char *word, Job *job, GError **error)
{
	g_auto(GStrv) hazards = hazards_find(sandbox, job);
	g_autofree char *lines = g_strjoinv("\n", hazards);

	if (*hazards && !job_confirm(job,
				     _("These changes in the workspace of %s can make your git run "
				       "a program. Keep them, and warn no more?\n\n%s"),
				     sandbox->name, lines))
		return error_set(error, ERROR_CANCELLED, _("cancelled"));
	return job_check(job, error) && (!*hazards || hazards_accept(sandbox, job, error));
}

static bool fork_to(const Sandbox *sandbox, const char *word, Job *job, GError **error)
{
	g_autoptr(Sandbox) copy = sandbox_fork(sandbox, word, job, error);
	return copy;
}

static bool publish(const Sandbox *sandbox, const char *word, Job *job, GError **error)
{
	g_autoptr(GArray) ports =
		ports_publish(sandbox, (const char *const[]){ word, NULL }, job, error);
	return ports;
}

static bool unpublish(const Sandbox *sandbox, const char *word, Job *job, GError **error)
{
	g_autoptr(GArray) ports =
		ports_unpublish(sandbox, (const char *const[]){ word, NULL }, error);
	return ports;
}

static void offer_mixins(void *data, Menu *menu)
{
	const Wish *wish = data;
	kit_shelf_offer(wish->shelf, menu, false, (const char *const *)wish->kits);
}

static void offer_handles(const Sandbox *sandbox, Menu *menu)
{
	g_autoptr(Plan) plan = sandbox_load_plan(sandbox, NULL);
	for (size_t i = 1; plan && i < plan->kits.count; i++)
		menu_add(menu, plan->kits.items[i].handle, plan->kits.items[i].reference);
}

static void offer_values(const Sandbox *sandbox, Menu *menu)
{
	g_autoptr(Plan) plan = sandbox_load_plan(sandbox, NULL);
	g_autoptr(GPtrArray) kits = plan ? plan_kits(plan, NULL) : NULL;

	for (unsigned i = 0; kits && i < kits->len; i++) {
		const Kit *kit = kits->pdata[i];
		LIST_EACH(arg, kit->args) {
			g_autofree char *open = g_strdup_printf("%s.%s=" TO_BE_TYPED,
								kit->source.handle, arg->name);
			if (!arg->choices && !arg->build_arg)
				menu_add(menu, open, arg->description);
			for (const char *const *choice = arg->choices;
			     choice && *choice && !arg->build_arg; choice++) {
				g_autofree char *pair = g_strdup_printf(
					"%s.%s=%s", kit->source.handle, arg->name, *choice);
				menu_add(menu, pair, arg->description);
			}
		}
	}
}

static void offer_ports(const Sandbox *sandbox, Menu *menu)
{
	for (const Port *port = sandbox->ports; port < sandbox->ports + sandbox->port_count;
	     port++) {
		g_autofree char *spec = g_strdup_printf("%u:%u/%s", port->bound_port,
							port->sandbox_port, port->protocol);
		menu_add(menu, spec, port->host_ip);
	}
}

static const Edit edits[] = {
	{ N_("Add a kit"), N_("or type a reference"), "kit add", "", NULL, add_kit },
	{ N_("Remove a kit"), NULL, "kit rm", "", offer_handles, remove_kit },
	{ N_("Change a value"), N_("or type NAME=VALUE"), "kit apply", " --kit-arg", offer_values,
	  apply_value },
	{ N_("Apply the edits to its kits"), NULL, "kit apply", "", NULL, apply_edits },
	{ N_("Publish a port"), N_("type PORT or HOST_PORT:PORT"), "port publish", "", NULL,
	  publish },
	{ N_("Withdraw a port"), NULL, "port unpublish", "", offer_ports, unpublish },
	{ N_("Fork it"), N_("type the copy's name"), "fork", "", NULL, fork_to },
	{ N_("Accept its git changes"), NULL, "diff", " --accept", NULL, accept_hazards },
};

static void wish_clear(void *data)
{
	Wish *wish = data;
	g_free(wish->name);
	g_strfreev(wish->kits);
	g_free(wish->word);
}

static void wish_release(void *data)
{
	g_atomic_rc_box_release_full(data, wish_clear);
}

static bool work(void *data, Job *job, GError **error)
{
	const Wish *wish = data;
	g_autoptr(Sandbox) sandbox = sandbox_find(wish->name, error);
	return sandbox && wish->edit->run(sandbox, wish->word, job, error);
}

static char *wish_command(const Wish *wish)
{
	GString *command = g_string_new(NULL);

	g_string_printf(command, PACKAGE " %s %s%s", wish->edit->command, wish->name,
			wish->edit->option);
	text_add_shell_word(command, NULL, wish->word);
	return g_string_free(command, FALSE);
}

static void on_done(void *view, void *data)
{
	g_autofree char *command = wish_command(data);
	app_say(((View *)view)->app, ROLE_GOOD, _("Done: %s"), command);
}

static void on_word(void *data, const char *word);

static Menu *ask_for_word(Wish *wish)
{
	const Edit *edit = wish->edit;
	g_autofree char *command = wish_command(wish);

	return menu_open(wish->view->app,
			 &(MenuSpec){ _(edit->title), edit->invitation ? _(edit->invitation) : NULL,
				      .chosen = on_word, .data = g_atomic_rc_box_acquire(wish),
				      .free = wish_release, .command = command,
				      .refill = edit->run == add_kit ? offer_mixins : NULL });
}

static void on_word(void *data, const char *word)
{
	static const TaskOps ops = { work, .done = on_done, .free = wish_release };
	Wish *wish = data;

	if (word && g_str_has_suffix(word, "=" TO_BE_TYPED)) {
		g_autofree char *start = g_strndup(word, strlen(word) - strlen(TO_BE_TYPED));
		menu_type(ask_for_word(wish), start);
		return;
	}
	wish->word = g_strdup(word);
	task_start(wish->view, &ops, g_atomic_rc_box_acquire(wish), "%s: %s", wish->name,
		   _(wish->edit->title));
}

static void on_edit(void *data, const char *title)
{
	Wish *wish = data;
	const Edit *edit = edits;
	while (edit < edits + G_N_ELEMENTS(edits) - 1 && !g_str_equal(_(edit->title), title))
		edit++;
	wish->edit = edit;
	if (!edit->offer && !edit->invitation) {
		on_word(wish, NULL);
		return;
	}
	Menu *menu = ask_for_word(wish);
	g_autoptr(Sandbox) sandbox = edit->offer ? sandbox_find(wish->name, NULL) : NULL;
	if (sandbox)
		edit->offer(sandbox, menu);
}

void sandbox_edits_offer(View *view, const Sandbox *sandbox, const KitShelf *shelf)
{
	Wish wish = { view, shelf, g_strdup(sandbox->name), g_strdupv(sandbox->kits) };
	g_auto(GStrv) hazards = hazards_recall(sandbox);
	Menu *menu =
		menu_open(view->app, &(MenuSpec){ sandbox->name, .chosen = on_edit,
						  .data = g_atomic_rc_box_dup(sizeof wish, &wish),
						  .free = wish_release });
	for (const Edit *edit = edits; edit < edits + G_N_ELEMENTS(edits); edit++)
		if (edit->run != accept_hazards || *hazards)
			menu_add(menu, _(edit->title), NULL);
}
