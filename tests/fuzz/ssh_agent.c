/* One request to the SSH agent, under a capability that lets only git's signatures be made. */
#include <string.h>

#include "core/ssh/filter.h"
#include "fuzz/fuzz.h"

enum {
	AGENT_LIST = 11,
	AGENT_SIGN = 13,
	AGENT_EXTENSION = 27,
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const spaces[] = { "git", NULL };
	static const char for_git[] = "SSHSIG\0\0\0\3git";
	const PlanSshAgent grant = { .sign = spaces };
	SshRules *rules = ssh_rules_new(&grant);
	SshBinding binding = { 0 };
	if (ssh_rules_allow(rules, &binding, (Wire){ data, size }))
		g_assert_true(
			data[0] == AGENT_LIST || (data[0] == AGENT_EXTENSION && binding.session) ||
			(data[0] == AGENT_SIGN && memmem(data, size, for_git, sizeof for_git - 1)));
	ssh_binding_clear(&binding);
	ssh_rules_free(rules);
	return 0;
}
