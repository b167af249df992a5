/* A new member is a new optional row, which older plans lack and older programs ignore. */
#include "core/kit/plan_members.h"

G_STATIC_ASSERT(sizeof(KitPhase) == sizeof(unsigned) && sizeof(PlanFileStage) == sizeof(unsigned) &&
		sizeof(PlanLayerKind) == sizeof(unsigned));

/* Each table below describes the type that RECORD names. */
#define ROW(key, member, type, ...)                                                                \
	{                                                                                          \
		key, type, offsetof(RECORD, member), __VA_ARGS__                                   \
	}
#define NEEDED(key, member, type) ROW(key, member, type, false)
#define MAYBE(key, member, type) ROW(key, member, type, true)
#define NESTED(key, member, table) ROW(key, member, MEMBER_RECORD, true, .members = (table))
#define ORIGIN ROW("origin", origin, MEMBER_RECORD, .members = origin_members)
#define LIST(key, member, table)                                                                   \
	ROW(key, member, MEMBER_LIST, true, .members = (table),                                    \
	    .item_size = sizeof(*((RECORD *)NULL)->member.items))

static const char *const phase_names[] = { "install", "runtime", NULL };
static const char *const stage_names[] = { "before-install", "after-install", NULL };
static const char *const layer_names[] = { "builtin", "image", "recipe", "published", NULL };

#define RECORD Origin
static const Member origin_members[] = {
	NEEDED("kit", kit, MEMBER_STRING),	    NEEDED("file", file, MEMBER_STRING),
	MAYBE("line", line, MEMBER_UNSIGNED),	    MAYBE("column", column, MEMBER_UNSIGNED),
	MAYBE("argument", argument, MEMBER_STRING), { 0 },
};
#undef RECORD

#define RECORD KitFile
static const Member shipped_members[] = {
	NEEDED("path", path, MEMBER_STRING),
	NEEDED("content", content, MEMBER_BYTES),
	MAYBE("mode", mode, MEMBER_UNSIGNED),
	{ 0 },
};
#undef RECORD

#define RECORD KitSource
static const Member source_members[] = {
	NEEDED("reference", reference, MEMBER_STRING),
	MAYBE("location", location, MEMBER_STRING),
	NEEDED("handle", handle, MEMBER_STRING),
	NEEDED("file", file, MEMBER_STRING),
	NEEDED("text", text, MEMBER_STRING),
	MAYBE("recipe", recipe, MEMBER_STRING),
	MAYBE("entrypoint", entrypoint, MEMBER_STRINGS),
	MAYBE("command", command, MEMBER_STRINGS),
	MAYBE("builtin", builtin, MEMBER_BOOL),
	MAYBE("published", published, MEMBER_BOOL),
	MAYBE("declaresOnly", declares_only, MEMBER_BOOL),
	MAYBE("pin", pin, MEMBER_STRING),
	MAYBE("image", image, MEMBER_STRING),
	MAYBE("buildArgs", build_args, MEMBER_STRINGS),
	MAYBE("provides", provides, MEMBER_STRINGS),
	LIST("files", files, shipped_members),
	LIST("parts", parts, source_members),
	MAYBE("namedAs", named_as, MEMBER_STRING),
	{ 0 },
};
#undef RECORD

#define RECORD PlanArg
static const Member arg_members[] = {
	NEEDED("kit", kit, MEMBER_STRING),
	NEEDED("name", name, MEMBER_STRING),
	MAYBE("value", value, MEMBER_STRING),
	MAYBE("given", given, MEMBER_BOOL),
	{ 0 },
};
#undef RECORD

#define RECORD PlanVariable
static const Member variable_members[] = {
	NEEDED("name", name, MEMBER_STRING),
	NEEDED("value", value, MEMBER_STRING),
	ORIGIN,
	{ 0 },
};
#undef RECORD

#define RECORD PlanRule
static const Member rule_members[] = {
	ROW("phase", phase, MEMBER_ENUM, .names = phase_names),
	MAYBE("deny", deny, MEMBER_BOOL),
	NEEDED("host", host, MEMBER_STRING),
	MAYBE("methods", methods, MEMBER_STRINGS),
	MAYBE("paths", paths, MEMBER_STRINGS),
	ORIGIN,
	{ 0 },
};
#undef RECORD

