#include "tui/views/sandbox_values.h"

#include "core/kit/plan.h"
#include "tui/task.h"

struct SandboxValues {
	View *view;
	GHashTable *texts;  /* by sandbox id */
	GHashTable *asked;  /* the ids whose text is current, or on its way */
	GHashTable *wanted; /* like @texts, for the next reading to fill */
	bool busy;
};

typedef struct {
	SandboxValues *values;
	GHashTable *texts;
} Reading;

static GHashTable *texts_new(void)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

SandboxValues *sandbox_values_new(View *view)
{
	const SandboxValues values = { view, texts_new(),
				       g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
				       texts_new() };
	return g_memdup2(&values, sizeof values);
}

void sandbox_values_free(SandboxValues *values)
{
	g_hash_table_unref(values->texts);
	g_hash_table_unref(values->asked);
	g_hash_table_unref(values->wanted);
	g_free(values);
}

const char *sandbox_values_get(SandboxValues *values, const Sandbox *sandbox)
{
	const char *text = g_hash_table_lookup(values->texts, sandbox->id);

	if (g_hash_table_add(values->asked, g_strdup(sandbox->id)))
		g_hash_table_insert(values->wanted, g_strdup(sandbox->id), NULL);
	return text ? text : "";
}

void sandbox_values_outdate(SandboxValues *values, const char *sandbox_id)
{
	if (sandbox_id)
		g_hash_table_remove(values->asked, sandbox_id);
	else
		g_hash_table_remove_all(values->asked);
}

/* What the user gave comes before the defaults, which are the first to be cut off. */
static char *describe_values(const char *id)
{
	g_autoptr(Sandbox) sandbox = sandbox_load(id, NULL);
	g_autoptr(Plan) plan = sandbox ? sandbox_load_plan(sandbox, NULL) : NULL;
	GString *text = g_string_new(NULL);

	for (int defaults = 0; plan && defaults < 2; defaults++)
		LIST_EACH(arg, plan->args)
			if (arg->value && arg->given != defaults)
				g_string_append_printf(text, "%s=%s ", arg->name, arg->value);
	return g_strchomp(g_string_free(text, FALSE));
}

static bool read_values(void *data, Job *job, GError **error)
{
	GHashTableIter each;

	g_hash_table_iter_init(&each, ((Reading *)data)->texts);
	for (void *id; g_hash_table_iter_next(&each, &id, NULL);)
		g_hash_table_iter_replace(&each, describe_values(id));
	return true;
}

static gboolean move_text(void *id, void *text, void *texts)
{
	g_hash_table_replace(texts, id, text);
	return true;
}

static void on_read(void *view, void *data)
{
	const Reading *reading = data;

	g_hash_table_foreach_steal(reading->texts, move_text, reading->values->texts);
	reading->values->busy = false;
}

static void free_reading(void *data)
{
	g_hash_table_unref(((Reading *)data)->texts);
	g_free(data);
}

void sandbox_values_fetch(SandboxValues *values)
{
	static const TaskOps ops = { read_values, .done = on_read, .free = free_reading };
	const Reading reading = { values, values->wanted };

	if (values->busy || g_hash_table_size(values->wanted) == 0)
		return;
	values->busy = true;
	values->wanted = texts_new();
	task_start_quietly(values->view, &ops, g_memdup2(&reading, sizeof reading));
}
