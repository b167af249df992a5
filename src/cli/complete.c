/* What help calls a value or an operand, such as SANDBOX or "on|off", says what completes it. */
#include "cli/complete.h"

#include <string.h>

#include "base/text.h"
#include "cli/output.h"
#include "core/agent/skills.h"
#include "core/environment/environment.h"
#include "core/image/mixins.h"
#include "core/sandbox/sandbox.h"
#include "core/sandbox/settings.h"
#include "core/secret/services.h"
#include "core/source/reference.h"
#include "core/source/source.h"

#define CURSOR "\001"

typedef struct {
	const Call *call;  /* the words before the cursor's */
	const char *word;  /* as far as it is typed */
	const char *value; /* its end: all of it, or what follows "--flag=" */
	GString *lines;
	bool files;
} Completion;

/* @description may be NULL. */
static void offer(Completion *completion, const char *value, const char *description)
{
	g_autofree char *clean = text_clean(value);
	g_autofree char *about = text_clean(description ? description : "");
	if (g_str_has_prefix(value, completion->value) && g_str_equal(clean, value))
		g_string_append_printf(completion->lines, "\n%.*s%s\t%s",
				       (int)(completion->value - completion->word),
				       completion->word, value, about);
}

/* Takes @values. */
static void offer_all(Completion *completion, char **values)
{
	for (char **value = values; *value; value++)
		offer(completion, *value, NULL);
	g_strfreev(values);
}

static void offer_commands(Completion *completion, const Command *group)
{
	for (const Command *each = group->subcommands; each && each->name; each++)
		if (each->summary)
			offer(completion, each->name, _(each->summary));
}

static void offer_options(Completion *completion)
{
	g_autoptr(GPtrArray) options = command_options(completion->call->command);
	for (unsigned i = 0; i < options->len; i++) {
		const Option *option = options->pdata[i];
		g_autofree char *flag = g_strconcat("--", option->name, NULL);
		if (option->help)
			offer(completion, flag, _(option->help));
	}
}

static void offer_sandboxes_with(Completion *completion, const char *suffix)
{
	g_autoptr(GPtrArray) sandboxes = sandbox_list(NULL);
	for (unsigned i = 0; sandboxes && i < sandboxes->len; i++) {
		const Sandbox *sandbox = sandboxes->pdata[i];
		g_autofree char *word = g_strconcat(sandbox->name, suffix, NULL);
		offer(completion, word, sandbox->agent);
	}
}

static void offer_sandboxes(Completion *completion)
{
	offer_sandboxes_with(completion, "");
}

static void offer_files(Completion *completion)
{
	completion->files = true;
}

static void offer_copy_side(Completion *completion)
{
	offer_sandboxes_with(completion, ":");
	offer_files(completion);
}

static bool is_run(const Completion *completion)
{
	return g_str_equal(completion->call->path, PACKAGE " run");
}

/* A local workload starts with "." or "/". */
static void offer_agents(Completion *completion)
{
	offer_all(completion, reference_names());
	if (is_run(completion))
		offer_sandboxes(completion);
	completion->files = strspn(completion->value, "./~") > 0;
}

static void offer_kits(Completion *completion)
{
	for (unsigned i = 0; *completion->value && i < MIXIN_COUNT; i++)
		offer(completion, mixins_name(i), NULL);
	offer_files(completion);
}

static void offer_settings(Completion *completion)
{
	for (const Setting *setting = settings_table; setting->key; setting++)
		offer(completion, setting->key, _(setting->description));
}

static void offer_services(Completion *completion)
{
	for (const Service *service = services_builtin; service->name; service++)
		offer(completion, service->name, NULL);
}

static void offer_skills(Completion *completion)
{
	offer_all(completion, skills_list());
}

static void offer_topics(Completion *completion)
{
	const Option *awaited = NULL;
	g_autoptr(Call) topic = call_parse_start(command_root(), completion->call->args, &awaited);
	offer_commands(completion, topic->command);
}

