#include "core/policy/questions.h"

#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "core/match/method.h"
#include "core/policy/mode.h"
#include "core/policy/question_file.h"
#include "core/sandbox/sandbox.h"
#include "core/supervisor/client.h"

enum {
	FILE_LIMIT = 16384,
};

void question_free(Question *question)
{
	g_free(question->id);
	g_free(question->sandbox);
	g_free(question->sandbox_id);
	g_free(question->pattern);
	g_free(question->method);
	g_free(question->path);
	g_free(question->program);
	g_free(question);
}

char *question_file_path(const char *sandbox_id, const char *id)
{
	g_autofree char *directory = sandbox_directory(sandbox_id);
	return g_build_filename(directory, "questions", id, NULL);
}

bool question_file_write(const Question *question)
{
	g_autoptr(json_t) json = json_pack(
		"{ss ss so so so ss sI sI}", "sandbox", question->sandbox, "pattern",
		question->pattern, "method", json_text(question->method), "path",
		json_text(question->path), "program", json_text(question->program), "phase",
		policy_phase_names[question->phase], "created_at", (json_int_t)question->created_at,
		"expires_at", (json_int_t)question->expires_at);
	g_autofree char *text = json_format(json, JSON_COMPACT);
	g_autofree char *directory = question_file_path(question->sandbox_id, NULL);
	g_autofree char *path = question_file_path(question->sandbox_id, question->id);
	/* Not made durable, which would stall the loop. A reader skips a file that is not whole. */
	return files_make_directory(directory, NULL) &&
	       g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL);
}

void question_files_clear(const char *sandbox_id)
{
	g_autofree char *directory = question_file_path(sandbox_id, NULL);
	files_remove_tree(directory, NULL);
}

static char *read_text(const json_t *json, const char *key)
{
	const char *text = json_get_string(json, key);
	return text ? text_clean(text) : NULL;
}

static Question *read_question(const char *sandbox_id, const char *id)
{
	g_autofree char *path = question_file_path(sandbox_id, id);
	g_autoptr(json_t) json = json_read(path, FILE_LIMIT);
	if (json_get_integer(json, "expires_at") <= g_get_real_time())
		return NULL;
	const bool install =
		g_strcmp0(json_get_string(json, "phase"), policy_phase_names[POLICY_INSTALL]) == 0;
	const Question question = {
		.id = g_strdup(id),
		.sandbox = read_text(json, "sandbox"),
		.sandbox_id = g_strdup(sandbox_id),
		.pattern = read_text(json, "pattern"),
		.method = read_text(json, "method"),
		.path = read_text(json, "path"),
		.program = read_text(json, "program"),
		.phase = install ? POLICY_INSTALL : POLICY_RUNTIME,
		.created_at = json_get_integer(json, "created_at"),
		.expires_at = json_get_integer(json, "expires_at"),
	};
	return g_memdup2(&question, sizeof question);
}

static void read_questions(GPtrArray *questions, const char *sandbox_id)
{
	g_autofree char *path = question_file_path(sandbox_id, NULL);
	g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);
	for (const char *id = NULL; directory && (id = g_dir_read_name(directory));) {
		Question *question = read_question(sandbox_id, id);
		if (question)
			g_ptr_array_add(questions, question);
	}
}

static int by_age(gconstpointer first, gconstpointer second)
{
	const int64_t a = (*(Question *const *)first)->created_at;
	const int64_t b = (*(Question *const *)second)->created_at;
	return (a > b) - (a < b);
}

GPtrArray *questions_list(const char *sandbox_id, GError **error)
{
	g_auto(GStrv) ids = sandbox_id ? g_strdupv((char *[]){ (char *)sandbox_id, NULL })
				       : policy_mode_list_asking(error);
	if (!ids)
		return NULL;
	GPtrArray *questions = g_ptr_array_new_with_free_func((GDestroyNotify)question_free);
	for (char **id = ids; *id; id++)
		read_questions(questions, *id);
	g_ptr_array_sort(questions, by_age);
	return questions;
}

Question *questions_find(const char *id, GError **error)
{
	g_autoptr(GPtrArray) questions = questions_list(NULL, error);
	if (!questions)
		return NULL;
	for (guint i = questions->len; i-- > 0;)
		if (!*id || !g_str_has_prefix(((Question *)questions->pdata[i])->id, id))
			g_ptr_array_remove_index(questions, i);
	if (questions->len == 1)
		return g_ptr_array_steal_index(questions, 0);
	if (questions->len == 0)
		error_set(error, ERROR_NOT_FOUND,
			  _("no request waits under the id \"%s\"; its time may be up"), id);
	else
		error_set(error, ERROR_INVALID,
			  _("several requests have an id that starts with \"%s\""), id);
	return NULL;
}

bool question_answer(const Question *question, Answer answer, GError **error)
{
	g_autoptr(Sandbox) record = sandbox_load(question->sandbox_id, error);
	if (!record)
		return false;
	if (answer == ANSWER_DISMISS) {
		g_autofree char *path = question_file_path(question->sandbox_id, question->id);
		unlink(path);
		return supervisor_reload(record->directory, error);
	}
	/* Only ANY covers a method that is not a standard one. */
	const bool standard = question->method && method_set_parse(question->method, NULL);
	const RuleDraft draft = {
		.action = answer == ANSWER_ALLOW ? RULE_ALLOW : RULE_DENY,
		.patterns = (const char *const[]){ question->pattern, NULL },
		.methods = standard ? question->method : NULL,
		.path = question->path,
		.approved = true,
	};
	g_autoptr(GPtrArray) rules = rules_add_draft(record, &draft, error);
	return rules != NULL;
}

json_t *question_to_json(const Question *question)
{
	g_autofree char *request = rule_format(question->pattern, question->method, question->path);
	return json_pack("{ss ss so so s[{ss ss} {ss ss} {ss ss}] so so ss ss ss* ss* ss*}", "id",
			 question->id, "sandbox_name", question->sandbox, "title",
			 json_sprintf("Allow %s?", request), "detail",
			 json_sprintf("No rule matches it in the %s phase",
				      policy_phase_names[question->phase]),
			 "options", "id", "allow", "label", "Allow", "id", "deny", "label", "Deny",
			 "id", "dismiss", "label", "Dismiss", "created_at",
			 json_timestamp(question->created_at), "expires_at",
			 json_timestamp(question->expires_at), "host", question->pattern, "phase",
			 policy_phase_names[question->phase], "method", question->method, "path",
			 question->path, "program", question->program);
}
