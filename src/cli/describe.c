#include "cli/describe.h"

#include "core/sandbox/lifecycle.h"
#include "core/sandbox/ports.h"
#include "core/sandbox/root.h"
#include "core/sandbox/workspace.h"
#include "core/secret/secrets.h"
#include "core/supervisor/client.h"
#include "core/workspace/place.h"
#include "core/workspace/setup.h"

const char *describe_status(const Sandbox *sandbox)
{
	if (!sandbox_is_running(sandbox))
		return "stopped";
	return supervisor_is_unresponsive(sandbox->directory) ? "unresponsive" : "running";
}

char *describe_ports(const Sandbox *sandbox)
{
	GString *text = g_string_new(NULL);
	for (size_t i = 0; i < sandbox->port_count; i++) {
		g_autofree char *port = port_format(&sandbox->ports[i]);
		g_string_append_printf(text, "%s%s", i ? "," : "", port);
	}
	return g_string_free(text, FALSE);
}

json_t *describe_json(const Sandbox *sandbox)
{
	json_t *workspaces = json_array();
	for (size_t i = 0; i < sandbox->workspace_count; i++) {
		g_autofree char *spec = workspace_format(&sandbox->workspaces[i]);
		json_array_append_new(workspaces, json_text(spec));
	}
	json_t *ports = json_array();
	for (size_t i = 0; i < sandbox->port_count; i++)
		json_array_append_new(ports, port_to_json(&sandbox->ports[i]));
	/* In sbx, "detached" marks a sandbox that runs until it is stopped, as all of ours do. */
	json_t *row =
		json_pack("{so so so ss so so so sb so so si sI}", "name", json_text(sandbox->name),
			  "id", json_text(sandbox->id), "agent", json_text(sandbox->agent),
			  "status", describe_status(sandbox), "workspaces", workspaces,
			  "created_at", json_timestamp(sandbox->created_at), "last_used_at",
			  json_timestamp(sandbox->last_used_at), "detached", true, "backend",
			  json_text(sandbox->backend), "ports", ports, "cpus", (int)sandbox->cpus,
			  "memory", (json_int_t)sandbox->memory);
	if (sandbox->workspace_count > 0)
		json_object_set_new(row, "workspace_setup", setup_to_json(&sandbox->setup));
	return row;
}

static const char *image_of(const Sandbox *sandbox, const Plan *plan)
{
	const char *pulled = plan->layers.count > 0 ? plan->layers.items[0].image : NULL;
	return root_template(sandbox) ? root_template(sandbox) : pulled ? pulled : sandbox->agent;
}

static json_t *secrets_json(const Sandbox *sandbox)
{
	g_autoptr(GPtrArray) secrets = secrets_load(sandbox, NULL);
	json_t *rows = json_array();
	for (unsigned i = 0; secrets && i < secrets->len; i++) {
		const Secret *secret = secrets->pdata[i];
		if ((secret->kind != SECRET_REGISTRY || *secret->hosts) &&
		    secrets_pick(secrets, secret->kind, secret->name) == secret)
			json_array_append_new(rows,
					      json_pack("{ss ss}", "name", secret->name, "source",
							secret->sandbox ? "sandbox" : "global"));
	}
	return rows;
}

void describe_for_sbx(json_t *row, const Sandbox *sandbox, const Plan *plan)
{
	g_autofree char *joined = describe_ports(sandbox);
	g_auto(GStrv) ports = g_strsplit(joined, ",", -1);
	const char *image = image_of(sandbox, plan);
	g_autofree char *digest = root_digest(sandbox);
	json_object_update_new(
		row, json_pack("{so so ss ss s{ss} so sb so ss sO}", "image", json_text(image),
			       "image_digest", json_text(digest), "network", "none", "proxy",
			       "gateway.docker.internal:3128", "network_policy", "scope", "sandbox",
			       "secrets", secrets_json(sandbox), "mcp_gateway", false, "ports",
			       json_from_strv((const char *const *)ports), "daemon_version",
			       PACKAGE_VERSION, "daemon_uptime", json_object_get(row, "uptime")));
}

static void add_arguments(Table *table, const Plan *plan)
{
	const char *label = _("Arguments");
	LIST_EACH(arg, plan->args) {
		if (!arg->value)
			continue;
		g_autofree char *pair =
			g_strdup_printf(arg->given ? "%s.%s=%s" : _("%s.%s=%s (default)"), arg->kit,
					arg->name, arg->value);
		table_add(table, g_steal_pointer(&label), pair);
	}
}

void describe_rows(Table *table, const Sandbox *sandbox, const Plan *plan)
{
	table_add(table, _("Sandbox"), sandbox->name);
	table_add(table, _("Agent"), sandbox->agent);
	for (size_t i = 0; sandbox->kits[i]; i++)
		table_add(table, i == 0 ? _("Kits") : NULL, sandbox->kits[i]);
	add_arguments(table, plan);
	for (size_t i = 0; i < sandbox->workspace_count; i++) {
		g_autofree char *spec = workspace_format(&sandbox->workspaces[i]);
		table_add(table, i == 0 ? _("Workspace") : NULL, spec);
	}
	if (place_is_second(sandbox))
		table_add(table, _("Also at"), place_of(sandbox));
	g_autofree char *setup = setup_describe(sandbox);
	if (setup)
		table_add(table, _("Git"), setup);
	if (sandbox->workspace_count == 0)
		table_add(table, _("Workspace"), _("none"));

	g_autofree char *ports = describe_ports(sandbox);
	if (*ports)
		table_add(table, _("Ports"), ports);

	g_autofree char *cpus = g_strdup_printf("%u", sandbox->cpus);
	g_autofree char *memory = g_format_size_full(sandbox->memory, G_FORMAT_SIZE_IEC_UNITS);
	table_add(table, _("Image"), image_of(sandbox, plan));
	table_add(table, _("Backend"), sandbox->backend);
	table_add(table, _("CPU"), cpus);
	table_add(table, _("Memory"), memory);
}

json_t *describe_outcome(const char *action, const char *resource, const char *name, const char *id,
			 const GError *problem)
{
	return json_pack("{ss ss so ss* so*}", "action", problem ? "failed" : action, "resource",
			 resource, "name", json_text(name), "id", id, "error",
			 problem ? json_text(problem->message) : NULL);
}
