/* Finding and parsing the files, and the arguments that they declare. */
#include "core/environment/document.h"

#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "core/kit/schema.h"

/* Arguments are declared as in a kit of this version, and scalars are typed as there. */
#define LIKE_KITS "2"

Document document_of(Env *env, const EnvFile *file)
{
	return (Document){ { &file->document, env->arena, env->diagnostics }, env, file };
}

Origin document_origin(const Document *document, const Place *place)
{
	const KitSource *source = &document->file->document.source;
	return (Origin){ source->handle, source->file, place->node->start.line,
			 place->node->start.column };
}

void document_note_origin(const Document *document, const Place *map, const char *key,
			  Origin *origin)
{
	const Place place = place_get(map, key);
	if (place_is_given(&place))
		*origin = document_origin(document, &place);
}

const char *document_path(const Document *document, const char *path)
{
	const bool at_home = *path == '~' && (!path[1] || path[1] == '/');
	g_autofree char *absolute =
		at_home ? g_canonicalize_filename(path + 1 + strspn(path + 1, "/"),
						  g_get_home_dir())
			: g_canonicalize_filename(path, document->file->directory);
	return arena_strdup(document->env->arena, absolute);
}

bool document_check(const Document *document, const Place *place, GError *problem)
{
	g_autoptr(GError) taken = problem;
	return !taken || decoder_error(&document->decoder, place, "%s", taken->message);
}

/* A line that is quoted under a message must not give a secret away. */
static void mask_secret(Arena *arena, Diagnostic *diagnostic)
{
	const char *colon = diagnostic->source_line ? strchr(diagnostic->source_line, ':') : NULL;
	if (!colon || !(g_str_has_prefix(diagnostic->path, "secrets") ||
			g_str_has_prefix(diagnostic->path, "registries") ||
			strstr(diagnostic->source_line, "value:")))
		return;
	char *masked = arena_strdup(arena, diagnostic->source_line);
	for (char *at = masked + (colon + 1 - diagnostic->source_line); *at; at++)
		*at = *at == ' ' ? ' ' : '*';
	diagnostic->source_line = masked;
}

bool documents_check(const Env *env, GError **error)
{
	LIST_EACH(diagnostic, env->diagnostics->list)
		mask_secret(env->diagnostics->arena, diagnostic);
	return diagnostics_check(env->diagnostics, error);
}

void documents_report(const Env *env, DiagnosticLevel level, const Origin *origin,
		      const char *message)
{
	const EnvFile *file = env->files.items;
	while (file->document.source.file != origin->file)
		file++;
	diagnostics_add(env->diagnostics,
			&(Diagnostic){ level, origin->file, origin->line, origin->column,
				       .message = message },
			file->document.source.text);
}

bool env_blame(const Env *env, const Origin *origin, GError **error)
{
	if (!error || error_is(*error, ERROR_CANCELLED))
		return false;
	documents_report(env, DIAGNOSTIC_ERROR, origin, (*error)->message);
	g_clear_error(error);
	return documents_check(env, error);
}

/* Whether @later, a declaration, takes the place of an earlier one's @key. */
static bool overrides(const YamlNode *later, const char *key)
{
	static const char *const rivals[] = { "default", "required", "enum", "pattern" };

	for (size_t i = 0; i < G_N_ELEMENTS(rivals); i++)
		if (g_str_equal(key, rivals[i]) && yaml_get(later, rivals[i ^ 1]))
			return true;
	return yaml_get(later, key) != NULL;
}

static const YamlNode *merge_declaration(Arena *arena, const KitArg *earlier, const YamlNode *later)
{
	if (!earlier || later->kind != YAML_MAP)
		return later;
	YamlNode *merged = yaml_new(arena, YAML_MAP, NULL, NULL);
	const Place kept = { earlier->node };

	merged->start = later->start;
	LIST_EACH(child, later->children)
		*arena_append(arena, &merged->children) = *child;
	PLACE_EACH(pair, &kept) {
		if (overrides(later, pair.key))
			continue;
		*arena_append(arena, &merged->children) = place_key(&pair).node;
		*arena_append(arena, &merged->children) = pair.node;
	}
	return merged;
}

static KitArg *find_declared(const Env *env, const char *name)
{
	LIST_EACH(arg, env->declared.args)
		if (g_str_equal(arg->name, name))
			return arg;
	return NULL;
}

static void declare_arguments(const Document *document, Kit *own)
{
	Env *env = document->env;
	const Place root = { own->root };
	Place args = place_get(&root, "args");
	if (!place_is_given(&args) || args.node->kind != YAML_MAP)
		return;

	YamlNode *merged = yaml_new(env->arena, YAML_MAP, NULL, NULL);
	merged->start = args.node->start;
	PLACE_EACH(pair, &args) {
		const KitArg *earlier = kit_find_arg(&env->declared, pair.key);
		*arena_append(env->arena, &merged->children) = place_key(&pair).node;
		*arena_append(env->arena, &merged->children) =
			merge_declaration(env->arena, earlier, pair.node);
	}
	args.node = merged;
	schema_decode_args(&document->decoder, &args, own);
	g_clear_pointer(&own->args_by_name, g_hash_table_unref);
	if (env->diagnostics->error_count > 0)
		return;

	LIST_EACH(arg, own->args) {
		KitArg *earlier = find_declared(env, arg->name);
		*(earlier ? earlier : arena_append(env->arena, &env->declared.args)) = *arg;
	}
	LIST_EACH(arg, env->declared.args)
		g_hash_table_insert(env->declared.args_by_name, (char *)arg->name, arg);
}

