/* Values that the author offers, tried out: they must break neither the kit nor text within it. */
#include <string.h>

#include "base/text.h"
#include "core/kit/lint/linter.h"

#define NEUTRAL_VALUE "0" /* fits in a string, and in place of a number */

enum {
	COMBINATION_LIMIT = 256,	/* for one document */
	TEXT_BUDGET = 16 * 1024 * 1024, /* bytes expanded, for one kit */
};

typedef enum {
	SYNTAX_OTHER,
	SYNTAX_JSON,
	SYNTAX_YAML,
} Syntax;

/* A passage, or a here-document in one. */
typedef struct {
	const Passage *passage;
	const char *start, *end;
	Syntax syntax;
	ARENA_LIST(const Mention) mentions;
	ARENA_LIST(const KitArg *) enums; /* each once */
} Document;

typedef struct {
	const Linter *linter;
	size_t spent;
	const char **values; /* one for each of the kit's arguments; NULL for its default */
} Trial;

static Syntax syntax_of(const char *file_name, const char *text)
{
	if (file_name &&
	    (g_str_has_suffix(file_name, ".yaml") || g_str_has_suffix(file_name, ".yml")))
		return SYNTAX_YAML;
	if ((file_name && g_str_has_suffix(file_name, ".json")) ||
	    text[strspn(text, " \t\r\n")] == '{')
		return SYNTAX_JSON;
	return SYNTAX_OTHER;
}

static const char **slot_of(const Trial *trial, const KitArg *arg)
{
	return &trial->values[arg - trial->linter->kit->args.items];
}

static const char *value_of(const Trial *trial, const KitArg *arg)
{
	const char *value = *slot_of(trial, arg) ? *slot_of(trial, arg) : arg->default_value;
	return value ? value : NEUTRAL_VALUE;
}

/* Whether it parses with the trial's values in its first @live mentions, and the rest neutral. */
static bool parses(Trial *trial, const Document *document, size_t live, GError **error)
{
	g_autoptr(GString) text = g_string_new(NULL);
	const char *rest = document->start;

	for (size_t i = 0; i < document->mentions.count && text->len < TEXT_BUDGET; i++) {
		const Mention *mention = &document->mentions.items[i];
		g_string_append_len(text, rest, mention->start - rest);
		g_string_append(text, i < live ? value_of(trial, mention->arg) : NEUTRAL_VALUE);
		rest = mention->end;
	}
	g_string_append_len(text, rest, document->end - rest);
	trial->spent += text->len;
	if (document->syntax == SYNTAX_JSON) {
		g_autoptr(json_t) json = json_parse(text->str, error);
		return json != NULL;
	}
	g_autoptr(Arena) arena = arena_new();
	return yaml_parse(arena, text->str, &(YamlMark){ 0 }, error) != NULL;
}

static size_t choice_count(const KitArg *arg)
{
	return g_strv_length((char **)arg->choices);
}

/*
 * Sets the values of combination @number, or returns false past the last. When there are too many,
 * the enums step together, so that each value is still tried.
 */
static bool choose(const Trial *trial, const Document *document, size_t number)
{
	size_t all = 1, longest = 1, rest = number;

	LIST_EACH(arg, document->enums) {
		all = MIN(all * choice_count(*arg), COMBINATION_LIMIT + 1);
		longest = MAX(longest, choice_count(*arg));
	}
	const bool together = all > COMBINATION_LIMIT;
	LIST_EACH(arg, document->enums) {
		*slot_of(trial, *arg) = (*arg)->choices[rest % choice_count(*arg)];
		rest /= together ? 1 : choice_count(*arg);
	}
	return number < (together ? MIN(longest, COMBINATION_LIMIT) : all);
}

/* A mention whose value turns text that parses into text that does not. */
static const Mention *find_culprit(Trial *trial, const Document *document)
{
	size_t good = 0, bad = document->mentions.count;

	while (bad - good > 1) {
		const size_t middle = good + (bad - good) / 2;
		*(parses(trial, document, middle, NULL) ? &good : &bad) = middle;
	}
	return &document->mentions.items[good];
}

static void report_break(Trial *trial, const Document *document, const GError *problem)
{
	const Mention *culprit = find_culprit(trial, document);
	g_autofree char *value = yaml_quote(value_of(trial, culprit->arg));

	linter_warn_at_mention(
		trial->linter, document->passage, culprit,
		g_strdup_printf(
			_("kit arg \"%s\": with the value %s, this text is not valid %s: %s"),
			culprit->arg->name, value,
			document->syntax == SYNTAX_JSON ? "JSON" : "YAML", problem->message));
}

