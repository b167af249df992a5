/* The short texts that users type: ports, sizes, filters, destinations, proxies and settings. */
#include "base/query.h"
#include "base/text.h"
#include "core/gateway/detour.h"
#include "core/policy/check.h"
#include "core/sandbox/ports.h"
#include "core/sandbox/settings.h"
#include "fuzz/fuzz.h"

static void check_cleaned(const char *text)
{
	g_autofree char *clean = text_clean(text);
	g_assert_true(g_utf8_validate(clean, -1, NULL));
	for (const char *at = clean; *at; at = g_utf8_next_char(at))
		g_assert_false(g_unichar_iscntrl(g_utf8_get_char(at)));

	g_autofree char *word = text_shell_word(text);
	g_autofree char *unquoted = g_shell_unquote(word, NULL);
	g_assert_cmpstr(unquoted, ==, text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *text = fuzz_text(data, size);
	check_cleaned(text);

	Port port;
	if (port_parse(text, &port, NULL))
		g_assert_true(port.sandbox_port >= 1 && port.sandbox_port <= UINT16_MAX &&
			      port.host_port <= UINT16_MAX);
	text_parse_size(text, &(uint64_t){ 0 }, NULL);
	detour_check(text, NULL);
	g_auto(PolicyCheck) check = { 0 };
	policy_check_parse(&check, text, NULL);
	g_autoptr(Query) query = query_new(text, (const char *const[]){ "host", "path", NULL });
	query_is_met(query, query_find(query, 0, text) | query_find(query, 1, "/"));
	for (const Setting *setting = settings_table; setting->key; setting++)
		json_decref(settings_parse(setting, text, NULL));
	return 0;
}
