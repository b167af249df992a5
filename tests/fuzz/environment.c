/* Any bytes as an environment file. It loads or says why not, and no line of it hides a character.
 */
#include "fuzz/fuzz.h"

#include "core/environment/state.h"

static void check_manifest(const Env *env)
{
	g_autoptr(Arena) arena = arena_new();
	const Manifest *manifest = manifest_new(arena, env, (Sharing){ env->clone, true });
	g_autoptr(json_t) state = state_new(manifest, (const char *const[]){ NULL });

	g_assert_cmpuint(state_lines(arena, state).count, ==, manifest->lines.count);
	g_assert_true(!manifest->commands == (env->commands.count == 0));
	LIST_EACH(line, manifest->lines)
		for (const char *at = line->text; *at; at = g_utf8_next_char(at))
			g_assert_true(*at == '\t' || g_unichar_isprint(g_utf8_get_char(at)));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *text = size > 0 ? g_strndup((const char *)data, size) : g_strdup("");
	g_autoptr(Diagnostics) diagnostics = diagnostics_new();
	g_autoptr(GError) error = NULL;
	g_autoptr(Env) env = env_parse("/nowhere/sbxenv.yaml", text, diagnostics, &error);
	const bool loaded = env && env_resolve(env, &(EnvChoices){ 0 }, &error);

	g_assert_true(loaded == !error);
	if (loaded)
		check_manifest(env);
	return 0;
}
