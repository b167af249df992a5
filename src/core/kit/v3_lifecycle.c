/* com.docker.sandbox/lifecycle@1 */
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
	{ "path", FIELD_STRING, offsetof(File, file.path), .required = true,
	  .check = check_file_path },
	{ "content", FIELD_STRING, offsetof(File, file.content) },
	{ "mode", FIELD_STRING, offsetof(File, mode), .check = check_mode },
	{ "overwrite", FIELD_BOOL, offsetof(File, file.overwrite) },
	{ "description", FIELD_STRING, offsetof(File, file.description) },
	{ 0 },
};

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
	if (file->path)
		builder_add_text_file(builder, place, file, decoded.mode);
}

void v3_declare_lifecycle(Builder *builder, const Place *config)
{
	Lifecycle lifecycle = { 0 };
	const bool decoded = decode_fields(builder->decoder, config, lifecycle_fields, &lifecycle);
	const size_t install = place_count(&lifecycle.install);
	const size_t startup = place_count(&lifecycle.startup);
	const size_t files = place_count(&lifecycle.files);

	if (decoded && install + startup + files == 0 &&
	    !(lifecycle.interactive && *lifecycle.interactive))
		decoder_error(builder->decoder, config,
			      _("a lifecycle needs \"install\", \"startup\", \"files\" or "
				"\"interactive\""));
	PLACE_EACH(item, &lifecycle.install)
		declare_hook(builder, &item, false);
	PLACE_EACH(item, &lifecycle.startup)
		declare_hook(builder, &item, true);
	PLACE_EACH(item, &lifecycle.files)
		declare_file(builder, &item);
	if (lifecycle.interactive) {
		const Place place = place_get(config, "interactive");
		builder_set_interactive(builder, &place, lifecycle.interactive);
	}
}