/* @shown is what messages call the file. */
static void add_text(Env *env, const char *path, const char *shown, const char *text)
{
	g_autofree char *directory = g_path_get_dirname(path);
	g_autofree char *stem = kit_stem(path);
	EnvFile *file = arena_append(env->arena, &env->files);
	Kit *own = &file->document;

	file->path = arena_strdup(env->arena, path);
	file->directory = arena_strdup(env->arena, directory);
	*own = (Kit){ env->arena,
		      { .handle = arena_strdup(env->arena, stem),
			.file = arena_strdup(env->arena, shown),
			.text = arena_strdup(env->arena, text) },
		      .schema_version = LIKE_KITS };

	const Document document = document_of(env, file);
	g_autoptr(GError) problem = NULL;
	YamlMark where = { 0 };
	own->root = yaml_parse(env->arena, own->source.text, &where, &problem);
	if (problem)
		decoder_report(&document.decoder, DIAGNOSTIC_ERROR, where, NULL, problem->message);
	else
		declare_arguments(&document, own);
}

static bool add_file(Env *env, const char *shown, GError **error)
{
	size_t size = 0;
	g_autofree char *path = g_canonicalize_filename(shown, NULL);
	g_autofree char *text = files_read(shown, KIT_DESCRIPTOR_LIMIT, &size, error);
	if (!text)
		return false;
	if (strlen(text) != size)
		return error_set(error, ERROR_INVALID,
				 _("%s is not UTF-8 text; save the file as UTF-8"), shown);
	if (!g_utf8_validate(path, -1, NULL))
		return error_set(error, ERROR_INVALID, _("%s: the path is not UTF-8"), shown);
	add_text(env, path, shown, text);
	return true;
}

static bool refuse_directory(const char *directory, GError **error)
{
	static const char *const near[] = { ENV_DEFAULTS_NAME, "sbxenv.yml", ".sbxenv.yml" };

	for (size_t i = 0; i < G_N_ELEMENTS(near); i++) {
		g_autofree char *path = g_build_filename(directory, near[i], NULL);
		if (access(path, F_OK) == 0)
			return error_set(error, ERROR_NOT_FOUND,
					 _("there is no %s in %s; to use %s, give its path or "
					   "rename it"),
					 ENV_FILE_NAME, directory, near[i]);
	}
	return error_set(error, ERROR_NOT_FOUND, _("there is no %s in %s"), ENV_FILE_NAME,
			 directory);
}

static bool add_path(Env *env, const char *path, GError **error)
{
	if (!g_file_test(path, G_FILE_TEST_IS_DIR))
		return add_file(env, path, error);
	g_autofree char *inside = g_build_filename(path, ENV_FILE_NAME, NULL);
	return access(inside, F_OK) == 0 ? add_file(env, inside, error)
					 : refuse_directory(path, error);
}

static bool add_usual_files(Env *env, GError **error)
{
	g_autofree char *here = g_get_current_dir();
	g_autofree char *defaults = g_build_filename(g_get_home_dir(), ENV_DEFAULTS_NAME, NULL);

	env->directory = arena_strdup(env->arena, here);
	if (!g_utf8_validate(here, -1, NULL))
		return error_set(error, ERROR_INVALID, _("%s: the path is not UTF-8"), here);
	if (access(defaults, F_OK) == 0) {
		if (!add_file(env, defaults, error))
			return false;
		env->files.items->holds_defaults = true;
	}
	if (access(ENV_FILE_NAME, F_OK) == 0)
		return add_file(env, ENV_FILE_NAME, error);
	return env->files.count > 0 || refuse_directory(here, error);
}

static Env *env_new(Diagnostics *diagnostics)
{
	Arena *arena = arena_new();
	Env *env = arena_make(arena, Env);

	*env = (Env){ arena, diagnostics };
	env->declared.args_by_name = g_hash_table_new(g_str_hash, g_str_equal);
	return env;
}

void env_free(Env *env)
{
	g_hash_table_unref(env->declared.args_by_name);
	arena_free(env->arena);
}

Env *env_read(const char *const *paths, Diagnostics *diagnostics, GError **error)
{
	g_autoptr(Env) env = env_new(diagnostics);

	if (!*paths && !add_usual_files(env, error))
		return NULL;
	for (; *paths; paths++)
		if (!add_path(env, *paths, error))
			return NULL;
	if (!env->directory)
		env->directory = env->files.items->directory;
	return documents_check(env, error) ? g_steal_pointer(&env) : NULL;
}

Env *env_parse(const char *path, const char *text, Diagnostics *diagnostics, GError **error)
{
	g_autoptr(Env) env = env_new(diagnostics);
	g_autofree char *name = g_path_get_basename(path);

	add_text(env, path, name, text);
	env->directory = env->files.items->directory;
	return documents_check(env, error) ? g_steal_pointer(&env) : NULL;
}
