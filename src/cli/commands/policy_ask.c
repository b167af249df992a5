/* kitbox policy ask, and policy approval */
#include "cli/output.h"
#include "core/policy/mode.h"
#include "core/policy/policy.h"
#include "core/policy/questions.h"
#include "core/sandbox/sandbox.h"

static const Option sandbox_options[] = {
	{ "sandbox", 0, "NAME", N_("The sandbox") },
	{ 0 },
};

static const Option respond_options[] = {
	{ "option", 0, "allow|deny|dismiss", N_("The answer") },
	{ 0 },
};

static bool set_asking(const Sandbox *record, PolicyMode mode, GError **error)
{
	g_autoptr(Policy) policy = mode.ask ? policy_load(NULL, NULL) : NULL;
	if (policy && policy_is_governed(policy))
		return error_set(
			error, ERROR_UNSUPPORTED,
			_("only your organisation's allows count, so there is nothing to ask"));
	return policy_mode_set(record, mode, error);
}

static bool run_ask(Call *call, GError **error)
{
	const char *state = call->args[0];
	const char *name = call->arg_count == 2 ? call->args[1] : call_value(call, "sandbox");
	if (state && !g_str_equal(state, "on") && !g_str_equal(state, "off"))
		return error_set(error, ERROR_INVALID, _("say on or off, not \"%s\""), state);
	if (!name || (call->arg_count == 2 && call_has(call, "sandbox")))
		return error_set(error, ERROR_INVALID, _("name one sandbox, with --sandbox NAME"));

	g_autoptr(Sandbox) record = sandbox_find(name, error);
	PolicyMode mode;
	if (!record || !policy_mode_get(record, &mode, error))
		return false;
	mode.ask = state ? g_str_equal(state, "on") : mode.ask;
	if (state && !set_asking(record, mode, error))
		return false;
	output_line(mode.ask ? _("Ask mode is on for %s") : _("Ask mode is off for %s"),
		    record->name);
	if (mode.ask)
		output_note(_("Requests that wait are in the workbench, and in: kitbox policy "
			      "approval ls"));
	return true;
}

static void print_questions(const GPtrArray *questions)
{
	g_autoptr(Table) table = table_new(table_columns(5, 7));
	table_add(table, _("APPROVAL"), _("SANDBOX"), _("TITLE"), _("DETAIL"), _("OPTIONS"),
		  _("PROGRAM"), _("TIME LEFT"));
	for (guint i = 0; i < questions->len; i++) {
		const Question *question = questions->pdata[i];
		g_autoptr(json_t) entry = question_to_json(question);
		g_autofree char *left = g_strdup_printf(
			_("%d s"),
			(int)((question->expires_at - g_get_real_time()) / G_USEC_PER_SEC));
		table_add(table, question->id, question->sandbox, json_get_string(entry, "title"),
			  json_get_string(entry, "detail"), "allow,deny,dismiss",
			  question->program ? question->program : "-", left);
	}
	table_print(table, 0);
}

static bool run_list(Call *call, GError **error)
{
	const char *name = call->args[0] ? call->args[0] : call_value(call, "sandbox");
	g_autoptr(Sandbox) record = NULL;
	if (name && !(record = sandbox_find(name, error)))
		return false;
	g_autoptr(GPtrArray) questions = questions_list(record ? record->id : NULL, error);
	if (!questions)
		return false;

	if (output_format(call) == OUTPUT_DATA) {
		g_autoptr(json_t) entries = json_array();
		for (guint i = 0; i < questions->len; i++)
			json_array_append_new(entries, question_to_json(questions->pdata[i]));
		output_data(call, entries);
	} else if (output_format(call) == OUTPUT_QUIET) {
		for (guint i = 0; i < questions->len; i++)
			output_line("%s", ((const Question *)questions->pdata[i])->id);
	} else if (questions->len > 0) {
		print_questions(questions);
	} else {
		output_line("%s", _("No request is waiting."));
		output_note(
			_("Requests wait only in ask mode: kitbox policy ask on --sandbox NAME"));
	}
	return true;
}

static bool run_inspect(Call *call, GError **error)
{
	g_autoptr(Question) question = questions_find(call->args[0], error);
	if (!question)
		return false;
	if (output_format(call) == OUTPUT_DATA) {
		g_autoptr(json_t) entry = question_to_json(question);
		output_data(call, entry);
	} else {
		print_questions(&(const GPtrArray){ (void *[]){ question }, 1 });
	}
	return true;
}

static bool run_respond(Call *call, GError **error)
{
	static const char *const names[] = {
		[ANSWER_ALLOW] = "allow", [ANSWER_DENY] = "deny", [ANSWER_DISMISS] = "dismiss"
	};
	size_t answer = 0;
	while (answer < G_N_ELEMENTS(names) && g_strcmp0(names[answer], call_value(call, "option")))
		answer++;
	if (answer == G_N_ELEMENTS(names))
		return error_set(error, ERROR_INVALID,
				 _("answer with --option allow, deny or dismiss"));

	g_autoptr(Question) question = questions_find(call->args[0], error);
	if (!question || !question_answer(question, (Answer)answer, error))
		return false;
	g_autofree char *request = rule_format(question->pattern, question->method, question->path);
	output_line(answer == ANSWER_ALLOW ? _("Allowed %s for %s") : _("Refused %s for %s"),
		    request, question->sandbox);
	return true;
}

static const Command approval_commands[] = {
	{
		.name = "ls",
		.alias = "list",
		.operands = "[SANDBOX]",
		.summary = N_("List the requests that wait for an answer"),
		.max_args = 1,
		.options = { sandbox_options, output_options, output_quiet_options },
		.run = run_list,
	},
	{
		.name = "inspect",
		.operands = "ID",
		.summary = N_("Show one waiting request"),
		.min_args = 1,
		.max_args = 1,
		.options = { output_options },
		.run = run_inspect,
	},
	{
		.name = "respond",
		.operands = "ID",
		.summary = N_("Answer a waiting request"),
		.details = N_("allow and deny add that sandbox's rule for exactly what was asked. "
			      "dismiss refuses the request and adds nothing."),
		.min_args = 1,
		.max_args = 1,
		.options = { respond_options },
		.run = run_respond,
	},
	{ 0 },
};

const Command policy_ask_commands[] = {
	{
		.name = "ask",
		.operands = "[on|off [SANDBOX]]",
		.summary = N_("Hold a sandbox's unmatched requests for your answer"),
		.details =
			N_("A request that no rule matches waits up to 30 seconds, and then goes "
			   "on or is refused. Other traffic is not delayed."),
		.max_args = 2,
		.options = { sandbox_options },
		.run = run_ask,
	},
	{
		.name = "approval",
		.summary = N_("See and answer the requests that ask mode holds"),
		.subcommands = approval_commands,
	},
	{ 0 },
};
