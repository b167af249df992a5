#include "tui/views/rules.h"

#include "core/match/host.h"
#include "core/match/method.h"
#include "core/match/path.h"
#include "core/policy/preset.h"
#include "tui/app.h"
#include "tui/task.h"
#include "tui/views/rule_edits.h"
#include "tui/views/scope_field.h"
#include "tui/widgets/browser.h"
#include "tui/widgets/dialog.h"

enum {
	LABEL_WIDTH = 10,
	DETAIL_ROWS = 7,
};

typedef enum {
	COLUMN_ACTION,
	COLUMN_RULE,
	COLUMN_SCOPE,
	COLUMN_ORIGIN,
} Column;

static const TableColumn columns[] = {
	[COLUMN_ACTION] = { N_("ACTION"), 7 },
	[COLUMN_RULE] = { N_("RULE"), 30, 3 },
	[COLUMN_SCOPE] = { N_("FOR"), 13, 1 },
	[COLUMN_ORIGIN] = { N_("FROM"), 17, 1 },
	{ 0 },
};

typedef struct {
	View view;
	Browser browser;
	RuleEdits *edits;
	const Preset *preset; /* in force, or NULL if unknown */
	const Preset *wanted; /* while the user is asked about it */
	bool fresh;
	bool reading;
} Rules;

typedef struct {
	GPtrArray *rules;
	const Preset *preset;
} Listing;

static bool list(void *data, Job *job, GError **error)
{
	Listing *listing = data;

	listing->preset = preset_current(NULL);
	listing->rules = rules_list(NULL, error);
	return listing->rules != NULL;
}

static void on_list_failure(void *self, void *data, const GError *error)
{
	((Rules *)self)->reading = false;
}

static void on_listed(void *self, void *data)
{
	Rules *view = self;
	Listing *listing = data;

	browser_set_items(&view->browser, g_steal_pointer(&listing->rules));
	view->preset = listing->preset;
	view->reading = false;
}

static void free_listing(void *data)
{
	g_clear_pointer(&((Listing *)data)->rules, g_ptr_array_unref);
	g_free(data);
}

static void rules_update(void *self)
{
	static const TaskOps ops = { list, NULL, on_listed, on_list_failure, free_listing };
	Rules *view = self;

	if (!view->fresh && !view->reading) {
		view->fresh = view->reading = true;
		task_start_quietly(view, &ops, g_new0(Listing, 1));
	}
	browser_update(&view->browser);
}

static void rules_changed(void *self, ChangeKind kind, const char *sandbox_id)
{
	if (kind == CHANGE_RULES || kind == CHANGE_SANDBOXES)
		((Rules *)self)->fresh = false;
}

static const char *scope(const Rule *rule)
{
	return rule->sandbox ? rule->sandbox : _("every sandbox");
}

static const char *origin(const Rule *rule)
{
	if (rule->source != RULE_FROM_USER)
		return rule->origin;
	return rule->approved ? _("your answer") : _("you");
}

static void draw_rule(const Rule *rule, Canvas cell)
{
	canvas_write(&cell, ROLE_TEXT, rule->text);
	if (rule->kit && rule->phase == POLICY_INSTALL)
		canvas_printf(&cell, ROLE_MUTED, " %s", _("(install)"));
}

static void draw_cell(void *owner, const void *item, size_t column, Canvas cell)
{
	const Rule *rule = item;
	const bool allows = rule->action == RULE_ALLOW;
	g_autofree char *short_origin = g_path_get_basename(origin(rule));

	if (column == COLUMN_ACTION && rule->inactive)
		canvas_write(&cell, ROLE_MUTED, _("○ off"));
	else if (column == COLUMN_ACTION)
		canvas_write(&cell, allows ? ROLE_GOOD : ROLE_BAD,
			     allows ? _("✓ allow") : _("✗ deny"));
	else if (column == COLUMN_RULE)
		draw_rule(rule, cell);
	else if (column == COLUMN_SCOPE)
		canvas_write(&cell, rule->sandbox ? ROLE_TEXT : ROLE_MUTED, scope(rule));
	else
		canvas_write_tail(&cell, ROLE_MUTED, short_origin);
}

