#include "core/author/patch.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/paths.h"
#include "base/text.h"
#include "core/source/directory.h"
#include "core/source/source.h"

enum {
	CONTEXT_LINES = 2,
	SEARCHED_LINES = 400, /* for the end of one change */
	UNDO_SECONDS = 30 * 24 * 60 * 60,
};

typedef struct {
	char **lines;
	unsigned count, at;
} Side;

static Side side_new(Arena *arena, const char *text)
{
	char **lines = g_strsplit(text, "\n", -1);
	const unsigned count = g_strv_length(lines);

	arena_defer(arena, (GDestroyNotify)g_strfreev, lines);
	for (char **line = lines; *line; line++)
		(*line)[strcspn(*line, "\r")] = '\0';
	return (Side){ lines, count - (count > 0 && !*lines[count - 1]) };
}

/* The fewest lines to take from each side before they agree again, on one that is not blank. */
static void measure_change(const Side *old, const Side *new, unsigned *removed, unsigned *added)
{
	const unsigned old_left = old->count - old->at, new_left = new->count - new->at;

	for (unsigned sum = 1; sum < MIN(old_left + new_left, SEARCHED_LINES); sum++) {
		for (*removed = 0; *removed <= sum; (*removed)++) {
			*added = sum - *removed;
			if (*removed < old_left && *added < new_left &&
			    *new->lines[new->at + *added] &&
			    g_str_equal(old->lines[old->at + *removed],
					new->lines[new->at + *added]))
				return;
		}
	}
	*removed = old_left;
	*added = new_left;
}

static void take_lines(GArray *all, DiffKind kind, Side *side, unsigned count)
{
	for (; count > 0; count--, side->at++) {
		const PatchLine line = { kind, side->at + 1, side->lines[side->at] };
		g_array_append_val(all, line);
	}
}

static GArray *compare_lines(Side old, Side new)
{
	GArray *all = g_array_new(false, false, sizeof(PatchLine));

	while (old.at < old.count || new.at < new.count) {
		unsigned removed = 0, added = 0, kept = 0;
		if (old.at < old.count && new.at < new.count &&
		    g_str_equal(old.lines[old.at], new.lines[new.at]))
			kept = 1;
		else
			measure_change(&old, &new, &removed, &added);
		for (; removed > 0 && added > 0 &&
		       g_str_equal(old.lines[old.at + removed - 1], new.lines[new.at + added - 1]);
		     kept++, removed--)
			added--;
		take_lines(all, DIFF_REMOVED, &old, removed);
		take_lines(all, DIFF_ADDED, &new, added);
		take_lines(all, DIFF_SAME, &new, kept);
		old.at += kept;
	}
	return all;
}

static Patch *make_patch(const KitSource *source, const char *text)
{
	Arena *arena = arena_new();
	Patch *patch = arena_make(arena, Patch);
	*patch = (Patch){ arena, arena_strdup(arena, source->location),
			  arena_strdup(arena, source->file), arena_strdup(arena, source->text),
			  arena_strdup(arena, text) };
	g_autoptr(GArray) all = compare_lines(side_new(arena, source->text), side_new(arena, text));
	bool gap = false;

	for (unsigned i = 0; i < all->len; i++) {
		bool near = false;
		for (unsigned j = i - MIN(i, CONTEXT_LINES); j <= i + CONTEXT_LINES && j < all->len;
		     j++)
			near |= g_array_index(all, PatchLine, j).kind != DIFF_SAME;
		g_array_index(all, PatchLine, i).after_gap = gap && patch->lines.count > 0;
		if (near)
			*arena_append(arena, &patch->lines) = g_array_index(all, PatchLine, i);
		gap = !near;
	}
	return patch;
}

void patch_free(Patch *patch)
{
	arena_free(patch->arena);
}

Kit *patch_load_kit(const char *reference, GError **error)
{
	g_autofree char *cache = paths_cache(NULL);
	g_autofree char *absolute = g_canonicalize_filename(reference, NULL);
	g_autoptr(Arena) arena = arena_new();

	if (!g_file_test(reference, G_FILE_TEST_EXISTS) || files_path_is_within(absolute, cache))
		error_set(error, ERROR_NOT_FOUND,
			  _("kit \"%s\": only a kit in a directory of your own can be changed"),
			  reference);
	else if (directory_read_kit(reference, arena, &(KitSource){ 0 }, error))
		return source_load(reference, NULL, NULL, error);
	else
		g_prefix_error(error, _("kit \"%s\": "), reference);
	return NULL;
}

static bool can_plan(const Kit *kit, GError **error)
{
	g_autoptr(GPtrArray) kits = g_ptr_array_new();

	g_ptr_array_add(kits, (Kit *)kit);
	LIST_EACH(arg, kit->args)
		if (arg->default_value && kit_arg_check(arg, NULL, NULL, error) != KIT_ARG_VALID)
			return false;
	g_autoptr(Plan) plan = plan_new(kits, NULL, PLAN_CHECK, error);
	return plan != NULL;
}

Patch *patch_new(const Kit *kit, char *text, GError **error)
{
	g_autofree char *after = text;
	if (!after)
		return NULL;

	KitSource source = kit->source;
	source.text = after;
	g_autoptr(Kit) changed = kit_decode(&source, NULL, error);
	/* An edit may be one of several that mend a kit. */
	if (changed && (!can_plan(kit, NULL) || can_plan(changed, error)))
		return make_patch(&kit->source, after);
	g_prefix_error(error, _("the kit would not be valid: "));
	return NULL;
}

