#include "core/image/packages.h"

#include <string.h>

enum {
	DATABASE_LIMIT = 64 << 20,
};

/* Both files are paragraphs of lines that start with a field's name. */
typedef struct {
	const char *space, *path;
	const char *name, *version;
	const char *state; /* its line must end in " installed"; NULL if all are */
} Database;

static const Database databases[] = {
	{ "deb", "/var/lib/dpkg/status", "Package: ", "Version: ", "Status: " },
	{ "apk", "/lib/apk/db/installed", "P:", "V:" },
};

static const char *field(char **lines, const char *prefix)
{
	for (; *lines; lines++)
		if (g_str_has_prefix(*lines, prefix))
			return *lines + strlen(prefix);
	return "";
}

/* Up to three leading numbers after any epoch, unpadded. NULL for a pre-release. */
static char *short_version(const char *version)
{
	const char *colon = strchr(version, ':');
	const char *at = colon ? colon + 1 : version;
	const char *revision = strrchr(at, '-');
	const char *tilde = strchr(at, '~');
	if (!g_ascii_isdigit(*at) || (tilde && (!revision || tilde < revision)))
		return NULL;

	GString *text = g_string_new(NULL);
	for (int part = 0; part < 3 && g_ascii_isdigit(*at); part++) {
		const int length = (int)strspn(at, G_CSET_DIGITS);
		g_string_append_printf(text, "%s%.*s", part ? "." : "", length, at);
		at += length + (at[length] == '.');
	}
	return g_string_free(text, FALSE);
}

static void add_package(GTree *found, const GRegex *names, const Database *database,
			const char *paragraph)
{
	g_auto(GStrv) lines = g_strsplit(paragraph, "\n", -1);
	const char *name = field(lines, database->name);
	g_autofree char *version = short_version(field(lines, database->version));
	if (version && g_regex_match(names, name, 0, NULL) &&
	    (!database->state || g_str_has_suffix(field(lines, database->state), " installed")))
		g_tree_insert(found, g_strdup_printf("%s/%s@%s", database->space, name, version),
			      NULL);
}

static int compare(const void *a, const void *b, void *unused)
{
	return strcmp(a, b);
}

char **packages_list(Rootfs *root)
{
	g_autoptr(GRegex) names =
		g_regex_new("^[a-z0-9]([a-z0-9+.-]{0,62}[a-z0-9+])?$", 0, 0, NULL);
	g_autoptr(GTree) found = g_tree_new_full(compare, NULL, g_free, NULL);
	for (size_t i = 0; i < G_N_ELEMENTS(databases); i++) {
		g_autofree char *text = rootfs_read(root, databases[i].path, DATABASE_LIMIT);
		g_auto(GStrv) paragraphs = g_strsplit(text ? text : "", "\n\n", -1);
		for (char **paragraph = paragraphs; *paragraph; paragraph++)
			add_package(found, names, &databases[i], *paragraph);
	}
	g_autoptr(GStrvBuilder) list = g_strv_builder_new();
	for (GTreeNode *node = g_tree_node_first(found); node; node = g_tree_node_next(node))
		g_strv_builder_add(list, g_tree_node_key(node));
	return g_strv_builder_end(list);
}