#define RECORD PlanHook
static const Member hook_members[] = {
	NEEDED("argv", argv, MEMBER_STRINGS),
	NEEDED("user", user, MEMBER_STRING),
	MAYBE("description", description, MEMBER_STRING),
	MAYBE("index", index, MEMBER_UNSIGNED),
	MAYBE("filterEnv", filter_env, MEMBER_BOOL),
	MAYBE("env", env, MEMBER_STRINGS),
	MAYBE("background", background, MEMBER_BOOL),
	MAYBE("blocksAgent", blocks_agent, MEMBER_BOOL),
	MAYBE("runtimeNetwork", runtime_network, MEMBER_BOOL),
	MAYBE("path", path, MEMBER_STRING),
	ORIGIN,
	{ 0 },
};
#undef RECORD

#define RECORD PlanFile
static const Member file_members[] = {
	NEEDED("path", path, MEMBER_STRING),
	NEEDED("content", content, MEMBER_BYTES),
	MAYBE("mode", mode, MEMBER_UNSIGNED),
	ROW("stage", stage, MEMBER_ENUM, .names = stage_names),
	MAYBE("rootOwned", root_owned, MEMBER_BOOL),
	MAYBE("overwrite", overwrite, MEMBER_BOOL),
	MAYBE("everyStart", every_start, MEMBER_BOOL),
	MAYBE("staged", staged, MEMBER_BOOL),
	MAYBE("shipped", shipped, MEMBER_BOOL),
	MAYBE("inWorkspace", in_workspace, MEMBER_BOOL),
	MAYBE("description", description, MEMBER_STRING),
	ORIGIN,
	{ 0 },
};
#undef RECORD

#define RECORD PlanSkip
static const Member skip_members[] = {
	NEEDED("type", type, MEMBER_STRING),
	NEEDED("reason", reason, MEMBER_STRING),
	MAYBE("required", required, MEMBER_BOOL),
	ORIGIN,
	{ 0 },
};
#undef RECORD

#define RECORD PlanChoice
static const Member choice_members[] = {
	NEEDED("type", type, MEMBER_STRING),
	NEEDED("path", path, MEMBER_STRING),
	MAYBE("name", name, MEMBER_STRING),
	MAYBE("optional", optional, MEMBER_BOOL),
	MAYBE("taken", taken, MEMBER_BOOL),
	MAYBE("message", message, MEMBER_STRING),
	ORIGIN,
	{ 0 },
};
#undef RECORD

#define RECORD PlanContext
static const Member context_members[] = {
	MAYBE("workspace", workspace, MEMBER_STRING),
	MAYBE("sandboxName", sandbox_name, MEMBER_STRING),
	MAYBE("sandboxId", sandbox_id, MEMBER_STRING),
	MAYBE("imageEnv", image_env, MEMBER_STRINGS),
	MAYBE("entrypoint", entrypoint, MEMBER_STRINGS),
	MAYBE("command", command, MEMBER_STRINGS),
	MAYBE("overrides", overrides, MEMBER_STRINGS),
	MAYBE("refused", refused, MEMBER_STRINGS),
	{ 0 },
};
#undef RECORD

#define RECORD PlanLayer
static const Member layer_members[] = {
	ROW("kind", kind, MEMBER_ENUM, .names = layer_names),
	NEEDED("kit", kit, MEMBER_STRING),
	MAYBE("base", base, MEMBER_BOOL),
	MAYBE("image", image, MEMBER_STRING),
	MAYBE("recipe", recipe, MEMBER_STRING),
	MAYBE("context", context, MEMBER_STRING),
	MAYBE("buildArgs", build_args, MEMBER_STRINGS),
	MAYBE("buildSecrets", build_secrets, MEMBER_STRINGS),
	ORIGIN,
	{ 0 },
};
#undef RECORD