static const char *identify(const void *item)
{
	return ((const Rule *)item)->id;
}

static bool matches(const void *item, const char *query)
{
	const Rule *rule = item;
	return filter_matches(query,
			      (const FilterField[]){ { "host", rule->text },
						     { "action", rule_action_name(rule->action) },
						     { "sandbox", scope(rule) },
						     { "from", origin(rule) },
						     { "kit", rule->kit },
						     { 0 } });
}

static const char *describe(void *owner, const void *item)
{
	Pane *pane = ((Rules *)owner)->browser.detail;
	const Rule *rule = item;

	pane_reset(pane);
	pane_field(pane, _("From"), LABEL_WIDTH, ROLE_TEXT, origin(rule));
	pane_field(pane, _("Kit"), LABEL_WIDTH, ROLE_TEXT, rule->kit);
	pane_field(pane, _("Argument"), LABEL_WIDTH, ROLE_ACCENT, rule->argument);
	pane_field(pane, _("Phase"), LABEL_WIDTH, ROLE_TEXT,
		   rule->kit ? policy_phase_names[rule->phase] : _("all"));
	pane_field(pane, _("Id"), LABEL_WIDTH, ROLE_MUTED, rule->id);
	if (rule->inactive)
		pane_write(pane, ROLE_WARNING,
			   _("! This allow does not count under the present policy."));
	return rule->text;
}

static void offer_actions(void *owner, const FormField *field, Menu *menu)
{
	menu_add(menu, "allow", NULL);
	menu_add(menu, "deny", _("beats any allow"));
}

static RuleWish read_wish(const Form *form)
{
	return (RuleWish){ scope_field_value(form),
			   NULL,
			   g_strcmp0(sheet_value(form, "action"), "deny") ? RULE_ALLOW : RULE_DENY,
			   sheet_value(form, "host"),
			   sheet_value(form, "methods"),
			   sheet_value(form, "path") };
}

static void declare_rule(void *view, Form *form)
{
	FormField *host = form_add(
		form, &(FormSpec){ FORM_TEXT, "host", _("Host"),
				   _("Such as api.example.com, *.example.com:443 or 10.0.0.0/8."),
				   .required = true });
	form_add(form, &(FormSpec){ FORM_CHOICE, "action", _("Action"), .placeholder = "allow",
				    .offer = offer_actions });
	scope_field_add(form);
	FormField *methods = form_add(form, &(FormSpec){ FORM_TEXT, "methods", _("Methods"),
							 _("Such as GET,HEAD."), _("any") });
	FormField *path = form_add(
		form, &(FormSpec){ FORM_TEXT, "path", _("Path"), _("Such as /v1/**."), _("any") });
	const RuleWish wish = read_wish(form);
	GError *error = NULL;

	if (wish.pattern)
		host_pattern_parse(&(HostPattern){ 0 }, wish.pattern, &error);
	sheet_judge(host, g_steal_pointer(&error));
	if (wish.methods)
		method_set_parse(wish.methods, &error);
	sheet_judge(methods, g_steal_pointer(&error));
	if (wish.path)
		g_free(path_pattern_compile(wish.path, &error));
	sheet_judge(path, error);
}

static char *add_command(void *view, const Form *form)
{
	const RuleWish wish = read_wish(form);
	g_autoptr(Rule) rule =
		rule_new("", wish.sandbox, wish.action, wish.pattern ? wish.pattern : "");

	if (wish.methods || wish.path)
		rule_set_request(rule, wish.methods ? wish.methods : "ANY",
				 wish.path ? wish.path : PATH_PATTERN_ALL);
	return wish.pattern ? rule_command(rule) : NULL;
}

