#include "cli/ask.h"

#include <string.h>

#include "base/text.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "core/sandbox/settings.h"
#include "core/source/source.h"

/* Where a choice is a number itself, numbering them would give one answer two meanings. */
static bool can_number(const char *const *choices)
{
	while (*choices && (!**choices || (*choices)[strspn(*choices, G_CSET_DIGITS)]))
		choices++;
	return !*choices;
}

static void show_question(const char *owner, const KitArg *arg)
{
	g_autofree char *description = text_clean(arg->description ? arg->description : "");
	output_note(*description ? _("%s needs \"%s\": %s") : _("%s needs \"%s\".%s"), owner,
		    arg->name, description);
	for (unsigned i = 0; arg->choices && arg->choices[i]; i++) {
		g_autofree char *choice = text_clean(arg->choices[i]);
		if (can_number(arg->choices))
			output_note("%3u) %s", i + 1, choice);
		else
			output_note("  - %s", choice);
	}
}

static const char *meaning(const KitArg *arg, const char *answer)
{
	guint64 number = 0;
	return arg->choices && can_number(arg->choices) &&
			       g_ascii_string_to_unsigned(answer, 10, 1,
							  g_strv_length((char **)arg->choices),
							  &number, NULL)
		       ? arg->choices[number - 1]
		       : answer;
}

char *ask_argument(const Call *call, const char *owner, const KitArg *arg, GError **error)
{
	g_autofree char *prompt = g_strconcat(arg->name, ": ", NULL);
	show_question(owner, arg);
	for (;;) {
		g_autofree char *answer = progress_ask(call, prompt, error);
		if (!answer)
			return NULL;
		/* A stray Enter is no answer; --kit-arg NAME= gives an empty value. */
		if (!*answer)
			continue;
		g_autoptr(GError) problem = NULL;
		if (kit_arg_check(arg, meaning(arg, answer), NULL, &problem) == KIT_ARG_VALID)
			return g_strdup(meaning(arg, answer));
		output_note("  %s", problem->message);
	}
}

static bool is_answered(const Plan *plan, const char *handle, const char *name)
{
	if (plan)
		LIST_EACH(arg, plan->args)
			if (arg->given && g_str_equal(arg->kit, handle) &&
			    g_str_equal(arg->name, name))
				return true;
	return false;
}

static bool ask_for_kit(const Call *call, const Kit *kit, const Plan *answered, KitValues *values,
			GError **error)
{
	const char *handle = kit->source.handle;
	LIST_EACH(arg, kit->args) {
		if (!arg->required || arg->build_arg || kit_values_get(values, handle, arg->name) ||
		    is_answered(answered, handle, arg->name))
			continue;
		g_autofree char *value = ask_argument(call, handle, arg, error);
		if (!value)
			return false;
		kit_values_set(values, handle, arg->name, value);
	}
	return true;
}

bool ask_kit_arguments(const Call *call, const AskedKits *kits, KitValues *values, GError **error)
{
	if (!progress_can_ask(call))
		return true;
	/* The caller loads the kits again, so a cached one need not be looked up for this. */
	g_autofree char *usual = settings_get_string(SETTING_PULL_POLICY, NULL);
	const bool offline =
		kits->pull == PULL_NEVER || (!kits->pull && g_strcmp0(usual, "never") == 0);
	g_autoptr(GError) problem = NULL;
	g_autoptr(GPtrArray) loaded = source_load_composition(kits->workload, kits->mixins, values,
							      offline ? PULL_NEVER : PULL_MISSING,
							      progress_job(call), &problem);
	if (error_is(problem, ERROR_CANCELLED) || error_is(problem, ERROR_UNREACHABLE)) {
		g_propagate_error(error, g_steal_pointer(&problem));
		return false;
	}
	for (unsigned i = 0; loaded && i < loaded->len; i++)
		if (!ask_for_kit(call, loaded->pdata[i], kits->answered, values, error))
			return false;
	return true;
}
