#include "core/supervisor/hook_log.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "core/supervisor/client.h"

/* Each phase has a directory, with this file of JSON lines and one file of output for each hook. */
#define STATES "states"

enum {
	TITLE_LENGTH = 60,
	MAX_STATES_SIZE = 64 * 1024 * 1024,
};

static const char *const state_names[] = {
	[HOOK_PENDING] = "pending", [HOOK_RUNNING] = "running", [HOOK_SUCCEEDED] = "succeeded",
	[HOOK_FAILED] = "failed",   [HOOK_SKIPPED] = "skipped", [HOOK_STOPPED] = "stopped",
};

const char *hook_state_name(HookState state)
{
	return state_names[state];
}

static const char *stage_name(KitPhase phase)
{
	return phase == KIT_PHASE_INSTALL ? "install" : "startup";
}

static char *title_of(const PlanHook *hook)
{
	const bool script =
		g_strv_length((char **)hook->argv) == 3 && g_str_equal(hook->argv[1], "-c");
	g_autofree char *command = g_strjoinv(" ", (char **)hook->argv + (script ? 2 : 0));
	g_autofree char *title =
		g_strstrip(text_clean(hook->description ? hook->description : command));
	if (g_utf8_strlen(title, -1) <= TITLE_LENGTH)
		return g_steal_pointer(&title);
	*g_utf8_offset_to_pointer(title, TITLE_LENGTH - 1) = '\0';
	return g_strconcat(title, "…", NULL);
}

HookRecord *hook_record_new(const PlanHook *hook, KitPhase phase, unsigned position)
{
	g_autofree char *origin = origin_format(&hook->origin);
	const HookRecord record = { phase,
				    position,
				    text_clean(hook->origin.kit),
				    hook->index,
				    text_clean(origin),
				    title_of(hook),
				    hook->background,
				    .exit_code = -1 };
	return g_memdup2(&record, sizeof record);
}

void hook_record_free(HookRecord *record)
{
	g_free(record->kit);
	g_free(record->origin);
	g_free(record->title);
	g_free(record);
}

char *hook_record_describe(const HookRecord *record)
{
	return g_strdup_printf(record->phase == KIT_PHASE_INSTALL
				       ? _("install hook %u of kit \"%s\" (%s)")
				       : _("startup hook %u of kit \"%s\" (%s)"),
			       record->index, record->kit, record->title);
}

json_t *hook_record_to_json(const HookRecord *record)
{
	return json_pack("{ss si ss si ss ss sb ss sI sI so}", "phase", stage_name(record->phase),
			 "position", (int)record->position, "kit", record->kit, "index",
			 (int)record->index, "origin", record->origin, "title", record->title,
			 "background", record->background, "state", state_names[record->state],
			 "started_us", (json_int_t)record->started_at, "duration_us",
			 (json_int_t)record->duration, "exit_code",
			 record->exit_code < 0 ? json_null() : json_integer(record->exit_code));
}

static char *read_text(const json_t *json, const char *key)
{
	const char *text = json_get_string(json, key);
	return text_clean(text ? text : "");
}

static HookRecord *record_from_json(const json_t *json, KitPhase phase, bool running)
{
	const json_t *code = json_object_get(json, "exit_code");
	HookRecord record = { .phase = phase,
			      .position = (unsigned)json_get_integer(json, "position"),
			      .kit = read_text(json, "kit"),
			      .index = (unsigned)json_get_integer(json, "index"),
			      .origin = read_text(json, "origin"),
			      .title = read_text(json, "title"),
			      .background = json_get_boolean(json, "background"),
			      .started_at = json_get_integer(json, "started_us"),
			      .duration = json_get_integer(json, "duration_us"),
			      .exit_code =
				      json_is_integer(code) ? (int)json_integer_value(code) : -1 };
	for (size_t i = 0; i < G_N_ELEMENTS(state_names); i++)
		if (g_strcmp0(json_get_string(json, "state"), state_names[i]) == 0)
			record.state = (HookState)i;
	if (!running && record.state <= HOOK_RUNNING)
		record.state = HOOK_STOPPED;
	return g_memdup2(&record, sizeof record);
}

