#include <fcntl.h>
#include <locale.h>
#include <signal.h>
#include <unistd.h>

#include "backend/backend.h"
#include "base/paths.h"
#include "cli/help.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "core/sandbox/settings.h"
#include "tui/tui.h"

enum {
	EXIT_CANCELLED = 128 + SIGINT,
};

static void carry_on(int number)
{
}

static json_t *read_setting(const char *key, GError **error)
{
	return settings_get(key, NULL, error);
}

static void prepare_process(void)
{
	/* Or the first file that we open would become a standard stream that was left closed. */
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0)
			open("/dev/null", O_RDWR);

	/* Writers see EPIPE. A handler, unlike SIG_IGN, is not passed on to our children. */
	signal(SIGPIPE, carry_on);

	backend_use_settings(read_setting);
	setlocale(LC_ALL, "");
	/* Clients of sbx match its words, which are English. */
	if (command_is_sbx())
		setlocale(LC_MESSAGES, "C");
	g_autofree char *catalogs = paths_catalogs();
	bindtextdomain(PACKAGE, catalogs);
	bind_textdomain_codeset(PACKAGE, "UTF-8");
	textdomain(PACKAGE);
}

static bool wants_workbench(const Call *call)
{
	return call->command == command_root() && !call_has(call, "help") && isatty(STDIN_FILENO) &&
	       isatty(STDOUT_FILENO);
}

static bool dispatch(Call *call, GError **error)
{
	if (!call_set_variables(call, error))
		return false;
	if (call_has(call, "version"))
		help_print_version();
	else if (wants_workbench(call))
		return tui_run(NULL, error);
	else if (call_has(call, "help") || !call->command->run)
		help_print(call);
	else
		return output_check(call, error) && call->command->run(call, error);
	return true;
}

static int exit_code(const Call *call, bool succeeded, const GError *error)
{
	if (error_is(error, ERROR_CANCELLED))
		return EXIT_CANCELLED;
	if (call && call->exit_code != 0)
		return call->exit_code;
	if (succeeded)
		return EXIT_SUCCESS;
	return call && call->command->failure_code ? call->command->failure_code : EXIT_FAILURE;
}

int main(int argc, char **argv)
{
	prepare_process();

	g_autoptr(GError) error = NULL;
	g_autoptr(Call) call = call_parse(command_root(), (const char *const *)argv + 1, &error);
	if (call && call_has(call, "debug"))
		progress_start_debugging(call);
	const bool succeeded = call && dispatch(call, &error);

	progress_clear();
	output_flush();
	if (error)
		output_error(error);
	const int code = exit_code(call, succeeded, error);
	progress_debug("exit code %d", code);
	return code;
}
