/* Effective descriptors have one spelling and one order, so comparing lines compares structure. */
#include "core/kit/diff.h"

#include <string.h>

#include "base/text.h"

/* Past this many pairs of lines, the changed middle is shown as removed and added whole. */
#define COMPARISON_LIMIT ((size_t)4 * 1024 * 1024)

enum {
	CONTEXT_LINES = 2,
};

typedef struct {
	Explanation lines;
	guint *hashes;	    /* of the lines */
	GHashTable *values; /* of the arguments, by "kit.name" and by name alone */
} Side;

static void side_clear(Side *side)
{
	g_hash_table_unref(side->values);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Side, side_clear)

static Explanation join_lines(Arena *arena, Explanation head, Explanation rest)
{
	Explanation all = { 0 };

	LIST_EACH(line, head)
		*arena_append(arena, &all) = *line;
	LIST_EACH(line, rest)
		*arena_append(arena, &all) = *line;
	return all;
}

static Side side_of(Arena *arena, Explanation head, const Plan *plan)
{
	Side side = { .values = g_hash_table_new(g_str_hash, g_str_equal) };

	if (plan)
		side.lines = plan_explain(plan, arena);
	if (head.count > 0)
		side.lines = join_lines(arena, head, side.lines);
	side.hashes = arena_alloc(arena, side.lines.count * sizeof(guint));
	LIST_EACH(line, side.lines)
		side.hashes[line - side.lines.items] = g_str_hash(line->text);
	if (!plan)
		return side;
	LIST_EACH(arg, plan->args) {
		g_hash_table_insert(side.values, arena_printf(arena, "%s.%s", arg->kit, arg->name),
				    (char *)arg->value);
		g_hash_table_insert(side.values, (char *)arg->name, (char *)arg->value);
	}
	return side;
}

/*
 * Of the arguments in the line's value, those that differ on the @other side. A file or a hook has
 * one origin for all its lines, so those that show in this very line come first.
 */
static const char *blame(Arena *arena, const ExplainedLine *line, const Side *side,
			 const Side *other)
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
		/* A copy of a kit has another handle. */
		const char *twin = g_hash_table_contains(other->values, key) ? key : *name;
		const bool is_new = !g_hash_table_contains(other->values, twin);
		if (!is_new && g_strcmp0(value, g_hash_table_lookup(other->values, twin)) == 0)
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
	const ExplainedLine *line = &side->lines.items[added ? walk->right : walk->left];
	g_autofree char *text = text_clean(line->text);
	DiffLine *result = arena_append(diff->arena, &diff->lines);

	*result = (DiffLine){ kind, arena_strdup(diff->arena, text), .path = line->path };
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
	const ExplainedLine *a = &walk->before->lines.items[left];
	const ExplainedLine *b = &walk->after->lines.items[right];

	return walk->before->hashes[left] == walk->after->hashes[right] &&
	       g_str_equal(a->text, b->text) && g_str_equal(a->path, b->path);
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

/* Shows the lines around each change that belong to the same list or text. */
static void show_neighbours(PlanDiff *diff)
{
	DiffLine *lines = diff->lines.items;

	for (size_t i = 0; i < diff->lines.count; i++) {
		if (lines[i].kind == DIFF_SAME)
			continue;
		const size_t end = MIN(i + CONTEXT_LINES + 1, diff->lines.count);
		for (size_t j = i - MIN(i, CONTEXT_LINES); j < end; j++)
			lines[j].shown |= g_str_equal(lines[j].path, lines[i].path);
	}
}

/* Shows the keys that each shown line stands under. */
static void show_headings(PlanDiff *diff)
{
	size_t within = 0;

	for (size_t i = diff->lines.count; i-- > 0;) {
		DiffLine *line = &diff->lines.items[i];
		const size_t indent = strspn(line->text, " ");
		const bool starts_value = i == 0 || !g_str_equal(line[-1].path, line->path);

		line->shown |= starts_value && indent < within;
		if (line->shown && line->text[indent])
			within = indent;
	}
}

PlanDiff *plan_diff(const Plan *before, const Plan *after)
{
	return plan_diff_under((Explanation){ 0 }, before, (Explanation){ 0 }, after);
}

PlanDiff *plan_diff_under(Explanation head_before, const Plan *before, Explanation head_after,
			  const Plan *after)
{
	PlanDiff *diff = g_new0(PlanDiff, 1);
	diff->arena = arena_new();

	g_auto(Side) left = side_of(diff->arena, head_before, before);
	g_auto(Side) right = side_of(diff->arena, head_after, after);
	compare_lines(&(Walk){ diff, &left, &right });
	show_neighbours(diff);
	show_headings(diff);
	diff->access = permissions_compare(before, after, diff->arena);
	return diff;
}

void plan_diff_free(PlanDiff *diff)
{
	if (diff)
		arena_free(diff->arena);
	g_free(diff);
}

bool plan_diff_is_empty(const PlanDiff *diff)
{
	return diff->changed_lines == 0 && diff->access.count == 0;
}

bool plan_diff_widens(const PlanDiff *diff)
{
	return diff->access.count > 0 && diff->access.items[0].opens;
}

json_t *plan_diff_to_json(const PlanDiff *diff)
{
	json_t *changes = json_array(), *opens = json_array(), *closes = json_array();

	LIST_EACH(line, diff->lines)
		if (line->kind != DIFF_SAME)
			json_array_append_new(
				changes, json_pack("{ss so so ss*}", "change",
						   line->kind == DIFF_ADDED ? "added" : "removed",
						   "path", json_text(line->path), "text",
						   json_text(line->text + strspn(line->text, " ")),
						   "argument", line->argument));
	LIST_EACH(change, diff->access)
		json_array_append_new(change->opens ? opens : closes,
				      permission_to_json(&change->permission));
	return json_pack("{sb sb so so so}", "changed", !plan_diff_is_empty(diff), "widens",
			 plan_diff_widens(diff), "changes", changes, "opens", opens, "closes",
			 closes);
}
