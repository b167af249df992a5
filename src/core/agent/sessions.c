#include "core/agent/sessions.h"

static const char *const *declared_words(const PlanSessions *sessions, AgentAction action)
{
	const char *const *const words[] = { [AGENT_PROMPT] = sessions->prompt,
					     [AGENT_CONTINUE] = sessions->continue_last,
					     [AGENT_RESUME] = sessions->resume,
					     [AGENT_PICK] = sessions->picker,
					     [AGENT_LIST] = sessions->list };
	return words[action];
}

char **agent_session_argv(const Plan *plan, AgentAction action, const char *value, bool terminal,
			  GError **error)
{
	static const char *const fields[] = { [AGENT_PROMPT] = "prompt",
					      [AGENT_CONTINUE] = "continue",
					      [AGENT_RESUME] = "resume",
					      [AGENT_PICK] = "sessionPicker",
					      [AGENT_LIST] = "list" };
	const char *const *words = terminal || action == AGENT_LIST
					   ? declared_words(&plan->terminal_sessions, action)
					   : NULL;
	if (!words)
		words = declared_words(&plan->sessions, action);
	if (!words) {
		error_set(error, ERROR_UNSUPPORTED,
			  _("no kit of this sandbox declares \"%s\" for its agent's sessions"),
			  fields[action]);
		return NULL;
	}

	g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
	if (action != AGENT_LIST && plan->launch)
		g_strv_builder_addv(argv, (const char **)plan->launch);
	for (; *words; words++) {
		g_autoptr(GString) word = g_string_new(*words);
		if (value)
			g_string_replace(word,
					 action == AGENT_PROMPT ? "{{.Prompt}}" : "{{.SessionID}}",
					 value, 0);
		g_strv_builder_add(argv, word->str);
	}
	return g_strv_builder_end(argv);
}
