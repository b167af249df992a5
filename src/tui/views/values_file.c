#include "tui/views/values_file.h"

#include "base/files.h"
#include "tui/app.h"
#include "tui/task.h"
#include "tui/views/format.h"
#include "tui/widgets/dialog.h"
#include "tui/widgets/menu.h"

#define SUFFIX ".args"

typedef struct {
	View *view;
	void (*loaded)(void *view, KitValues *values);
	char *path;
	char *text;
	KitValues *values;
} Transfer;

static void clear_transfer(void *data)
{
	Transfer *transfer = data;
	g_free(transfer->path);
	g_free(transfer->text);
	kit_values_free(transfer->values);
}

static void release(void *data)
{
	g_rc_box_release_full(data, clear_transfer);
}

static void ask_for_path(Transfer *transfer, const char *title,
			 void (*chosen)(void *data, const char *path))
{
	g_autoptr(GDir) directory = g_dir_open(".", 0, NULL);
	Menu *menu = menu_open(
		transfer->view->app,
		&(MenuSpec){ title, _("type a path, such as staging.args"), .chosen = chosen,
			     .data = g_rc_box_dup(sizeof *transfer, transfer), .free = release });

	for (const char *name; directory && (name = g_dir_read_name(directory));)
		if (g_str_has_suffix(name, SUFFIX))
			menu_add(menu, name, NULL);
}

static bool read_file(void *data, Job *job, GError **error)
{
	Transfer *transfer = data;
	transfer->values =
		kit_values_load((const char *const[]){ transfer->path, NULL }, NULL, error);
	return transfer->values != NULL;
}

static void on_read(void *view, void *data)
{
	Transfer *transfer = data;

	app_say(transfer->view->app, ROLE_GOOD, _("Loaded the values of %s."), transfer->path);
	transfer->loaded(view, g_steal_pointer(&transfer->values));
}

static void on_source(void *data, const char *path)
{
	static const TaskOps ops = { read_file, .done = on_read, .free = release };
	Transfer *transfer = data;

	transfer->path = format_expand_home(path);
	task_start(transfer->view, &ops, g_rc_box_acquire(transfer), _("Loading %s"), path);
}

void values_file_load(View *view, void (*loaded)(void *view, KitValues *values))
{
	ask_for_path(&(Transfer){ view, loaded }, _("Load values from"), on_source);
}

static void report_saving(const Transfer *transfer, const GError *error)
{
	if (error)
		app_fail(transfer->view->app, error);
	else
		app_say(transfer->view->app, ROLE_GOOD, _("Saved. Use it with --kit-args-file %s"),
			transfer->path);
}

static void on_replace_answer(void *data, bool yes)
{
	const Transfer *transfer = data;
	g_autoptr(GError) error = NULL;

	if (!yes)
		return;
	files_write(transfer->path, transfer->text, -1, 0666, &error);
	report_saving(transfer, error);
}

static void on_target(void *data, const char *path)
{
	Transfer *transfer = data;
	g_autoptr(GError) error = NULL;
	g_autofree char *text = g_strdup_printf(_("%s exists. Replace it?"), path);

	transfer->path = format_expand_home(path);
	files_create(transfer->path, transfer->text, &error);
	if (error_is(error, ERROR_EXISTS))
		dialog_confirm(transfer->view->app,
			       &(Confirmation){ _("Save values"), text, NULL, on_replace_answer,
						g_rc_box_acquire(transfer), release });
	else
		report_saving(transfer, error);
}

void values_file_save(View *view, const KitValues *values)
{
	g_autoptr(GError) error = NULL;
	char *text = kit_values_format(values, &error);

	if (text)
		ask_for_path(&(Transfer){ view, .text = text }, _("Save values to"), on_target);
	else
		app_fail(view->app, error);
}
