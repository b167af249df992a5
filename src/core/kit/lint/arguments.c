/* Arguments that are unused, look like secrets, or accept too much for where they land. */
#include <string.h>

#include "core/kit/lint/linter.h"
#include "core/kit/values.h"

/* Only the end of a name says what the value is: token_url and max_tokens are no secrets. */
#define SECRET_NAME                                                                                \
	"(^|[_-]|(?<=[a-z])(?=[A-Z]))(?i)(token|secret|password|passwd|passphrase|pat|"            \
	"credentials?|(api|access|private|secret|license|signing)[_-]?key)$"
#define SECRET_VALUE "^(gh[pousr]_|github_pat_|glpat-|sk-|xox[abp]-|AKIA)[A-Za-z0-9_-]{16,}$"

static bool matches(const char *pattern, const char *text)
{
	return text && g_regex_match_simple(pattern, text, 0, 0);
}

static bool accepts(const KitArg *arg, const char *value)
{
	return !arg->choices &&
	       (!arg->pattern || pattern_match(arg->pattern, value, NULL) == PATTERN_MATCH);
}

static bool looks_secret(const KitArg *arg)
{
	const char *value = arg->default_value ? arg->default_value : "";
	const bool is_switch = g_str_equal(value, "true") || g_str_equal(value, "false");

	return !arg->choices && !arg->build_secret && !is_switch &&
	       (matches(SECRET_NAME, arg->name) || matches(SECRET_NAME, arg->env) ||
		matches(SECRET_VALUE, value));
}

/* Version 3 judges a default only when it is used, which is at someone else's create. */
static void check_default(const Linter *linter, const KitArg *arg)
{
	g_autoptr(GError) error = NULL;

	if (arg->default_value && kit_arg_check(arg, NULL, NULL, &error) != KIT_ARG_VALID)
		linter_warn(linter, yaml_get(arg->node, "default")->start,
			    g_strdup_printf(_("this default cannot be used: %s"), error->message));
}

static void check_declarations(const Linter *linter)
{
	const Kit *kit = linter->kit;
	const YamlNode *declared = yaml_get(kit->root, "args");
	g_autoptr(GHashTable) used = g_hash_table_new(NULL, NULL);

	LIST_EACH(passage, linter->passages)
		LIST_EACH(mention, passage->mentions)
			g_hash_table_add(used, (void *)mention->arg);
	for (size_t i = 0; declared && i < declared->children.count && !linter_is_full(linter);
	     i += 2) {
		const YamlNode *key = declared->children.items[i];
		const KitArg *arg = kit_find_arg(kit, key->text);
		if (!arg)
			continue;
		check_default(linter, arg);
		if (looks_secret(arg))
			linter_warn(linter, key->start,
				    g_strdup_printf(_("kit arg \"%s\" looks like a secret, but "
						      "values are stored as plain text and the "
						      "sandbox can read them; use a credential"),
						    arg->name));
		if (!arg->env && !arg->build_arg && !arg->build_secret &&
		    !g_hash_table_contains(used, arg))
			linter_warn(linter, key->start,
				    g_strdup_printf(_("kit arg \"%s\" is never used"), arg->name));
	}
}

/* The quote that is open after @from to @to, given the one open before. A line's end closes it. */
static char open_quote(char quote, const char *from, const char *to)
{
	for (const char *at = from; at < to; at++) {
		if (*at == '\n' || *at == quote)
			quote = '\0';
		else if (*at == '\\' && quote != '\'')
			at++;
		else if (!quote && *at == '"')
			quote = *at;
		else if (!quote && *at == '\'' && (at == from || !g_ascii_isalnum(at[-1])))
			quote = *at;
	}
	return quote;
}

static bool can_end_quote(const KitArg *arg, char quote)
{
	return accepts(arg, (const char[]){ 'a', quote, 'a', '\0' });
}

static bool can_run_code(const KitArg *arg, char quote)
{
	if (quote)
		return can_end_quote(arg, quote) || (quote == '"' && accepts(arg, "$(a)"));
	return accepts(arg, "a;a") || accepts(arg, "$(a)");
}

/* The message, if @arg accepts a value that is unsafe there. */
static char *danger(const KitArg *arg, Landing landing, char quote)
{
	if (landing == LANDS_IN_COMMAND && can_run_code(arg, quote))
		return g_strdup_printf(
			_("kit arg \"%s\" is unconstrained and lands in a command, which a value "
			  "can change; limit it with an enum or a pattern"),
			arg->name);
	if (landing == LANDS_IN_HOST && accepts(arg, "**"))
		return g_strdup_printf(
			_("kit arg \"%s\" is unconstrained and lands in a host, so a value can "
			  "name other hosts; limit it with an enum or a pattern"),
			arg->name);
	if (landing != LANDS_ELSEWHERE && quote && can_end_quote(arg, quote))
		return g_strdup_printf(
			_("kit arg \"%s\" is unconstrained and lands in quoted text, which a value "
			  "can end; limit it with an enum or a pattern"),
			arg->name);
	return NULL;
}

static void check_landings(const Linter *linter, const Passage *passage)
{
	g_autoptr(GHashTable) warned = g_hash_table_new(NULL, NULL);
	const char *scanned = passage->text;
	char quote = '\0';

	LIST_EACH(mention, passage->mentions) {
		quote = open_quote(quote, scanned, mention->start);
		scanned = mention->end;

		if (linter_is_full(linter) || g_hash_table_contains(warned, mention->arg))
			continue;
		char *message = danger(mention->arg, passage->landing, quote);
		if (message) {
			g_hash_table_add(warned, (void *)mention->arg);
			linter_warn_at_mention(linter, passage, mention, message);
		}
	}
}

void lint_arguments(const Linter *linter)
{
	check_declarations(linter);
	LIST_EACH(passage, linter->passages)
		check_landings(linter, passage);
}