static const struct {
	const char *placeholder;
	void (*offer)(Completion *completion);
} sources[] = {
	{ "SANDBOX", offer_sandboxes },
	{ "AGENT", offer_agents },
	{ "WORKLOAD", offer_agents },
	{ "KIT", offer_kits },
	{ "A", offer_kits },
	{ "B", offer_kits },
	{ "PATH", offer_files },
	{ "FILE", offer_files },
	{ "DIRECTORY", offer_files },
	{ "FOLDER", offer_files },
	{ "SOURCE", offer_copy_side },
	{ "DESTINATION", offer_copy_side },
	{ "KEY", offer_settings },
	{ "SERVICE", offer_services },
	{ "SKILL", offer_skills },
	{ "COMMAND", offer_topics },
};

/* @form is such as "FILE", "[SANDBOX...]", "PATH[:ro]" or "on|off". */
static void offer_form(Completion *completion, const char *form)
{
	g_auto(GStrv) choices = g_strsplit(form + strspn(form, "["), "|", -1);
	for (char **choice = choices; *choice; choice++) {
		(*choice)[strcspn(*choice, "[].:")] = '\0';
		if (g_ascii_islower(**choice) && !strchr(*choice, '='))
			offer(completion, *choice, NULL);
		for (size_t i = 0; i < G_N_ELEMENTS(sources); i++)
			if (g_str_equal(*choice, sources[i].placeholder))
				sources[i].offer(completion);
	}
}

/* What help calls the operand at @index; "" if there can be none. */
static char *operand_form(const Command *command, unsigned index)
{
	g_auto(GStrv) forms = g_strsplit(command->operands ? command->operands : "", " ", -1);
	unsigned count = 0;
	while (forms[count] && !strstr(forms[count], "--"))
		count++;
	if (index < count)
		return g_strdup(forms[index]);
	return g_strdup(count > 0 && index < command->max_args ? forms[count - 1] : "");
}

static void add_kit(GPtrArray *kits, const char *reference)
{
	g_autofree char *path = g_str_has_prefix(reference, "~/")
					? g_build_filename(g_get_home_dir(), reference + 1, NULL)
					: g_strdup(reference);
	Kit *kit = source_load_cached(path, NULL, NULL, NULL);
	if (kit)
		g_ptr_array_add(kits, kit);
}

static void add_kits_of(GPtrArray *kits, const char *name)
{
	g_autoptr(Sandbox) sandbox = sandbox_find(name, NULL);
	g_autoptr(Plan) plan = sandbox ? sandbox_load_plan(sandbox, NULL) : NULL;
	GPtrArray *stored = plan ? plan_kits(plan, NULL) : NULL;
	if (stored)
		g_ptr_array_extend_and_steal(kits, stored);
}

static GPtrArray *kits_on_line(const Call *call)
{
	GPtrArray *kits = kit_array_new();
	for (unsigned i = 0; i < call->arg_count; i++) {
		g_autofree char *form = operand_form(call->command, i);
		if (strstr(form, "SANDBOX"))
			add_kits_of(kits, call->args[i]);
		else if (strstr(form, "KIT") || strstr(form, "AGENT") || strlen(form) == 1)
			add_kit(kits, call->args[i]);
	}
	for (const char *const *kit = call_values(call, "kit"); *kit; kit++)
		add_kit(kits, *kit);
	return kits;
}

/* The name, and once that is typed its values. @scope is "" or "HANDLE.". */
static void offer_argument(Completion *completion, const char *scope, const KitArg *arg)
{
	g_autofree char *start = g_strconcat(scope, arg->name, "=", NULL);
	if (!g_str_has_prefix(completion->value, start)) {
		offer(completion, start, arg->description);
		return;
	}
	for (const char *const *choice = arg->choices; choice && *choice; choice++) {
		g_autofree char *pair = g_strconcat(start, *choice, NULL);
		offer(completion, pair,
		      g_strcmp0(*choice, arg->default_value) ? NULL : _("default"));
	}
}