/* What a file held before a patch is kept under the file's path and what it held after. */
static char *undo_path(const char *path, const char *text)
{
	g_autofree char *real = realpath(path, NULL);
	g_autofree char *key = g_strconcat(real ? real : path, "\n", text, NULL);
	g_autofree char *sum = g_compute_checksum_for_string(G_CHECKSUM_SHA256, key, -1);
	g_autofree char *name = g_build_filename("undo", sum, NULL);

	return paths_data(name);
}

static bool keep_for_undo(const char *record, const char *text, GError **error)
{
	g_autofree char *directory = g_path_get_dirname(record);
	g_auto(GStrv) names = files_list(directory);

	for (char **name = names; *name; name++) {
		g_autofree char *path = g_build_filename(directory, *name, NULL);
		struct stat status;
		if (stat(path, &status) == 0 && status.st_mtime < time(NULL) - UNDO_SECONDS)
			unlink(path);
	}
	return files_make_directory(directory, error) && files_write(record, text, -1, 0600, error);
}

Patch *patch_undo(const char *reference, GError **error)
{
	g_autoptr(Arena) arena = arena_new();
	KitSource source;

	if (!directory_read_kit(reference, arena, &source, error))
		return NULL;
	g_autofree char *record = undo_path(source.location, source.text);
	g_autofree char *text = files_read(record, KIT_DESCRIPTOR_LIMIT, NULL, NULL);
	if (!text) {
		error_set(error, ERROR_NOT_FOUND,
			  _("there is nothing to undo: the last change to %s was not kitbox's"),
			  source.file);
		return NULL;
	}
	Patch *patch = make_patch(&source, text);
	patch->undoes = true;
	return patch;
}

static bool check_unchanged(const Patch *patch, GError **error)
{
	size_t size = 0;
	g_autofree char *text = files_read(patch->path, KIT_DESCRIPTOR_LIMIT, &size, error);

	return text && ((size == strlen(text) && g_str_equal(text, patch->before)) ||
			error_set(error, ERROR_EXISTS,
				  _("%s has changed on disk meanwhile, so nothing was written"),
				  patch->file));
}

/* All that is slow comes before the comparison, so that the rename follows it at once. */
static bool replace_file(const Patch *patch, const char *real, const char *draft, GError **error)
{
	struct stat status;

	if (stat(real, &status) < 0 || access(real, W_OK) < 0)
		return error_set_errno(error, _("cannot write %s"), patch->file);
	if (!files_write(draft, patch->after, -1, 0600, error))
		return false;
	/* Only root may give a file away, and anyone may still replace one that they can write. */
	G_GNUC_UNUSED const int owned = chown(draft, status.st_uid, status.st_gid);
	return check_unchanged(patch, error) &&
	       ((chmod(draft, status.st_mode & ACCESSPERMS) == 0 && rename(draft, real) == 0) ||
		error_set_errno(error, _("cannot write %s"), patch->file));
}

bool patch_write(const Patch *patch, GError **error)
{
	if (g_str_equal(patch->before, patch->after))
		return true;
	g_autofree char *real = realpath(patch->path, NULL);
	if (!real)
		return error_set_errno(error, _("cannot write %s"), patch->file);

	g_autofree char *record = undo_path(real, patch->undoes ? patch->before : patch->after);
	g_autofree char *draft = g_strdup_printf("%s.%08x~", real, g_random_int());
	const bool written = (patch->undoes || keep_for_undo(record, patch->before, error)) &&
			     replace_file(patch, real, draft, error);
	unlink(draft);
	if (written == patch->undoes)
		unlink(record);
	return written;
}

/* A command is shown on one line, so a line break or a tab is written as an escape in $'...'. */
static char *one_line_word(const char *word)
{
	if (!strpbrk(word, "\n\t"))
		return text_shell_word(word);
	g_autoptr(GString) text = g_string_new(word);

	g_string_replace(text, "\\", "\\\\", 0);
	g_string_replace(text, "'", "\\'", 0);
	g_string_replace(text, "\n", "\\n", 0);
	g_string_replace(text, "\t", "\\t", 0);
	return g_strdup_printf("$'%s'", text->str);
}

void patch_add_options(GString *command, const Entry *old, const Entry *new)
{
	for (const EntryField *field = entry_schemas[new->kind].fields + 1; field->name; field++) {
		const char *value = new->values[field->id];
		if (old ? g_strcmp0(value, old->values[field->id]) == 0
			: !value || g_strcmp0(value, field->initial) == 0)
			continue;
		g_string_append_printf(command, value ? " --%s" : " --unset %s", field->name);
		if (value && field->type != ENTRY_SWITCH) {
			g_autofree char *word = one_line_word(value);
			g_string_append_printf(command, "%c%s", *value == '-' ? '=' : ' ', word);
		}
	}
}

char *patch_command(const char *reference, const Entry *old, const Entry *new)
{
	const char *key = new ? new->values[ENTRY_KEY] : NULL;
	g_autofree char *directory = text_shell_word(reference);
	GString *command = g_string_new(NULL);

	g_string_printf(command, "kitbox kit edit %s %s",
			entry_schemas[(new ? new : old)->kind].name, directory);
	if (key && (!old || !g_str_equal(key, old->values[ENTRY_KEY]))) {
		g_autofree char *word = one_line_word(key);
		g_string_append_printf(command, " %s", word);
	}
	if (old)
		g_string_append_printf(command, " --number %u", old->number);
	if (new)
		patch_add_options(command, old, new);
	return g_string_free(g_string_append(command, new ? "" : " --remove"), FALSE);
}