/* Text that no value makes valid, such as JSON with comments, is not broken by a value. */
static bool can_parse(Trial *trial, const Document *document)
{
	bool found = parses(trial, document, 0, NULL);

	for (size_t n = 0; !found && trial->spent < TEXT_BUDGET && choose(trial, document, n); n++)
		found = parses(trial, document, SIZE_MAX, NULL);
	return found;
}

static void check_document(Trial *trial, Document document)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

	if (document.syntax == SYNTAX_OTHER || document.mentions.count == 0)
		return;
	LIST_EACH(mention, document.mentions)
		if (mention->arg->choices && g_hash_table_add(seen, (void *)mention->arg))
			*arena_append(trial->linter->arena, &document.enums) = mention->arg;
	if (!can_parse(trial, &document))
		return;
	for (size_t n = 0; trial->spent < TEXT_BUDGET && choose(trial, &document, n); n++) {
		g_autoptr(GError) problem = NULL;
		if (!parses(trial, &document, SIZE_MAX, &problem)) {
			report_break(trial, &document, problem);
			return;
		}
	}
}

/* The line after @body that is only @word, or the end. */
static const char *find_terminator(const char *body, const char *word, size_t length)
{
	for (; *body; body = text_next_line(body)) {
		const char *text = body + strspn(body, " \t");
		if (strncmp(text, word, length) == 0 && (!text[length] || text[length] == '\n'))
			break;
	}
	return body;
}

/* The here-document that @line starts, if any. The line's own words may name its file. */
static bool find_heredoc(const char *line, Document *document)
{
	g_autofree char *head = g_strndup(line, strcspn(line, "\n"));
	const char *word = strstr(head, "<<");
	if (!word)
		return false;

	word += 2 + strspn(word + 2, "-'\" \\");
	const size_t length = strspn(word, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_");
	if (length == 0)
		return false;
	document->start = text_next_line(line);
	document->end = find_terminator(document->start, word, length);
	document->syntax = syntax_of(NULL, document->start);

	g_auto(GStrv) words = g_strsplit_set(head, " \t'\"<>;|&", -1);
	for (char **name = words; *name && document->syntax == SYNTAX_OTHER; name++)
		document->syntax = syntax_of(*name, "");
	return true;
}

static void check_heredocs(Trial *trial, const Passage *passage)
{
	const Mention *next = passage->mentions.items, *last = next + passage->mentions.count;

	for (const char *line = passage->text; *line; line = text_next_line(line)) {
		Document document = { passage };
		if (!find_heredoc(line, &document))
			continue;
		while (next < last && next->start < document.start)
			next++;
		for (document.mentions.items = next; next < last && next->end <= document.end;
		     next++)
			document.mentions.count++;
		check_document(trial, document);
		line = document.end;
	}
}

static void check_passage(Trial *trial, const Passage *passage)
{
	if (passage->landing == LANDS_IN_COMMAND)
		check_heredocs(trial, passage);
	if (passage->landing != LANDS_ELSEWHERE)
		check_document(trial,
			       (Document){ passage,
					   passage->text,
					   passage->text + strlen(passage->text),
					   syntax_of(passage->file_name, passage->text),
					   { passage->mentions.items, passage->mentions.count } });
}

/* A value that the kit offers and cannot be planned with. */
static void check_choices(Trial *trial, const KitArg *arg, size_t cost)
{
	const YamlNode *choices = yaml_get(arg->node, "enum");

	for (size_t i = 0; i < choices->children.count && trial->spent < TEXT_BUDGET; i++) {
		const YamlNode *choice = choices->children.items[i];
		g_autoptr(KitValues) values = kit_values_new();
		g_autoptr(GError) problem = NULL;

		kit_values_set(values, NULL, arg->name, choice->text);
		plan_free(linter_plan(trial->linter, values, &problem));
		trial->spent += cost;
		if (problem)
			linter_warn(trial->linter, choice->start,
				    g_strdup_printf(_("this value makes the kit invalid: %s"),
						    problem->message));
	}
}

void lint_expansions(const Linter *linter)
{
	const Kit *kit = linter->kit;
	g_autofree const char **values = g_new0(const char *, kit->args.count + 1);
	Trial trial = { linter, 0, values };
	size_t cost = strlen(kit->source.text);

	LIST_EACH(passage, linter->passages)
		check_passage(&trial, passage);
	LIST_EACH(file, kit->source.files)
		cost += file->size;
	LIST_EACH(arg, kit->args)
		if (arg->choices && !arg->build_arg && linter->plan)
			check_choices(&trial, arg, cost);
}