static void offer_kit_arguments(Completion *completion)
{
	g_autoptr(GPtrArray) kits = kits_on_line(completion->call);
	/* HANDLE.name is seldom needed, so it is offered only where no bare name fits. */
	for (int scoped = 0; scoped <= 1 && completion->lines->len == 0; scoped++) {
		for (unsigned i = 0; i < kits->len; i++) {
			const Kit *kit = kits->pdata[i];
			g_autofree char *scope = g_strconcat(kit->source.handle, ".", NULL);
			LIST_EACH(arg, kit->args)
				if (!arg->build_arg)
					offer_argument(completion, scoped ? scope : "", arg);
		}
	}
}

static void offer_file_arguments(Completion *completion)
{
	g_autoptr(Diagnostics) diagnostics = diagnostics_new();
	g_autoptr(Env) env = env_read(completion->call->args, diagnostics, NULL);
	if (env)
		LIST_EACH(arg, env->declared.args)
			offer_argument(completion, "", arg);
}

static void offer_value(Completion *completion, const Option *option)
{
	if (g_str_equal(option->name, "kit-arg"))
		offer_kit_arguments(completion);
	else if (g_str_equal(option->name, "env-arg"))
		offer_file_arguments(completion);
	else if (g_str_equal(option->name, "sandbox") ||
		 (g_str_equal(option->name, "name") && is_run(completion)))
		offer_sandboxes(completion);
	else if (!g_str_equal(option->value, "COMMAND"))
		offer_form(completion, option->value);
}

/* For "--flag=VALUE". */
static void offer_joined_value(Completion *completion)
{
	g_autoptr(GPtrArray) options = command_options(completion->call->command);
	for (unsigned i = 0; i < options->len; i++) {
		const Option *option = options->pdata[i];
		g_autofree char *start = g_strconcat("--", option->name, "=", NULL);
		if (!option->value || !g_str_has_prefix(completion->word, start))
			continue;
		completion->value += strlen(start);
		offer_value(completion, option);
	}
}

static void gather(Completion *completion, const Option *awaited)
{
	const Call *call = completion->call;
	g_autofree char *form = operand_form(call->command, call->arg_count);
	if (call->tail)
		offer_files(completion);
	else if (awaited)
		offer_value(completion, awaited);
	else if (*completion->word == '-' && strchr(completion->word, '='))
		offer_joined_value(completion);
	else if (*completion->word == '-')
		offer_options(completion);
	else if (call->command->subcommands)
		offer_commands(completion, call->command);
	else
		offer_form(completion, form);
}

/* The words of @line, whose last may be empty or have an open quote; or NULL. */
static char **split(const char *line)
{
	static const char *const closings[] = { "", "'", "\"" };
	for (size_t i = 0; i < G_N_ELEMENTS(closings); i++) {
		g_autofree char *whole = g_strconcat(line, CURSOR, closings[i], NULL);
		g_auto(GStrv) words = NULL;
		int count = 0;
		if (!g_shell_parse_argv(whole, &count, &words, NULL) || count < 2 ||
		    !g_str_has_suffix(words[count - 1], CURSOR))
			continue;
		*strrchr(words[count - 1], *CURSOR) = '\0';
		return g_steal_pointer(&words);
	}
	return NULL;
}

void complete_print(const char *line)
{
	g_auto(GStrv) words = split(line);
	if (!words)
		return;
	g_autofree char *word = g_steal_pointer(&words[g_strv_length(words) - 1]);
	const Option *awaited = NULL;
	g_autoptr(Call) call =
		call_parse_start(command_root(), (const char *const *)words + 1, &awaited);
	g_autoptr(GString) lines = g_string_new(NULL);
	Completion completion = { call, word, word, lines };
	if (!call_set_variables(call, NULL))
		return;

	gather(&completion, awaited);
	g_autofree char *shown = text_clean(word);
	output_line("%s\t%s%s", completion.files ? "files" : "words", shown, lines->str);
}