#define RECORD PlanInject
static const Member inject_members[] = {
	NEEDED("domain", domain, MEMBER_STRING),
	MAYBE("header", header, MEMBER_STRING),
	MAYBE("format", format, MEMBER_STRING),
	MAYBE("username", username, MEMBER_STRING),
	MAYBE("basic", basic, MEMBER_BOOL),
	ORIGIN,
	{ 0 },
};
#undef RECORD

#define RECORD PlanOauth
static const Member oauth_members[] = {
	MAYBE("declared", declared, MEMBER_BOOL),
	MAYBE("tokenHost", token_host, MEMBER_STRING),
	MAYBE("tokenPath", token_path, MEMBER_STRING),
	MAYBE("resourceHosts", resource_hosts, MEMBER_STRINGS),
	MAYBE("accessSentinel", access_sentinel, MEMBER_STRING),
	MAYBE("refreshSentinel", refresh_sentinel, MEMBER_STRING),
	MAYBE("filePath", file_path, MEMBER_STRING),
	MAYBE("fileStructure", file_structure, MEMBER_STRING),
	MAYBE("fileTemplate", file_template, MEMBER_STRING),
	MAYBE("fileFormat", file_format, MEMBER_STRING),
	MAYBE("accessField", access_field, MEMBER_STRING),
	MAYBE("refreshField", refresh_field, MEMBER_STRING),
	MAYBE("expiresField", expires_field, MEMBER_STRING),
	MAYBE("scopeField", scope_field, MEMBER_STRING),
	MAYBE("passthrough", passthrough, MEMBER_BOOL),
	{ 0 },
};
#undef RECORD

#define RECORD PlanCredential
static const Member credential_members[] = {
	NEEDED("service", service, MEMBER_STRING),
	MAYBE("description", description, MEMBER_STRING),
	MAYBE("install", install, MEMBER_BOOL),
	MAYBE("runtime", runtime, MEMBER_BOOL),
	MAYBE("required", required, MEMBER_BOOL),
	MAYBE("wanted", wanted, MEMBER_BOOL),
	MAYBE("apiKey", api_key, MEMBER_BOOL),
	MAYBE("variable", variable, MEMBER_STRING),
	MAYBE("proxyManaged", proxy_managed, MEMBER_BOOL),
	LIST("inject", inject, inject_members),
	NESTED("oauth", oauth, oauth_members),
	ORIGIN,
	{ 0 },
};
#undef RECORD

#define RECORD PlanSshAgent
static const Member ssh_members[] = {
	ROW("phase", phase, MEMBER_ENUM, .names = phase_names),
	MAYBE("unrestricted", unrestricted, MEMBER_BOOL),
	MAYBE("sign", sign, MEMBER_STRINGS),
	MAYBE("authenticate", authenticate, MEMBER_STRINGS),
	ORIGIN,
	{ 0 },
};
#undef RECORD

#define RECORD PlanPort
static const Member port_members[] = {
	MAYBE("container", container, MEMBER_UNSIGNED),
	MAYBE("host", host, MEMBER_UNSIGNED),
	MAYBE("udp", udp, MEMBER_BOOL),
	MAYBE("name", name, MEMBER_STRING),
	MAYBE("family", family, MEMBER_STRING),
	ORIGIN,
	{ 0 },
};
#undef RECORD

#define RECORD PlanMount
static const Member mount_members[] = {
	NEEDED("path", path, MEMBER_STRING),
	MAYBE("size", size, MEMBER_SIZE),
	MAYBE("mode", mode, MEMBER_STRING),
	MAYBE("tmpfs", tmpfs, MEMBER_BOOL),
	MAYBE("writable", writable, MEMBER_BOOL),
	ORIGIN,
	{ 0 },
};
#undef RECORD

#define RECORD PlanSkill
static const Member skill_members[] = {
	NEEDED("name", name, MEMBER_STRING),
	NEEDED("path", path, MEMBER_STRING),
	ORIGIN,
	{ 0 },
};
#undef RECORD

#define RECORD PlanProfile
static const Member profile_members[] = {
	MAYBE("directory", directory, MEMBER_STRING),
	NEEDED("filename", filename, MEMBER_STRING),
	ORIGIN,
	{ 0 },
};
#undef RECORD