static char *path_in(const char *directory, KitPhase phase, const char *name)
{
	return g_build_filename(directory, HOOK_LOG_DIRECTORY, stage_name(phase), name, NULL);
}

static char *output_path(const char *directory, const HookRecord *record)
{
	g_autofree char *name = g_strdup_printf("%u.log", record->position);
	return path_in(directory, record->phase, name);
}

/* Every hook is first noted in order, and its latest line counts. */
static void read_phase(GPtrArray *records, const char *directory, KitPhase phase, bool running)
{
	g_autofree char *path = path_in(directory, phase, STATES);
	g_autofree char *text = files_read(path, MAX_STATES_SIZE, NULL, NULL);
	g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", -1);
	const unsigned first = records->len;

	for (char **line = lines; *line; line++) {
		g_autoptr(json_t) json = json_parse(*line, NULL);
		if (!json)
			continue;
		HookRecord *record = record_from_json(json, phase, running);
		if (record->position >= records->len - first) {
			g_ptr_array_add(records, record);
			continue;
		}
		hook_record_free(records->pdata[first + record->position]);
		records->pdata[first + record->position] = record;
	}
}

GPtrArray *hook_log_read(const char *directory)
{
	GPtrArray *records = g_ptr_array_new_with_free_func((GDestroyNotify)hook_record_free);
	const bool running = supervisor_is_running(directory);
	read_phase(records, directory, KIT_PHASE_INSTALL, running);
	read_phase(records, directory, KIT_PHASE_RUNTIME, running);
	return records;
}

char *hook_log_output(const char *directory, const HookRecord *record)
{
	g_autofree char *path = output_path(directory, record);
	size_t size = 0;
	g_autofree char *bytes = files_read(path, (size_t)4 * HOOK_LOG_MAX_OUTPUT, &size, NULL);
	g_autofree char *text = g_utf8_make_valid(bytes ? bytes : "", (gssize)size);
	return text_clean_lines(text);
}

void hook_log_clear(const char *directory, KitPhase phase)
{
	g_autofree char *path = path_in(directory, phase, NULL);
	files_remove_tree(path, NULL);
}

void hook_log_note(const char *directory, const HookRecord *record)
{
	g_autofree char *parent = path_in(directory, record->phase, NULL);
	g_autofree char *path = path_in(directory, record->phase, STATES);
	g_autoptr(json_t) json = hook_record_to_json(record);
	g_autofree char *text = json_format(json, JSON_COMPACT);
	g_autofree char *line = g_strconcat(text, "\n", NULL);

	files_make_directory(parent, NULL);
	auto_fd int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
	fd_write_all(fd, line, strlen(line));
}

unsigned hook_log_resume_install(const char *directory)
{
	g_autoptr(GPtrArray) records =
		g_ptr_array_new_with_free_func((GDestroyNotify)hook_record_free);
	read_phase(records, directory, KIT_PHASE_INSTALL, true);
	for (unsigned i = 0; i < records->len; i++) {
		HookRecord *record = records->pdata[i];
		if (record->state > HOOK_RUNNING)
			continue;
		record->state = HOOK_STOPPED;
		hook_log_note(directory, record);
	}
	return records->len;
}

void hook_log_add_output(const char *directory, const HookRecord *record, const char *bytes,
			 size_t size)
{
	const size_t half = HOOK_LOG_MAX_OUTPUT / 2;
	g_autofree char *path = output_path(directory, record);
	auto_fd int fd = open(path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
	fd_write_all(fd, bytes, size);

	const off_t end = lseek(fd, 0, SEEK_END);
	if (end <= HOOK_LOG_MAX_OUTPUT)
		return;
	g_autofree char *newer = g_malloc(half);
	if (pread(fd, newer, half, end - (off_t)half) == (ssize_t)half && ftruncate(fd, 0) == 0)
		fd_write_all(fd, newer, half);
}
