/* Kit references, image names and WWW-Authenticate headers: each reads the same text. */
#include <string.h>

#include "core/source/login.h"
#include "core/source/reference.h"
#include "fuzz/fuzz.h"

static void check_name(const char *text)
{
	g_autoptr(OciName) name = oci_name_parse(text, NULL);
	if (!name)
		return;
	g_autofree char *full = oci_name_format(name);
	g_autoptr(OciName) again = oci_name_parse(full, NULL);
	g_assert_true(again && g_str_equal(again->host, name->host) &&
		      g_str_equal(again->repository, name->repository));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *text = size ? g_strndup((const char *)data, size) : g_strdup("");
	g_autofree char *git = g_strconcat("git+https://", text, NULL);
	g_autofree char *redacted = reference_redact(git);
	g_autoptr(GHashTable) challenge = login_parse_challenge(text, "bearer");
	g_autoptr(Reference) reference = reference_parse(git, REFERENCE_AS_WORKLOAD, NULL, NULL);

	check_name(text);
	g_assert_true(!challenge || g_hash_table_size(challenge) <= size);
	g_assert_true(g_str_has_prefix(redacted, "git+https://"));
	if (reference) {
		g_assert_true(!strstr(reference->source, "/../") && *reference->path != '/');
		g_assert_true(!reference->ref || *reference->ref != '-');
	}
	return 0;
}
