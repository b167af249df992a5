/* Effective descriptors have one spelling and one order, so comparing lines compares structure. */
#include "core/kit/diff.h"

#include <string.h>

#include "base/text.h"
#include "base/yaml.h"
#include "core/kit/effective.h"

/* Past this many pairs of lines, the changed middle is shown as removed and added whole. */
#define COMPARISON_LIMIT ((size_t)4 * 1024 * 1024)

typedef struct {
	const char *text;
	guint hash;
	const Origin *origin;
} Line;

typedef struct {
	Arena *arena;
	const Plan *plan;
	ARENA_LIST(Line) lines;
	GHashTable *values; /* "kit.name" to the argument's value, if it has one */
} Side;

static void side_clear(Side *side)
{
	g_hash_table_unref(side->values);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Side, side_clear)

static void add_line(const char *text, const YamlNode *node, void *data)
{
	Side *side = data;
	*arena_append(side->arena, &side->lines) =
		(Line){ arena_strdup(side->arena, text), g_str_hash(text), node->tag };
}

static Side side_of(Arena *arena, const Plan *plan)
{
	static const Plan empty = { 0 };
	Side side = { arena, plan ? plan : &empty,
		      .values = g_hash_table_new(g_str_hash, g_str_equal) };

	if (plan)
		yaml_emit(plan_effective(plan, arena), add_line, &side);
	LIST_EACH(arg, side.plan->args)
		g_hash_table_insert(side.values, arena_printf(arena, "%s.%s", arg->kit, arg->name),
				    (char *)arg->value);
	return side;
}

/*
 * Of the arguments in the line's value, those that differ on the @other side. A file or a hook has
 * one origin for all its lines, so those that show in this very line come first.
 */
static const char *blame(Arena *arena, const Line *line, const Side *side, const Side *other)
{
	if (!line->origin || !line->origin->argument)
		return NULL;

	g_auto(GStrv) names = g_strsplit(line->origin->argument, ", ", -1);
	g_autoptr(GString) shown = g_string_new(NULL);
	g_autoptr(GString) hidden = g_string_new(NULL);
	for (char **name = names; *name; name++) {
		g_autofree char *key = g_strconcat(line->origin->kit, ".", *name, NULL);
		g_autofree char *reference = g_strconcat("kit.args.", *name, NULL);
		const char *value = g_hash_table_lookup(side->values, key);
		const bool is_new = !g_hash_table_contains(other->values, key);
		if (!is_new && g_strcmp0(value, g_hash_table_lookup(other->values, key)) == 0)
			continue;

		const bool shows = strstr(line->text, value ? value : reference) != NULL;
		GString *list = shows ? shown : hidden;
		if (shows || !is_new)
			g_string_append_printf(list, "%s%s", list->len > 0 ? ", " : "", *name);
	}
	const GString *chosen = shown->len > 0 ? shown : hidden;
	return chosen->len > 0 ? arena_strdup(arena, chosen->str) : NULL;
}

typedef struct {
	PlanDiff *diff;
	const Side *before, *after;
	size_t left, right; /* the next line of each */
} Walk;

static void take(Walk *walk, DiffKind kind)
{
	PlanDiff *diff = walk->diff;
	const bool added = kind == DIFF_ADDED;
	const Side *side = added ? walk->after : walk->before;
	const Line *line = &side->lines.items[added ? walk->right : walk->left];
	g_autofree char *text = text_clean(line->text);
	DiffLine *result = arena_append(diff->arena, &diff->lines);

	*result = (DiffLine){ kind, arena_strdup(diff->arena, text) };
	if (kind != DIFF_SAME) {
		result->argument =
			blame(diff->arena, line, side, added ? walk->before : walk->after);
		diff->changed_lines++;
	}
	walk->left += kind != DIFF_ADDED;
	walk->right += kind != DIFF_REMOVED;
}

static bool same(const Walk *walk, size_t left, size_t right)
{
	const Line *a = &walk->before->lines.items[left], *b = &walk->after->lines.items[right];
	return a->hash == b->hash && g_str_equal(a->text, b->text);
}

