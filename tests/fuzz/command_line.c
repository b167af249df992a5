/* A command line, one word a line. It is parsed, and never run. */
#include "cli/command.h"
#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *text = fuzz_text(data, size);
	g_auto(GStrv) words = g_strsplit(text, "\n", -1);
	g_autoptr(GError) error = NULL;
	g_autoptr(Call) call = call_parse(command_root(), (const char *const *)words, &error);
	g_assert_true(!call != !error);
	g_assert_true(!call || g_strv_length((char **)call->args) == call->arg_count);
	return 0;
}
