/* kit inspect --json. What sbx calls an artifact is a v1 or v2 kit in one spelling. */
#include "cli/kit_report.h"

/* Like sbx, leaves out what is empty. Takes @value. */
static void put(json_t *object, const char *key, json_t *value)
{
	if (json_array_size(value) + json_object_size(value) > 0)
		json_object_set(object, key, value);
	json_decref(value);
}

static json_t *strings_json(const char *const *strings)
{
	return strings && *strings ? json_from_strv(strings) : NULL;
}

static json_t *manifest_json(const Kit *kit, const Plan *plan)
{
	const char *const *argv = plan->launch && *plan->launch ? plan->launch : NULL;
	json_t *volumes = json_array();
	json_t *manifest = json_pack(
		"{ss ss ss ss* ss* ss* ss* ss* ss* so* ss*}", "schemaVersion", kit->schema_version,
		"kind", kit->kind == KIT_MIXIN ? "mixin" : "sandbox", "name", kit->source.handle,
		"version", kit->version, "displayName", kit->display_name, "description",
		kit->description, "sourceURL", kit->source_url, "template",
		plan->layers.count > 0 ? plan->layers.items[0].image : NULL, "binary",
		argv ? *argv : NULL, "runOptions", argv ? strings_json(argv + 1) : NULL,
		"aiFilename", plan->profiles.count > 0 ? plan->profiles.items[0].filename : NULL);

	if (plan->privileged.granted)
		put(manifest, "security", json_pack("{sb}", "privileged", true));
	LIST_EACH(volume, plan->volumes)
		json_array_append_new(
			volumes,
			json_pack("{ss ss* so* ss*}", "path", volume->path, "type",
				  volume->tmpfs ? "tmpfs" : NULL, "size",
				  volume->size ? json_sprintf("%" G_GUINT64_FORMAT, volume->size)
					       : NULL,
				  "mode", volume->mode));
	put(manifest, "volumes", volumes);
	return manifest;
}

static json_t *caps_json(const Plan *plan)
{
	json_t *caps = json_object(), *network = json_object();
	json_t *allow = json_array(), *deny = json_array();

	LIST_EACH(rule, plan->rules)
		if (rule->phase == KIT_PHASE_RUNTIME)
			json_array_append_new(rule->deny ? deny : allow, json_text(rule->host));
	put(network, "allow", allow);
	put(network, "deny", deny);
	put(caps, "network", network);
	return caps;
}

static json_t *api_key_json(const PlanCredential *credential)
{
	json_t *key = json_pack("{ss* sb}", "name", credential->variable, "proxyManaged",
				credential->proxy_managed);
	json_t *list = json_array();

	LIST_EACH(inject, credential->inject)
		json_array_append_new(list,
				      json_pack("{ss ss* ss* ss*}", "domain", inject->domain,
						"header", inject->header, "format", inject->format,
						"username", inject->username));
	put(key, "inject", list);
	return key;
}

static json_t *oauth_json(const PlanOauth *oauth)
{
	json_t *json = json_pack("{so* sb}", "resourceHosts", strings_json(oauth->resource_hosts),
				 "passthrough", oauth->passthrough);

	put(json, "tokenEndpoint",
	    json_pack("{ss* ss*}", "host", oauth->token_host, "path", oauth->token_path));
	put(json, "sentinels",
	    json_pack("{ss* ss*}", "accessToken", oauth->access_sentinel, "refreshToken",
		      oauth->refresh_sentinel));
	put(json, "credentialFile",
	    json_pack("{ss* ss* so*}", "path", oauth->file_path, "template", oauth->file_template,
		      "structure",
		      oauth->file_structure ? json_parse(oauth->file_structure, NULL) : NULL));
	put(json, "responseFields",
	    json_pack("{ss* ss* ss* ss*}", "accessToken", oauth->access_field, "refreshToken",
		      oauth->refresh_field, "expiresIn", oauth->expires_field, "scope",
		      oauth->scope_field));
	return json;
}

static json_t *credentials_json(const Plan *plan)
{
	json_t *list = json_array();

	LIST_EACH(credential, plan->credentials)
		json_array_append_new(
			list,
			json_pack("{ss ss* sb so* so*}", "service", credential->service,
				  "description", credential->description, "required",
				  credential->required || credential->wanted, "apiKey",
				  credential->api_key ? api_key_json(credential) : NULL, "oauth",
				  credential->oauth.declared ? oauth_json(&credential->oauth)
							     : NULL));
	return list;
}

