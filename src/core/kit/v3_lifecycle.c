/* com.docker.sandbox/lifecycle@1 */
#include <stdlib.h>
#include <string.h>

#include "core/kit/v3.h"

typedef struct {
	Place install, startup, files;
	const char *const *interactive;
} Lifecycle;

typedef struct {
	PlanHook hook;
	Place command;
} Hook;

typedef struct {
	PlanFile file;
	const char *mode;
} File;

static const char *check_path(const char *text)
{
	if (*text != '/')
		return N_("a path must be absolute, as in /home/agent/file");
	const char *name = strrchr(text, '/') + 1;
	if (!*name || g_str_equal(name, ".") || g_str_equal(name, ".."))
		return N_("a path must end in a file's name");
	return NULL;
}

static const char *check_mode(const char *text)
{
	const size_t digits = strspn(text, "01234567");

	if (!*text || (!text[digits] && (digits == 3 || digits == 4)))
		return NULL;
	return N_("a mode is three or four octal digits, as in \"0644\"");
}

static const Field lifecycle_fields[] = {
	{ "install", FIELD_LIST, offsetof(Lifecycle, install) },
	{ "startup", FIELD_LIST, offsetof(Lifecycle, startup) },
	{ "files", FIELD_LIST, offsetof(Lifecycle, files) },
	{ "interactive", FIELD_STRING_LIST, offsetof(Lifecycle, interactive) },
	{ 0 },
};

/* An install hook has all of these but the first. */
static const Field startup_fields[] = {
	{ "background", FIELD_BOOL, offsetof(Hook, hook.background) },
	{ "command", FIELD_ANY, offsetof(Hook, command), .required = true },
	{ "user", FIELD_STRING, offsetof(Hook, hook.user) },
	{ "env", FIELD_STRING_LIST, offsetof(Hook, hook.env), .check = check_identifier },
	{ "description", FIELD_STRING, offsetof(Hook, hook.description) },
	{ 0 },
};

static const Field file_fields[] = {
	{ "path", FIELD_STRING, offsetof(File, file.path), .required = true, .check = check_path },
	{ "content", FIELD_STRING, offsetof(File, file.content) },
	{ "mode", FIELD_STRING, offsetof(File, mode), .check = check_mode },
	{ "overwrite", FIELD_BOOL, offsetof(File, file.overwrite) },
	{ "description", FIELD_STRING, offsetof(File, file.description) },
	{ 0 },
};

/* A list is an argv, and a string is a script for sh. NULL on an error. */
static const char *const *decode_command(const Decoder *decoder, const Place *place)
{
	const char *const *argv = NULL;
	const char *script = NULL;

	if (!place->node || place->node->kind == YAML_NULL)
		return NULL;
	if (place->node->kind != YAML_LIST) {
		if (!decode_value(decoder, place, &(Field){ .type = FIELD_STRING }, &script))
			return NULL;
		return arena_strdupv(decoder->arena,
				     (const char *const[]){ "sh", "-c", script, NULL });
	}
	if (place_count(place) == 0)
		decoder_error(decoder, place, _("a command cannot be empty"));
	else
		decode_value(decoder, place, &(Field){ .type = FIELD_STRING_LIST }, &argv);
	return argv;
}

static void declare_hook(Builder *builder, const Place *place, bool startup)
{
	Hook decoded = { .hook.filter_env = true };
	PlanHook *hook = &decoded.hook;

	decode_fields(builder->decoder, place, startup ? startup_fields : startup_fields + 1,
		      &decoded);
	hook->argv = decode_command(builder->decoder, &decoded.command);
	if (!hook->argv)
		return;
	if (!hook->user || !*hook->user)
		hook->user = startup ? "agent" : "root";
	hook->blocks_agent = startup && !hook->background;
	builder_add_hook(builder, place,
			 startup ? &builder->plan->startup : &builder->plan->install, hook);
}

static void declare_file(Builder *builder, const Place *place)
{
	File decoded = {
		.file = { .content = "",
			  .stage = PLAN_FILE_AFTER_INSTALL,
			  .overwrite = true,
			  .every_start = true },
	};
	PlanFile *file = &decoded.file;

	decode_fields(builder->decoder, place, file_fields, &decoded);
	if (!file->path)
		return;

	/* GLib would keep two leading slashes. A symbolic path need not be absolute yet. */
	g_autofree char *clean =
		*file->path == '/'
			? g_canonicalize_filename(file->path + strspn(file->path, "/"), "/")
			: g_strdup(file->path);
	const bool has_mode = decoded.mode && *decoded.mode && !check_mode(decoded.mode);
	file->path = clean;
	file->size = strlen(file->content);
	file->mode = has_mode ? (unsigned)strtoul(decoded.mode, NULL, 8) : 0644;
	builder_add_file(builder, place, file);
}

void v3_declare_lifecycle(Builder *builder, const Place *config)
{
	Lifecycle lifecycle = { 0 };
	const bool decoded = !config->node ||
			     decode_fields(builder->decoder, config, lifecycle_fields, &lifecycle);
	const size_t install = place_count(&lifecycle.install);
	const size_t startup = place_count(&lifecycle.startup);
	const size_t files = place_count(&lifecycle.files);

	if (decoded && install + startup + files == 0 &&
	    !(lifecycle.interactive && *lifecycle.interactive))
		decoder_error(builder->decoder, config,
			      _("a lifecycle needs \"install\", \"startup\", \"files\" or "
				"\"interactive\""));
	for (size_t i = 0; i < install; i++) {
		const Place item = place_at(&lifecycle.install, i);
		declare_hook(builder, &item, false);
	}
	for (size_t i = 0; i < startup; i++) {
		const Place item = place_at(&lifecycle.startup, i);
		declare_hook(builder, &item, true);
	}
	for (size_t i = 0; i < files; i++) {
		const Place item = place_at(&lifecycle.files, i);
		declare_file(builder, &item);
	}
	if (lifecycle.interactive) {
		const Place place = place_get(config, "interactive");
		builder_set_interactive(builder, &place, lifecycle.interactive);
	}
}