static void submit_rule(void *view, const Form *form)
{
	const RuleWish wish = read_wish(form);
	rule_edits_add(((Rules *)view)->edits, &wish);
}

static void add(void *self)
{
	static const SheetOps ops = { N_("New rule"), N_("Add"), declare_rule, add_command,
				      submit_rule };
	sheet_open(self, &ops);
}

static const Rule *selected(const Rules *view)
{
	return browser_selected(&view->browser);
}

static bool on_own(const void *self)
{
	return selected(self) && selected(self)->source == RULE_FROM_USER;
}

static void remove_selected(void *self)
{
	rule_edits_remove(((Rules *)self)->edits, selected(self));
}

static bool choose_preset(void *name, Job *job, GError **error)
{
	return preset_choose(name, error);
}

static void on_preset_answer(void *self, bool yes)
{
	static const TaskOps ops = { choose_preset, .free = g_free };

	if (yes)
		task_start(self, &ops, g_strdup(((Rules *)self)->wanted->name),
			   _("Changing the rules"));
}

static void on_preset_chosen(void *self, const char *name)
{
	Rules *view = self;
	view->wanted = preset_find(name, NULL);
	g_autofree char *command = g_strconcat(PACKAGE " policy init ", name, NULL);
	g_autofree char *text = g_strdup_printf(_("Use the preset %s for every sandbox?\n\n%s"),
						name, _(view->wanted->description));

	dialog_confirm(view->view.app,
		       &(Confirmation){ _("Preset"), text, command, on_preset_answer, view });
}

static void show_presets(void *self)
{
	Rules *view = self;
	Menu *menu = menu_open(view->view.app, &(MenuSpec){ _("Preset"), .chosen = on_preset_chosen,
							    .data = view });

	for (const Preset *preset = presets; preset->name; preset++)
		menu_add(menu, preset->name, _(preset->description));
	menu_select(menu, view->preset ? view->preset->name : NULL);
}

static const KeyBinding bindings[] = {
	{ "a c", "add", N_("add"), add, NULL, FOOTER_ALWAYS },
	{ "r Delete", "remove", N_("remove"), remove_selected, on_own, FOOTER_ALWAYS },
	{ "p", "preset", N_("preset"), show_presets, NULL, FOOTER_USUAL },
	{ 0 },
};

static void rules_keys(void *self, Keys *keys)
{
	static const Keymap keymap = { "rules", N_("Rules"), bindings };
	Rules *view = self;

	browser_keys(&view->browser, keys, &keymap);
	rule_edits_keys(view->edits, keys);
}

static void rules_draw(void *self, Canvas canvas)
{
	Rules *view = self;
	g_autofree char *summary =
		view->preset ? g_strdup_printf(_(" preset: %s "), view->preset->name) : NULL;

	browser_draw(&view->browser, canvas,
		     &(BrowserLook){ _("Rules"), summary,
				     view->browser.items
					     ? _("No rules yet, so every host is blocked.")
					     : "" });
}

static char *show_command(void *self)
{
	return on_own(self) ? rule_removal_command(selected(self)) : g_strdup(PACKAGE " policy ls");
}

static void rules_open(void *self)
{
	static const BrowserOps ops = {
		columns,     N_("text, or host: action: sandbox: from: kit:"),
		DETAIL_ROWS, draw_cell,
		identify,    matches,
		describe
	};
	Rules *view = self;

	browser_init(&view->browser, &ops, view);
	view->edits = rule_edits_new(&view->view);
}

static void rules_close(void *self)
{
	Rules *view = self;

	rule_edits_free(view->edits);
	browser_clear(&view->browser);
}

const ViewOps rules_view = {
	.title = N_("Rules"),
	.size = sizeof(Rules),
	.keys = rules_keys,
	.draw = rules_draw,
	.open = rules_open,
	.changed = rules_changed,
	.update = rules_update,
	.command = show_command,
	.close = rules_close,
};
