/* Commands that get the host ready. */
#include "cli/output.h"
#include "cli/progress.h"
#include "core/image/image.h"

static bool run_setup(Call *call, GError **error)
{
	Job *job = progress_job(call);
	g_autofree char *kernel = image_kernel_ensure(job, error);
	g_autofree char *shell = kernel ? image_shell_ensure(job, error) : NULL;
	if (!shell)
		return false;

	if (output_format(call) == OUTPUT_TEXT) {
		output_line(_("The guest kernel and the shell image are ready."));
		return true;
	}
	g_autoptr(json_t) paths =
		json_pack("{soso}", "kernel", json_text(kernel), "shell", json_text(shell));
	output_data(call, paths);
	return true;
}

const Command setup_commands[] = {
	{
		.name = "setup",
		.summary = N_("Fetch the guest kernel and make the shell image"),
		.details =
			N_("Both come from the Debian mirror in apt's sources, and need no root. "
			   "What is already in the cache is kept."),
		.options = { output_options, progress_options },
		.run = run_setup,
	},
	{ 0 },
};
