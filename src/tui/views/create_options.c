#include "tui/views/create_options.h"

#include "core/match/host.h"
#include "core/sandbox/ports.h"
#include "core/sandbox/variables.h"
#include "core/sandbox/workspace.h"
#include "tui/views/format.h"

#define YES "yes"

typedef struct {
	const char *id;
	const char *label, *help;   /* marked with N_() */
	const char *const *choices; /* or NULL for text */
	const char *placeholder;
} Option;

static const char *const switches[] = { "no", YES, NULL };
static const char *const backends[] = { "microvm", "container", NULL };
static const char *const skills[] = { "off", "readonly", "readwrite", NULL };

static const Option options[] = {
	{ "workspaces", N_("Also share"),
	  N_("More directories, with spaces between. Quote one that has a space.") },
	{ "guest-dirs", N_("Guest dirs"),
	  N_("Folders of the workspace to keep on the guest's disk, such as node_modules.") },
	{ "env", N_("Variables"),
	  N_("Each NAME=VALUE, or a bare NAME to copy yours, with spaces between.") },
	{ "env-files", N_("Env files"), N_("Files to read variables from.") },
	{ "ports", N_("Ports"),
	  N_("Each PORT or HOST_PORT:PORT to publish, by default on loopback.") },
	{ "denied", N_("Deny"), N_("Hosts to block for this sandbox, whatever allows them.") },
	{ "mounts", N_("Mounts"),
	  N_("Each PATH:TARGET, to use that directory for a kit's host mount.") },
	{ "ssh-agent", N_("SSH agent"), N_("Let the sandbox sign with the keys in your SSH agent"),
	  switches, "no" },
	{ "skills", N_("Skills"), N_("Your skills: off, readonly or readwrite"), skills },
	{ "without", N_("Without"), N_("Types of capability to refuse.") },
	{ "template", N_("Image"), N_("Use this image or template, not the workload's") },
	{ "pull", N_("Pull"), N_("Look for a newer image: always, missing or never"),
	  pull_policy_names + PULL_ALWAYS },
	{ "backend", N_("Backend"), N_("What runs the sandbox"), backends },
	{ "keep-failed", N_("Keep failed"), N_("If it fails, keep the sandbox to look into."),
	  switches, "no" },
};

static void offer_choices(void *owner, const FormField *field, Menu *menu)
{
	const Option *option = form_field_spec(field)->data;

	for (const char *const *choice = option->choices; *choice; choice++)
		menu_add(menu, *choice, NULL);
}

static void unfold(void *owner)
{
	CreateFields *fields = owner;

	fields->unfolded = true;
	create_fields_outdate(fields);
}

/* The first field has the button's id, and so takes over its focus. */
void create_options_declare(CreateFields *fields)
{
	if (!fields->unfolded) {
		form_add(fields->form, &(FormSpec){ FORM_BUTTON, options->id, _("More options"),
						    .press = unfold });
		return;
	}
	form_add(fields->form, &(FormSpec){ FORM_HEADING, "options", _("More options") });
	for (const Option *option = options; option < options + G_N_ELEMENTS(options); option++)
		form_add(fields->form,
			 &(FormSpec){ option->choices ? FORM_CHOICE : FORM_TEXT, option->id,
				      _(option->label), _(option->help), option->placeholder,
				      .offer = offer_choices, .data = option });
}

typedef bool WordCheck(const char *word, GError **error);

static bool check_port(const char *word, GError **error)
{
	return port_parse(word, &(Port){ 0 }, error);
}

static bool check_host(const char *word, GError **error)
{
	return host_pattern_parse(&(HostPattern){ 0 }, word, error);
}

static bool check_variable(const char *word, GError **error)
{
	g_auto(GStrv) loaded = variables_load((const char *const[]){ NULL },
					      (const char *const[]){ word, NULL }, error);
	return loaded != NULL;
}

static bool check_workspace(const char *word, GError **error)
{
	g_autoptr(GArray) shares = workspace_parse_all((const char *const[]){ word, NULL }, error);
	return shares != NULL;
}

/* The words of a field, split as a shell would. They follow @first, unless that is NULL. */
static const char *const *read_words(FormField *field, WordCheck *check, const char *first,
				     Arena *arena)
{
	g_autoptr(GPtrArray) all = g_ptr_array_new_null_terminated(1, g_free, true);
	g_autofree char *text =
		g_strstrip(g_strdup(form_field_value(field) ? form_field_value(field) : ""));
	g_autoptr(GError) error = NULL;
	g_auto(GStrv) words = NULL;

	if (first)
		g_ptr_array_add(all, g_strdup(first));
	if (*text && !g_shell_parse_argv(text, NULL, &words, NULL))
		error_set(&error, ERROR_INVALID, _("a quote is not closed"));
	for (char **word = words; word && *word && !error; word++) {
		char *expanded = format_expand_home(*word);
		g_ptr_array_add(all, expanded);
		if (check)
			check(expanded, &error);
	}
	form_field_judge(field, error ? FORM_UNFINISHED : FORM_FINE, error ? error->message : NULL,
			 -1);
	return arena_strdupv(arena, (const char *const *)all->pdata);
}

static const char *read_text(const Form *form, const char *id, Arena *arena)
{
	return arena_strdup(arena, form_field_value(form_find(form, id)));
}

void create_options_read(CreateFields *fields, CreateAnswers *answers)
{
	if (!fields->unfolded)
		return;
	const Form *form = fields->form;
	Arena *arena = answers->arena;
	SandboxRequest *request = &answers->request;
	const char *pull = read_text(form, "pull", arena);

	request->workspaces = read_words(form_find(form, "workspaces"), check_workspace,
					 request->workspaces ? *request->workspaces : NULL, arena);
	if (!*request->workspaces)
		request->workspaces = NULL;
	request->guest_directories = read_words(form_find(form, "guest-dirs"), NULL, NULL, arena);
	request->env = read_words(form_find(form, "env"), check_variable, NULL, arena);
	answers->env_files = read_words(form_find(form, "env-files"), NULL, NULL, arena);
	request->ports = read_words(form_find(form, "ports"), check_port, NULL, arena);
	request->denied = read_words(form_find(form, "denied"), check_host, NULL, arena);
	request->mounts = read_words(form_find(form, "mounts"), check_workspace, NULL, arena);
	request->without = read_words(form_find(form, "without"), NULL, NULL, arena);
	request->ssh_agent = g_strcmp0(read_text(form, "ssh-agent", arena), YES) == 0;
	request->keep_failed = g_strcmp0(read_text(form, "keep-failed", arena), YES) == 0;
	request->skills = read_text(form, "skills", arena);
	request->backend = read_text(form, "backend", arena);
	request->image.template = read_text(form, "template", arena);
	if (pull)
		pull_policy_parse(pull, &request->image.pull, NULL);
}
