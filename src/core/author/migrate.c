#include "core/author/migrate.h"

#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "core/author/migrator.h"
#include "core/kit/effective.h"

enum {
	CHOICE_LIMIT = 64, /* enum values with which the two forms are compared */
};

void migrator_note(const Migrator *migrator, bool lost, unsigned line, const char *format, ...)
{
	Arena *arena = migrator->arena;
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	*arena_append(arena, &migrator->migration->notes) =
		(MigrationNote){ arena_strdup(arena, text), lost,
				 arena_strdup(arena, migrator->kit->source.file), line };
}

const PlanLayer *migrator_image(const Migrator *migrator)
{
	LIST_EACH(layer, migrator->settled->layers)
		if (layer->image)
			return layer;
	return NULL;
}

/* One set of values: the defaults, except as said. */
typedef struct {
	bool open; /* no argument has a value, and nor has the workspace */
	const KitArg *arg;
	const char *value;
} Answers;

/* @names are the old kit's arguments as @kit calls them; NULL if it is the old kit. */
static Plan *plan_with(const Kit *old, const Kit *kit, const char **names, Answers answers,
		       GError **error)
{
	g_autoptr(GPtrArray) kits = g_ptr_array_new();
	g_autoptr(KitValues) values = kit_values_new();

	/* A preview keeps the reference of an argument whose value is invalid, as this one is. */
	const char *others = answers.open ? "\xff" : NULL;
	LIST_EACH(arg, old->args)
		kit_values_set(values, NULL, names ? names[arg - old->args.items] : arg->name,
			       arg == answers.arg ? answers.value : others);
	g_ptr_array_add(kits, (void *)kit);
	return plan_new_in(kits, values, PLAN_PREVIEW,
			   &(PlanContext){ answers.open ? NULL : PLAN_DEFAULT_WORKSPACE }, error);
}

/* Does nothing once a difference is known. */
static bool compare(const Migrator *migrator, const Kit *new, Answers answers, GError **error)
{
	Migration *migration = migrator->migration;
	const Kit *old = migrator->kit;

	if (migration->diff && !plan_diff_is_empty(migration->diff))
		return true;

	/* A value that the old kit refuses has no result to compare with. */
	g_autoptr(Plan) before = plan_with(old, old, NULL, answers, NULL);
	g_autoptr(Plan) after =
		before ? plan_with(old, new, migrator->names, answers, error) : NULL;
	if (after) {
		plan_diff_free(migration->diff);
		migration->diff = plan_diff(before, after);
	}
	return after || !before;
}

static bool check(const Migrator *migrator, const KitSource *source, GError **error)
{
	g_autoptr(Kit) new = kit_decode(source, NULL, error);
	size_t tried = 0;

	if (!new || !compare(migrator, new, (Answers){ 0 }, error))
		return false;
	LIST_EACH(arg, migrator->kit->args)
		for (size_t i = 0; arg->choices && arg->choices[i] && tried++ < CHOICE_LIMIT; i++)
			if (!compare(migrator, new, (Answers){ false, arg, arg->choices[i] },
				     error))
				return false;
	return true;
}

/* What no other note explains comes from a field that a plan cannot leave open. */
static void explain_difference(const Migrator *migrator)
{
	const Migration *migration = migrator->migration;
	const YamlNode *args = yaml_get(migrator->kit->root, "args");

	LIST_EACH(note, migration->notes)
		if (note->lost)
			return;
	if (args && migration->diff && !plan_diff_is_empty(migration->diff))
		migrator_note(migrator, true, args->start.line,
			      _("An argument in a size, a mode or a switch is not carried over. "
				"Write its reference into the new descriptor."));
}

/* A directory's v3 descriptor is named after it. */
static char *choose_stem(const Kit *kit)
{
	g_autofree char *directory = g_path_get_dirname(kit->source.location);
	g_autofree char *name = g_path_get_basename(directory);
	g_autofree char *own = kit_stem(kit->source.file);

	return g_strdup(g_str_equal(name, own) ? "kit" : name);
}

static const char *add_file(const Migrator *migrator, const char *name, const char *text)
{
	g_autofree char *directory = g_path_get_dirname(migrator->kit->source.file);
	const char *path = arena_printf(migrator->arena, "%s/%s", directory, name);

	*arena_append(migrator->arena, &migrator->migration->files) = (MigratedFile){ path, text };
	return path;
}

/* Makes the new files, and returns them as a source. */
static KitSource translate(Migrator *migrator)
{
	Arena *arena = migrator->arena;
	const KitSource *old = &migrator->kit->source;
	g_autofree char *stem = choose_stem(migrator->kit);
	KitSource source = { old->reference, .handle = old->handle,
			     .text = migrator_descriptor(migrator) };

	source.file = add_file(migrator, arena_printf(arena, "%s.yaml", stem), source.text);
	if (!migrator_image(migrator))
		return source;

	const char *recipe = yaml_get(plan_effective(migrator->settled, arena), "build")->text;
	source.recipe = arena_printf(arena, "%s.dockerfile", stem);
	add_file(migrator, source.recipe, recipe);
	*arena_append(arena, &source.files) =
		(KitFile){ source.recipe, recipe, strlen(recipe), 0644 };
	return source;
}

Migration *migration_new(const Kit *kit, GError **error)
{
	if (g_str_equal(kit->schema_version, "3")) {
		error_set(error, ERROR_INVALID, _("%s is a v3 kit already"), kit->source.file);
		return NULL;
	}
	if (!kit->source.location || kit->source.pin) {
		error_set(error, ERROR_INVALID,
			  _("only a kit in a local directory can be migrated"));
		return NULL;
	}

	g_autoptr(Plan) settled = plan_with(kit, kit, NULL, (Answers){ 0 }, error);
	g_autoptr(Plan) open = settled ? plan_with(kit, kit, NULL, (Answers){ true }, error) : NULL;
	if (!open)
		return NULL;

	g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(Migration) migration = g_new0(Migration, 1);
	migration->arena = arena_new();

	Migrator migrator = { migration->arena, migration, kit, open, settled, .taken = taken };
	const KitSource source = translate(&migrator);
	if (!check(&migrator, &source, error)) {
		g_prefix_error(error, _("the v3 form would not load, so nothing was written: "));
		return NULL;
	}
	explain_difference(&migrator);
	return g_steal_pointer(&migration);
}

void migration_free(Migration *migration)
{
	if (!migration)
		return;
	plan_diff_free(migration->diff);
	arena_free(migration->arena);
	g_free(migration);
}

bool migration_write(const Migration *migration, GError **error)
{
	LIST_EACH(file, migration->files) {
		if (files_create(file->path, file->text, error))
			continue;
		while (file-- > migration->files.items)
			unlink(file->path);
		return false;
	}
	return true;
}
