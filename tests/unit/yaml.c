#include "support/fixture.h"

#include "base/yaml.h"

/* The document as compact JSON, or "LINE:COLUMN: message". */
static char *read_back(const char *text)
{
	g_autoptr(Arena) arena = arena_new();
	g_autoptr(GError) error = NULL;
	YamlMark where;
	const YamlNode *root = yaml_parse(arena, text, &where, &error);

	if (!root)
		return g_strdup_printf("%u:%u: %s", where.line, where.column, error->message);
	g_autoptr(json_t) json = yaml_to_json(root);
	return json_format(json, JSON_COMPACT);
}

static void expect(const char *text, const char *part)
{
	g_autofree char *result = read_back(text);
	assert_contains(result, part);
}

static void scalars_are_typed_unless_quoted(void **state)
{
	expect("[1, '1', -2.5, true, yes, ~, 1.2.3, !!str 5, 1e3x]",
	       "[1,\"1\",-2.5,true,\"yes\",null,\"1.2.3\",\"5\",\"1e3x\"]");
	assert_int_equal(yaml_plain_kind("0644"), YAML_INT);
}

static void positions_count_characters_from_one(void **state)
{
	g_autoptr(Arena) arena = arena_new();
	YamlMark where;
	const YamlNode *root = yaml_parse(arena, "\xef\xbb\xbf# c\r\né: [ü, x]\r\n", &where, NULL);
	const YamlMark mark = yaml_get(root, "é")->children.items[1]->start;

	assert_int_equal(mark.line, 2);
	assert_int_equal(mark.column, 8);
}

static void own_keys_beat_merged_ones(void **state)
{
	expect("a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc: {<<: [*a, *b], x: 3}\n",
	       "\"c\":{\"x\":3,\"y\":1,\"z\":2}");
	expect("'<<': 1", "{\"<<\":1}");
	expect("<<: 1", "1:5: \"<<\" can merge only maps");
}

static void mistakes_are_named_with_their_place(void **state)
{
	expect("a: 1\nb: 2\na: 3\n", "3:1: duplicate key \"a\"; it is also on line 1");
	expect("a: *b", "1:4: alias \"*b\" names no anchor");
	expect("a: &a [*a]", "is inside the value that it names");
	expect("a:\n\tb: 1", "2:1: invalid YAML: indent with spaces");
	expect("a: 1\nb: caf\xe9\n", "2:7: this is not UTF-8");
	expect("a: \"\\0\"", "NUL");
	expect("a: !x y", "tag \"!x\"");
	expect("a: {{ b }}", "a key must be text");
}

static void duplicates_are_found_in_a_large_map(void **state)
{
	g_autoptr(GString) text = g_string_new(NULL);

	for (int i = 0; i <= 100; i++)
		g_string_append_printf(text, "k%d: 1\n", i % 100);
	expect(text->str, "101:1: duplicate key \"k0\"");
}

static void nesting_and_aliases_are_bounded(void **state)
{
	g_autofree char *open = g_strnfill(YAML_DEPTH_LIMIT, '[');
	g_autofree char *close = g_strnfill(YAML_DEPTH_LIMIT, ']');
	g_autofree char *deepest = g_strconcat(open, close, NULL);
	g_autofree char *too_deep = g_strconcat("[", deepest, "]", NULL);
	g_autoptr(GString) bomb = g_string_new("a0: &a0 [x]\n");
	g_autoptr(GString) chain = g_string_new(bomb->str);

	for (int i = 0; i < 80; i++) {
		g_string_append_printf(bomb, "a%d: &a%d [*a%d, *a%d]\n", i + 1, i + 1, i, i);
		g_string_append_printf(chain, "a%d: &a%d [*a%d]\n", i + 1, i + 1, i);
	}
	expect(deepest, deepest);
	expect(too_deep, "deeper than 64 levels");
	expect(chain->str, "deeper than 64 levels");
	expect(bomb->str, "aliases expand the document");
}

static void any_text_is_written_so_that_it_reads_back(void **state)
{
	static const char *const pieces[] = {
		"a", " ", "\n", "\n", "\t", "\r", ":", "#", "- ", "\"",	 "'",	   "\\",   "{",
		"[", "*", "&",	"|",  "é",  "1",  ".", "~", "no", "---", "\u2028", "\x1b", "<<",
	};
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (int round = 0; round < 20000; round++) {
		g_autoptr(Arena) arena = arena_new();
		g_autoptr(GString) text = g_string_new(NULL);
		for (int n = g_rand_int_range(random, 0, 7); n > 0; n--)
			g_string_append(text, pieces[g_rand_int(random) % G_N_ELEMENTS(pieces)]);

		YamlNode *map = yaml_new(arena, YAML_MAP, NULL, NULL);
		YamlNode *value = yaml_new(arena, YAML_STRING, text->str, NULL);
		yaml_add(arena,
			 yaml_put(arena, map, "list", yaml_new(arena, YAML_LIST, NULL, NULL)),
			 value);
		yaml_put(arena, map, text->str, value);

		g_autofree char *written = yaml_format(map);
		g_autoptr(json_t) json = yaml_to_json(map);
		g_autofree char *wanted = json_format(json, JSON_COMPACT);
		expect(written, wanted);
		assert_null(strpbrk(written, "\r\x1b"));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(scalars_are_typed_unless_quoted),
		cmocka_unit_test(positions_count_characters_from_one),
		cmocka_unit_test(own_keys_beat_merged_ones),
		cmocka_unit_test(mistakes_are_named_with_their_place),
		cmocka_unit_test(duplicates_are_found_in_a_large_map),
		cmocka_unit_test(nesting_and_aliases_are_bounded),
		cmocka_unit_test(any_text_is_written_so_that_it_reads_back),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
