#include "core/supervisor/copy.h"

#include <string.h>

#include "cli/progress.h"
#include "core/sandbox/lifecycle.h"

static const Option copy_options[] = {
	{ "follow-link", 'L', NULL, N_("If SOURCE is a link, copy what it leads to") },
	{ 0 },
};

/* The path of SANDBOX:PATH, or NULL for a path on the host, which "./" makes of any name. */
static const char *guest_path(const char *word)
{
	const char *end = word + strcspn(word, ":/");
	return *end == ':' && end > word ? end + 1 : NULL;
}

static bool run_cp(Call *call, GError **error)
{
	const char *source = guest_path(call->args[0]);
	const char *destination = guest_path(call->args[1]);
	if (!source == !destination)
		return error_set(error, ERROR_INVALID,
				 _("exactly one of the two must be SANDBOX:PATH"));
	const CopySpec spec = { source ? source : call->args[0],
				destination ? destination : call->args[1], .to_guest = destination,
				.follow = call_has(call, "follow-link") };
	if (!*spec.source || !*spec.destination)
		return error_set(error, ERROR_INVALID, _("a path is empty"));

	const char *word = call->args[spec.to_guest];
	g_autofree char *name = g_strndup(word, strcspn(word, ":"));
	g_autoptr(Sandbox) sandbox = sandbox_find(name, error);
	const bool started = sandbox && sandbox_start(sandbox, progress_job(call), error);
	progress_clear();
	return started && copy_run(sandbox, &spec, error);
}

const Command copy_commands[] = {
	{
		.name = "cp",
		.operands = "SOURCE DESTINATION",
		.summary = N_("Copy files into or out of a sandbox"),
		.details =
			N_("One of the two is SANDBOX:PATH. The source goes inside a destination "
			   "that is a directory, and DIRECTORY/. copies what is in it."),
		.min_args = 2,
		.max_args = 2,
		.options = { copy_options },
		.run = run_cp,
	},
	{ 0 },
};
