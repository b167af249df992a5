/* The keys of v1 and v2 descriptors. */
#include <string.h>

#include "core/kit/v2.h"

#define SPEC(member) offsetof(V2Spec, member)

static const char *check_locked(const char *text)
{
	for (const char *part = text; g_ascii_islower(*part); part++) {
		part += strspn(part, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS);
		if (!*part)
			return NULL;
		if (*part != '.')
			break;
	}
	return N_("a locked field is written as in sandbox.image");
}

static const Field rule_fields[] = {
	{ "allow", FIELD_LIST, SPEC(allow[1]) },
	{ "deny", FIELD_LIST, SPEC(deny[1]) },
	{ 0 },
};

static const Field permission_fields[] = {
	{ "network", FIELD_RECORD, .fields = rule_fields },
	{ 0 },
};

static const Field early_rule_fields[] = {
	{ "allow", FIELD_LIST, SPEC(allow[0]) },
	{ "deny", FIELD_LIST, SPEC(deny[0]) },
	{ 0 },
};

static const Field caps_fields[] = {
	{ "network", FIELD_RECORD, .fields = early_rule_fields },
	{ 0 },
};

static const Field network_fields[] = {
	{ "allowedDomains", FIELD_LIST, SPEC(allow[1]) },
	{ "deniedDomains", FIELD_LIST, SPEC(deny[1]) },
	{ "serviceDomains", FIELD_MAP, SPEC(service_domains) },
	{ "serviceAuth", FIELD_MAP, SPEC(service_auth) },
	{ "publishedPorts", FIELD_LIST, SPEC(ports[2]) },
	{ 0 },
};

static const Field setup_fields[] = {
	{ "install", FIELD_LIST, SPEC(install) },
	{ "startup", FIELD_LIST, SPEC(startup) },
	{ "files", FIELD_LIST, SPEC(files) },
	{ 0 },
};

static const Field command_fields[] = {
	{ "install", FIELD_LIST, SPEC(install) },
	{ "startup", FIELD_LIST, SPEC(startup) },
	{ "initFiles", FIELD_LIST, SPEC(files) },
	{ 0 },
};

static const Field instruction_fields[] = {
	{ "filename", FIELD_ANY, SPEC(filename) },
	{ "content", FIELD_ANY, SPEC(content) },
	{ 0 },
};

static const Field environment_fields[] = {
	{ "variables", FIELD_MAP, FIELD_UNUSED },
	{ "proxyManaged", FIELD_LIST, SPEC(proxy_managed) },
	{ 0 },
};

static const Field security_fields[] = {
	{ "privileged", FIELD_FLAG, SPEC(privileged) },
	{ 0 },
};

static const Field requires_fields[] = {
	{ "agent", FIELD_TEXT, FIELD_UNUSED, .check = check_label },
	{ 0 },
};

static const Field top_fields[] = {
	{ "schemaVersion", FIELD_TEXT, FIELD_UNUSED },
	{ "kind", FIELD_TEXT, FIELD_UNUSED },
	{ "name", FIELD_TEXT, FIELD_UNUSED, .check = check_label },
	{ "displayName", FIELD_TEXT, FIELD_UNUSED },
	{ "description", FIELD_TEXT, FIELD_UNUSED },
	{ "version", FIELD_TEXT, FIELD_UNUSED },
	{ "sourceURL", FIELD_TEXT, FIELD_UNUSED },
	{ "licenses", FIELD_TEXT_LIST, FIELD_UNUSED },
	{ "locked", FIELD_TEXT_LIST, FIELD_UNUSED, .check = check_locked },
	{ "security", FIELD_RECORD, .fields = security_fields },
	{ "extends", FIELD_TEXT, FIELD_UNUSED },
	{ "mixins", FIELD_TEXT_LIST, FIELD_UNUSED },
	{ "requires", FIELD_RECORD, .fields = requires_fields },
	{ "sandbox", FIELD_MAP, SPEC(sandbox) },
	{ "environment", FIELD_RECORD, .fields = environment_fields },
	{ "volumes", FIELD_ANY, SPEC(volumes) },
	{ "credentials", FIELD_ANY, SPEC(credentials) },

	{ "args", FIELD_MAP, FIELD_UNUSED, .only = "2" },
	{ "agentInstructions", FIELD_RECORD, .fields = instruction_fields, .only = "2",
	  .instead = "agentContext" },
	{ "permissions", FIELD_RECORD, .fields = permission_fields, .only = "2",
	  .instead = "caps" },
	{ "ports", FIELD_LIST, SPEC(ports[0]), .only = "2", .instead = "publishedPorts" },
	{ "setup", FIELD_RECORD, .fields = setup_fields, .only = "2", .instead = "commands" },

	{ "caps", FIELD_RECORD, .fields = caps_fields, .only = "1", .instead = "permissions",
	  .early = true },
	{ "commands", FIELD_RECORD, .fields = command_fields, .only = "1", .instead = "setup",
	  .early = true },
	{ "agentContext", FIELD_ANY, SPEC(content), .only = "1",
	  .instead = "agentInstructions.content", .early = true },
	{ "publishedPorts", FIELD_LIST, SPEC(ports[1]), .only = "1", .instead = "ports",
	  .early = true },
	{ "memory", FIELD_ANY, SPEC(memory), .only = "1", .instead = "agentInstructions.content" },
	{ "agent", FIELD_MAP, SPEC(agent), .only = "1", .instead = "sandbox" },
	{ "network", FIELD_RECORD, .fields = network_fields, .only = "1",
	  .instead = "permissions.network" },
	{ "tmpfs", FIELD_MAP, SPEC(tmpfs), .only = "1", .instead = "volumes" },
	{ "secrets", FIELD_LIST, SPEC(secrets), .only = "1", .instead = "credentials" },
	{ "egress", FIELD_MAP, SPEC(egress), .only = "1", .instead = "credentials" },
	{ "oauth", FIELD_MAP, SPEC(oauth), .only = "1", .instead = "credentials" },
	{ "settings", FIELD_MAP, FIELD_UNUSED, .only = "1" },
	{ "kitDir", FIELD_TEXT, FIELD_UNUSED, .only = "1" },
	{ "persistence", FIELD_TEXT, FIELD_UNUSED, .only = "1" },
	{ 0 },
};

void v2_decode_spec(const Decoder *decoder, const Place *root, V2Spec *spec)
{
	const YamlNode *map = root->node;

	decode_fields(decoder, root, top_fields, spec);
	decoder_check_distinct(decoder, root, "licenses");
	decoder_check_distinct(decoder, root, "locked");
	decoder_exclude(decoder, root, yaml_get(map, "setup") && yaml_get(map, "commands"), "setup",
			"commands");
	decoder_exclude(decoder, root,
			yaml_get(yaml_get(map, "agentInstructions"), "content") &&
				yaml_get(map, "agentContext"),
			"agentInstructions.content", "agentContext");
}