/* Walks along a longest common subsequence until one side reaches its end. */
static void walk_middle(Walk *walk, size_t left_end, size_t right_end)
{
	const size_t left = walk->left, right = walk->right;
	const size_t rows = left_end - left, width = right_end - right + 1;

	if (rows * width > COMPARISON_LIMIT)
		return;

	/* The shorter side has at most 2,048 lines, so a length fits. */
	g_autofree guint16 *common = g_new0(guint16, (rows + 1) * width);
	for (size_t i = rows; i-- > 0;) {
		guint16 *row = common + i * width;
		for (size_t j = width - 1; j-- > 0;)
			row[j] = same(walk, left + i, right + j) ? row[width + j + 1] + 1
								 : MAX(row[width + j], row[j + 1]);
	}
	while (walk->left < left_end && walk->right < right_end) {
		const guint16 *cell = common + (walk->left - left) * width + (walk->right - right);
		if (same(walk, walk->left, walk->right))
			take(walk, DIFF_SAME);
		else
			take(walk, cell[width] >= cell[1] ? DIFF_REMOVED : DIFF_ADDED);
	}
}

static void compare_lines(Walk *walk)
{
	size_t left_end = walk->before->lines.count, right_end = walk->after->lines.count;

	while (walk->left < left_end && walk->right < right_end &&
	       same(walk, walk->left, walk->right))
		take(walk, DIFF_SAME);
	while (walk->left < left_end && walk->right < right_end &&
	       same(walk, left_end - 1, right_end - 1)) {
		left_end--;
		right_end--;
	}
	walk_middle(walk, left_end, right_end);
	while (walk->left < left_end)
		take(walk, DIFF_REMOVED);
	while (walk->right < right_end)
		take(walk, DIFF_ADDED);
	while (walk->left < walk->before->lines.count)
		take(walk, DIFF_SAME);
}

static guint rule_hash(const void *rule)
{
	return g_str_hash(((const PlanRule *)rule)->host);
}

static gboolean rule_equal(const void *a, const void *b)
{
	const PlanRule *first = a, *second = b;
	return first->phase == second->phase && first->deny == second->deny &&
	       g_str_equal(first->host, second->host);
}

/* Adds the allows, or the denies, that @plan has and @other lacks. */
static void add_access(PlanDiff *diff, const Plan *plan, const Plan *other, bool deny, bool opens)
{
	g_autoptr(GHashTable) known = g_hash_table_new(rule_hash, rule_equal);
	Arena *arena = diff->arena;

	LIST_EACH(rule, other->rules)
		g_hash_table_add(known, rule);
	LIST_EACH(rule, plan->rules) {
		if (rule->deny != deny || !g_hash_table_add(known, rule))
			continue;
		DiffAccess *access = arena_append(arena, &diff->access);
		*access = (DiffAccess){ opens, *rule };
		access->rule.host = arena_strdup(arena, rule->host);
		access->rule.origin.kit = arena_strdup(arena, rule->origin.kit);
		access->rule.origin.file = arena_strdup(arena, rule->origin.file);
		access->rule.origin.argument = arena_strdup(arena, rule->origin.argument);
	}
}

PlanDiff *plan_diff(const Plan *before, const Plan *after)
{
	g_autoptr(Arena) scratch = arena_new();
	g_auto(Side) left = side_of(scratch, before);
	g_auto(Side) right = side_of(scratch, after);
	PlanDiff *diff = g_new0(PlanDiff, 1);

	diff->arena = arena_new();
	compare_lines(&(Walk){ diff, &left, &right });
	add_access(diff, right.plan, left.plan, false, true);
	add_access(diff, left.plan, right.plan, true, true);
	add_access(diff, left.plan, right.plan, false, false);
	add_access(diff, right.plan, left.plan, true, false);
	return diff;
}

void plan_diff_free(PlanDiff *diff)
{
	if (diff)
		arena_free(diff->arena);
	g_free(diff);
}
