#include "core/agent/acp.h"

#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/files.h"
#include "core/supervisor/session.h"

enum {
	MAX_LINE = 64 * 1024 * 1024,
	METHOD_NOT_FOUND = -32601,
};

/* There is one, and it is never freed: a thread may wait on stdin until the process ends. */
static struct {
	int adapter;
	GMutex writing; /* to the adapter, which both threads do */
} bridge;

static void send_message(int fd, const json_t *message)
{
	g_autofree char *text = json_format(message, JSON_COMPACT);
	g_autofree char *line = g_strconcat(text, "\n", NULL);
	g_autoptr(GMutexLocker) turn =
		fd == bridge.adapter ? g_mutex_locker_new(&bridge.writing) : NULL;
	fd_write_all(fd, line, strlen(line));
}

/* Only what was parsed, and written anew, goes on, so that the reader cannot see it otherwise. */
static void each_message(int fd, void (*handle)(json_t *message))
{
	FILE *input = fdopen(dup(fd), "r");
	g_autoptr(GString) line = g_string_new(NULL);

	for (int c; input && (c = getc_unlocked(input)) != EOF && line->len < MAX_LINE;) {
		if (c != '\n') {
			g_string_append_c(line, (char)c);
			continue;
		}
		g_autoptr(json_t) message = json_loadb(
			line->str, line->len, JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, NULL);
		if (json_is_object(message))
			handle(message);
		g_string_truncate(line, 0);
	}
	if (input)
		fclose(input);
}

static void from_editor(json_t *message)
{
	json_t *offers = json_object_get(json_object_get(message, "params"), "clientCapabilities");
	json_object_del(offers, "fs");
	json_object_del(offers, "terminal");
	send_message(bridge.adapter, message);
}

static void from_adapter(json_t *message)
{
	const char *key = NULL;
	json_t *value = NULL;
	bool refused = false;

	/* Some JSON readers take a key in any case. */
	json_object_foreach(message, key, value) {
		const char *method =
			g_ascii_strcasecmp(key, "method") == 0 ? json_string_value(value) : "";
		refused |= !method || g_ascii_strncasecmp(method, "fs/", strlen("fs/")) == 0 ||
			   g_ascii_strncasecmp(method, "terminal/", strlen("terminal/")) == 0;
	}
	if (!refused) {
		send_message(STDOUT_FILENO, message);
	} else if (json_object_get(message, "id")) {
		g_autoptr(json_t) refusal = json_pack(
			"{ss sO s{si ss}}", "jsonrpc", "2.0", "id", json_object_get(message, "id"),
			"error", "code", METHOD_NOT_FOUND, "message",
			"the host's files and terminals are outside the sandbox");
		send_message(bridge.adapter, refusal);
	}
}

static void *carry_requests(void *data)
{
	each_message(STDIN_FILENO, from_editor);
	shutdown(bridge.adapter, SHUT_WR);
	return NULL;
}

static void *carry_answers(void *data)
{
	each_message(bridge.adapter, from_adapter);
	shutdown(bridge.adapter, SHUT_RDWR);
	return NULL;
}

static const PlanAcp *choose(const Plan *plan, const char *agent, GError **error)
{
	LIST_EACH(adapter, plan->acp)
		if (agent ? g_str_equal(adapter->agent, agent) : plan->acp.count == 1)
			return adapter;
	if (agent || plan->acp.count == 0)
		error_set(error, ERROR_NOT_FOUND,
			  _("no kit of this sandbox declares such an ACP adapter"));
	else
		error_set(error, ERROR_INVALID,
			  _("this sandbox has several ACP adapters; name the agent"));
	return NULL;
}

bool acp_run(const Sandbox *sandbox, const char *agent, int *exit_code, GError **error)
{
	g_autoptr(Plan) plan = sandbox_load_plan(sandbox, error);
	const PlanAcp *adapter = plan ? choose(plan, agent, error) : NULL;
	int ends[2];
	if (!adapter)
		return false;
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return error_set_errno(error, "socketpair");

	bridge.adapter = ends[0];
	g_thread_unref(g_thread_new("acp-requests", carry_requests, NULL));
	GThread *answers = g_thread_new("acp-answers", carry_answers, NULL);
	const SessionSpec spec = { .argv = adapter->argv,
				   .env = adapter->env,
				   .input = true,
				   .streams = (const int[]){ ends[1], ends[1], STDERR_FILENO } };
	const bool ran = session_run(sandbox->directory, &spec, exit_code, error);
	close(ends[1]);
	g_thread_join(answers);
	return ran;
}