static json_t *environment_json(const Plan *plan)
{
	json_t *environment = json_object(), *variables = json_object();

	LIST_EACH(variable, plan->environment)
		json_object_set_new(variables, variable->name, json_text(variable->value));
	put(environment, "variables", variables);
	return environment;
}

/* An install command is a script, and a startup command a list. */
static json_t *hooks_json(const PlanHooks *hooks, bool as_script)
{
	json_t *list = json_array();

	LIST_EACH(hook, *hooks) {
		const char *script = hook->argv[g_strv_length((char **)hook->argv) - 1];
		json_array_append_new(
			list, json_pack("{so ss so* ss*}", "command",
					as_script ? json_text(script) : json_from_strv(hook->argv),
					"user", hook->user, "background",
					hook->background ? json_true() : NULL, "description",
					hook->description));
	}
	return list;
}

static json_t *commands_json(const Plan *plan)
{
	json_t *commands = json_object(), *files = json_array();

	LIST_EACH(file, plan->files)
		if (!file->staged && !file->shipped)
			json_array_append_new(
				files, json_pack("{ss so so so* ss*}", "path", file->path,
						 "content", json_text(file->content), "mode",
						 json_sprintf("%04o", file->mode), "onlyIfMissing",
						 file->overwrite ? NULL : json_true(),
						 "description", file->description));
	put(commands, "install", hooks_json(&plan->install, true));
	put(commands, "startup", hooks_json(&plan->startup, false));
	put(commands, "initFiles", files);
	return commands;
}

static json_t *ports_json(const Plan *plan)
{
	json_t *list = json_array();

	LIST_EACH(port, plan->ports)
		json_array_append_new(list, json_pack("{si ss ss*}", "container", port->container,
						      "protocol", port->udp ? "udp" : "tcp", "name",
						      port->name));
	return list;
}

static json_t *warnings_json(const Kit *kit)
{
	g_autoptr(Diagnostics) diagnostics = diagnostics_new();
	json_t *list = json_array();

	kit_free(kit_decode(&kit->source, diagnostics, NULL));
	LIST_EACH(diagnostic, diagnostics->list) {
		g_autofree char *text = diagnostic_format(diagnostic);
		json_array_append_new(list, json_text(text));
	}
	return list;
}

static json_t *artifact_json(const Kit *kit, const Plan *plan)
{
	json_t *artifact = json_pack("{so}", "manifest", manifest_json(kit, plan));

	LIST_EACH(part, kit->parts)
		if (part->role == KIT_PART_PARENT)
			json_object_set_new(artifact, "extends", json_text(part->reference));
	put(artifact, "caps", caps_json(plan));
	put(artifact, "credentials", credentials_json(plan));
	put(artifact, "environment", environment_json(plan));
	put(artifact, "commands", commands_json(plan));
	put(artifact, "publishedPorts", ports_json(plan));
	LIST_EACH(text, plan->instructions)
		if (text->content && g_str_equal(text->origin.kit, kit->source.handle))
			json_object_set_new(artifact, "agentContext", json_text(text->content));
	json_object_set_new(artifact, "warnings", warnings_json(kit));
	return artifact;
}

static json_t *kit_json(const Plan *plan, const Kit *kit)
{
	json_t *args = json_object();

	LIST_EACH(arg, kit->args)
		json_object_set_new(args, arg->name,
				    json_pack("{sb ss* ss* so* ss* ss* ss*}", "required",
					      arg->required, "default", arg->default_value,
					      "description", arg->description, "enum",
					      arg->choices ? json_from_strv(arg->choices) : NULL,
					      "pattern", arg->pattern_text, "env", arg->env,
					      "value", kit_report_value(plan, kit, arg)));
	return json_pack("{so so ss ss ss* ss* ss* ss* so}", "reference",
			 json_text(kit->source.reference), "handle", json_text(kit->source.handle),
			 "schemaVersion", kit->schema_version, "kind", kit_kind_name(kit->kind),
			 "displayName", kit->display_name, "description", kit->description,
			 "author", kit->author, "version", kit->version, "args", args);
}

json_t *kit_report_json(const GPtrArray *kits, const Plan *plan)
{
	const Kit *first = kits->pdata[0];
	const bool is_artifact = kits->len == 1 && !g_str_equal(first->schema_version, "3");
	json_t *report = is_artifact ? artifact_json(first, plan) : plan_to_json(plan);
	json_t *list = json_array();

	for (unsigned i = 0; i < kits->len; i++)
		json_array_append_new(list, kit_json(plan, kits->pdata[i]));
	json_object_set_new(report, "kits", list);
	json_object_del(report, "args");
	json_object_del(report, "format");
	return report;
}