#define RECORD PlanInstruction
static const Member instruction_members[] = {
	MAYBE("content", content, MEMBER_STRING),
	MAYBE("path", path, MEMBER_STRING),
	MAYBE("inlined", inlined, MEMBER_BOOL),
	ORIGIN,
	{ 0 },
};
#undef RECORD

#define RECORD PlanSessions
static const Member sessions_members[] = {
	MAYBE("declared", declared, MEMBER_BOOL),
	MAYBE("prompt", prompt, MEMBER_STRINGS),
	MAYBE("resume", resume, MEMBER_STRINGS),
	MAYBE("continueLast", continue_last, MEMBER_STRINGS),
	MAYBE("list", list, MEMBER_STRINGS),
	MAYBE("newSession", new_session, MEMBER_STRINGS),
	MAYBE("picker", picker, MEMBER_STRINGS),
	ORIGIN,
	{ 0 },
};
#undef RECORD

#define RECORD PlanAcp
static const Member acp_members[] = {
	NEEDED("agent", agent, MEMBER_STRING),
	NEEDED("argv", argv, MEMBER_STRINGS),
	MAYBE("env", env, MEMBER_STRINGS),
	MAYBE("protocolVersion", protocol_version, MEMBER_UNSIGNED),
	ORIGIN,
	{ 0 },
};
#undef RECORD

#define RECORD PlanResources
static const Member resources_members[] = {
	MAYBE("cpu", cpu, MEMBER_DOUBLE),
	MAYBE("memory", memory, MEMBER_SIZE),
	MAYBE("gpu", gpu, MEMBER_STRING),
	ORIGIN,
	{ 0 },
};
#undef RECORD

#define RECORD PlanGrant
static const Member grant_members[] = {
	MAYBE("granted", granted, MEMBER_BOOL),
	ORIGIN,
	{ 0 },
};
#undef RECORD

#define RECORD PlanService
static const Member service_members[] = {
	NEEDED("type", type, MEMBER_STRING),
	MAYBE("config", config, MEMBER_STRING),
	ORIGIN,
	{ 0 },
};
#undef RECORD

#define RECORD Plan
const Member plan_members[] = {
	MAYBE("workload", workload, MEMBER_STRING),
	MAYBE("launch", launch, MEMBER_STRINGS),
	MAYBE("launchTerminal", launch_terminal, MEMBER_STRINGS),
	MAYBE("entrypoint", entrypoint, MEMBER_STRINGS),
	MAYBE("interactive", interactive, MEMBER_STRINGS),
	MAYBE("order", order, MEMBER_STRINGS),
	NESTED("context", context, context_members),
	LIST("kits", kits, source_members),
	LIST("args", args, arg_members),
	LIST("layers", layers, layer_members),
	LIST("environment", environment, variable_members),
	LIST("rules", rules, rule_members),
	LIST("install", install, hook_members),
	LIST("startup", startup, hook_members),
	LIST("files", files, file_members),
	LIST("credentials", credentials, credential_members),
	LIST("sshAgents", ssh_agents, ssh_members),
	LIST("ports", ports, port_members),
	LIST("hostPorts", host_ports, port_members),
	LIST("volumes", volumes, mount_members),
	LIST("hostMounts", host_mounts, mount_members),
	LIST("skillStores", skill_stores, mount_members),
	LIST("skills", skills, skill_members),
	LIST("profiles", profiles, profile_members),
	LIST("instructions", instructions, instruction_members),
	NESTED("sessions", sessions, sessions_members),
	NESTED("terminalSessions", terminal_sessions, sessions_members),
	LIST("acp", acp, acp_members),
	NESTED("resources", resources, resources_members),
	NESTED("privileged", privileged, grant_members),
	NESTED("dockerd", dockerd, grant_members),
	MAYBE("dockerdStarts", dockerd_starts, MEMBER_BOOL),
	NESTED("sbx", sbx, grant_members),
	NESTED("longRunning", long_running, grant_members),
	NESTED("gitIdentity", git_identity, grant_members),
	NESTED("kitRegistry", kit_registry, grant_members),
	LIST("services", services, service_members),
	LIST("choices", choices, choice_members),
	LIST("skipped", skipped, skip_members),
	{ 0 },
};
#undef RECORD
