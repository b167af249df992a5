#include "tui/theme.h"

#include <string.h>

#include "base/paths.h"
#include "base/text.h"
#include "tui/config_file.h"

#define SUFFIX ".theme"

static const char *const role_names[ROLE_COUNT + 1] = {
	[ROLE_TEXT] = "text",	      [ROLE_MUTED] = "muted", [ROLE_HEADING] = "heading",
	[ROLE_ACCENT] = "accent",     [ROLE_KEY] = "key",     [ROLE_BORDER] = "border",
	[ROLE_FOCUS] = "focus",	      [ROLE_BAR] = "bar",     [ROLE_TAB] = "tab",
	[ROLE_SELECTED] = "selected", [ROLE_FIELD] = "field", [ROLE_GOOD] = "good",
	[ROLE_WARNING] = "warning",   [ROLE_BAD] = "bad",     [ROLE_ADDED] = "added",
	[ROLE_REMOVED] = "removed",   [ROLE_MARK] = "mark",
};
static const char *const flag_names[] = { "bold", "dim", "italic", "underline", "reverse", NULL };
static const char *const colour_names[] = { "black",   "red",  "green", "yellow", "blue",
					    "magenta", "cyan", "white", NULL };

/* Each section that the terminal can show overrides the ones before it. */
static const struct {
	const char *name;
	int colours;
} sections[] = { { "plain", 0 }, { "16", 8 }, { "256", 256 } };

static const Style unset = { COLOUR_UNSET, COLOUR_UNSET, 0 };

static int find_name(const char *const *names, const char *word)
{
	for (int i = 0; names[i]; i++)
		if (g_str_equal(names[i], word))
			return i;
	return -1;
}

static int parse_colour(const char *word)
{
	guint64 number = 0;
	if (g_ascii_string_to_unsigned(word, 10, 0, 255, &number, NULL))
		return (int)number;
	const bool bright = g_str_has_prefix(word, "bright-");
	const int colour = find_name(colour_names, bright ? word + strlen("bright-") : word);
	return colour >= 0 && bright ? colour + 8 : colour;
}

static bool parse_style(const char *text, int colours, Style *style, GError **error)
{
	g_auto(GStrv) words = g_strsplit_set(text, " \t", -1);
	int16_t *target = &style->foreground;

	*style = unset;
	for (char **word = words; *word; word++) {
		const int flag = find_name(flag_names, *word);
		const int colour = parse_colour(*word);
		if (flag >= 0)
			style->flags |= 1U << flag;
		else if (colour >= 0)
			*target = (int16_t)(colour < colours ? colour : colour % 8);
		else if (g_str_equal(*word, "on"))
			target = &style->background;
		else if (**word)
			return error_set(error, ERROR_INVALID,
					 _("\"%s\" is neither a colour nor an emphasis"), *word);
	}
	return true;
}

static bool read_section(Theme *theme, GKeyFile *file, const char *section, int colours,
			 GError **error)
{
	g_auto(GStrv) keys = g_key_file_get_keys(file, section, NULL, NULL);

	for (char **key = keys; key && *key; key++) {
		const int role = find_name(role_names, *key);
		if (role < 0)
			return error_set(error, ERROR_INVALID, _("unknown role \"%s\""), *key);
		g_autofree char *value = g_key_file_get_value(file, section, *key, NULL);
		if (!parse_style(value, colours, &theme->styles[role], error))
			return false;
	}
	return true;
}

static char *find_theme(const char *name)
{
	g_autofree char *relative = g_strconcat("themes/", name, SUFFIX, NULL);
	g_autofree char *own = paths_config(relative);
	return g_file_test(own, G_FILE_TEST_EXISTS) ? g_steal_pointer(&own)
						    : paths_resource(relative);
}

static bool read_theme(Theme *theme, const char *name, int colours, GError **error)
{
	g_autofree char *path = find_theme(name);
	g_autoptr(GKeyFile) file = config_file_load(path, error);
	if (!file)
		return false;
	for (size_t i = 0; i < G_N_ELEMENTS(sections) && sections[i].colours <= colours; i++) {
		if (!read_section(theme, file, sections[i].name, colours, error)) {
			g_prefix_error(error, "%s: [%s] ", path, sections[i].name);
			return false;
		}
	}
	return true;
}

Theme theme_plain(void)
{
	Theme theme;
	for (size_t role = 0; role < ROLE_COUNT; role++)
		theme.styles[role] = unset;
	return theme;
}

bool theme_load(Theme *theme, const char *name, int colours, GError **error)
{
	Theme loaded = theme_plain();
	if (!read_theme(&loaded, "monochrome", colours, error) ||
	    !read_theme(&loaded, name, colours, error))
		return false;
	*theme = loaded;
	return true;
}

static void add_names(GPtrArray *names, const char *path)
{
	g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);

	for (const char *entry; directory && (entry = g_dir_read_name(directory));) {
		if (!g_str_has_suffix(entry, SUFFIX))
			continue;
		g_autofree char *name = g_strndup(entry, strlen(entry) - strlen(SUFFIX));
		if (!g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
			g_ptr_array_add(names, g_steal_pointer(&name));
	}
}

char **theme_names(void)
{
	g_autofree char *shipped = paths_resource("themes");
	g_autofree char *own = paths_config("themes");
	GPtrArray *names = g_ptr_array_new();

	add_names(names, shipped);
	add_names(names, own);
	g_ptr_array_sort(names, text_compare_pointed);
	g_ptr_array_add(names, NULL);
	return (char **)g_ptr_array_free(names, false);
}

Style style_blend(Style under, Style over)
{
	if (over.foreground != COLOUR_UNSET)
		under.foreground = over.foreground;
	if (over.background != COLOUR_UNSET)
		under.background = over.background;
	under.flags |= over.flags;
	return under;
}
