#include "base/files.h"
#include "core/environment/environment.h"
#include "core/environment/format.h"
#include "tui/app.h"
#include "tui/views/environment.h"
#include "tui/widgets/dialog.h"

typedef struct {
	App *app;
	char text[];
} Saving;

static void report(App *app, const GError *error)
{
	if (error)
		app_fail(app, error);
	else
		app_say(app, ROLE_GOOD, _("Saved as %s. \"kitbox env run\" uses it."),
			ENV_FILE_NAME);
}

static void on_replace_answer(void *data, bool yes)
{
	const Saving *saving = data;
	g_autoptr(GError) error = NULL;

	if (!yes)
		return;
	files_write(ENV_FILE_NAME, saving->text, -1, 0666, &error);
	report(saving->app, error);
}

static void ask_to_replace(App *app, const char *text)
{
	g_autofree char *question = g_strdup_printf(_("%s exists. Replace it?"), ENV_FILE_NAME);
	const size_t size = strlen(text) + 1;
	Saving *saving = g_malloc(sizeof(Saving) + size);

	saving->app = app;
	g_strlcpy(saving->text, text, size);
	dialog_confirm(app, &(Confirmation){ _("Save as an environment file"), question, NULL,
					     on_replace_answer, saving, g_free });
}

void environment_save(App *app, const SandboxRequest *request, KitShelf *shelf)
{
	g_autoptr(GPtrArray) kits = g_ptr_array_new();
	g_autoptr(GError) error = NULL;

	g_ptr_array_add(kits, kit_shelf_get(shelf, request->workload)->kit);
	for (const char *const *mixin = request->kits; *mixin; mixin++)
		g_ptr_array_add(kits, kit_shelf_get(shelf, *mixin)->kit);
	g_autofree char *text = env_format(request, kits, &error);
	if (text)
		files_create(ENV_FILE_NAME, text, &error);
	if (text && error_is(error, ERROR_EXISTS))
		ask_to_replace(app, text);
	else
		report(app, error);
}
