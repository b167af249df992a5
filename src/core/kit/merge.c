/* How one kit's declarations join those of the kits before it. */
#include <string.h>

#include "core/kit/builder.h"
#include "core/match/host.h"

/* Only v3 against v3 is a conflict; where a v1 or v2 kit takes part, the later one wins. */
static bool both_v3(const Builder *builder, const Claim *earlier)
{
	return builder->block && earlier->block;
}

void builder_add_variable(Builder *builder, const Place *place, PlanVariable variable,
			  bool replaces)
{
	Plan *plan = builder->plan;
	const Claim *earlier = builder_claim(builder, CLAIM_VARIABLE, variable.name,
					     plan->environment.count, &variable.origin);
	PlanVariable *slot = earlier ? &plan->environment.items[earlier->index]
				     : arena_append(plan->arena, &plan->environment);

	if (!earlier || replaces || !earlier->block)
		*slot = variable;
	else if (builder->creating && !g_str_equal(slot->value, variable.value))
		decoder_error(builder->decoder, place,
			      _("the variable %s gets a different value from %s:%u"), variable.name,
			      slot->origin.file, slot->origin.line);
}

void builder_add_rule(Builder *builder, const Place *host, PlanRule rule)
{
	Plan *plan = builder->plan;
	g_autoptr(GError) error = NULL;
	HostPattern pattern;

	rule.host = host->node->text;
	/* Dropping an allow is safe. Dropping a deny would open what its author meant to close. */
	if (!place_is_symbolic(host) && !host_pattern_parse(&pattern, rule.host, &error)) {
		builder_skip(builder, host, rule.deny ? "deny" : "allow", rule.deny,
			     rule.deny ? _("this deny rule cannot be enforced: %s")
				       : _("this allow rule is skipped: %s"),
			     error->message);
		return;
	}
	if (builder->trial)
		return;
	rule.origin = builder_origin(builder, host);
	*arena_append(plan->arena, &plan->rules) = rule;
}

void builder_add_hook(Builder *builder, const Place *place, PlanHooks *hooks, const PlanHook *hook)
{
	PlanHook *copy = arena_append(builder->plan->arena, hooks);

	*copy = *hook;
	copy->order = builder->order;
	copy->origin = builder_origin(builder, place);
	if (copy > hooks->items && copy[-1].origin.kit == copy->origin.kit)
		copy->index = copy[-1].index + 1;
}

void builder_add_file(Builder *builder, const Place *place, const PlanFile *file)
{
	Plan *plan = builder->plan;
	const Origin origin = file->origin.kit ? file->origin : builder_origin(builder, place);
	const ClaimKind kind =
		file->stage == PLAN_FILE_BEFORE_INSTALL ? CLAIM_EARLY_FILE : CLAIM_FILE;
	const Claim *earlier = builder_claim(builder, kind, file->path, plan->files.count, &origin);
	PlanFile *slot = earlier ? &plan->files.items[earlier->index]
				 : arena_append(plan->arena, &plan->files);

	if (earlier && file->staged && slot->staged) {
		decoder_error(
			builder->decoder, place,
			_("%s has the same file name, and both would be staged as %s; rename one"),
			slot->origin.file, file->path);
	} else if (earlier && both_v3(builder, earlier)) {
		decoder_error(builder->decoder, place, _("%s is also written by %s:%u"), file->path,
			      slot->origin.file, slot->origin.line);
	} else if (!earlier || (file->overwrite && file->in_workspace >= slot->in_workspace)) {
		*slot = *file;
		slot->origin = origin;
	}
}

void builder_add_text_file(Builder *builder, const Place *place, PlanFile *file, const char *mode)
{
	file->path = path_clean(builder->plan->arena, file->path);
	file->size = strlen(file->content);
	file->mode = mode_value(mode, 0644);
	builder_add_file(builder, place, file);
}

void builder_set_interactive(Builder *builder, const Place *place, const char *const *arguments)
{
	if (builder->plan->interactive)
		decoder_error(builder->decoder, place,
			      _("\"interactive\" can be declared only once in a sandbox"));
	else
		builder->plan->interactive = arguments;
}

/* A v1 or v2 mixin may send a service that another kit defines to more domains. */
static bool only_adds_routing(const Builder *builder, const PlanCredential *credential)
{
	return !builder->block && !builder->base && credential->inject.count > 0 &&
	       !credential->variable && !credential->proxy_managed && !credential->wanted &&
	       !credential->oauth.declared;
}

static const Claim *find_claim(const Builder *builder, ClaimKind kind, const char *key)
{
	return builder->claims[kind] ? g_hash_table_lookup(builder->claims[kind], key) : NULL;
}

void builder_add_credential(Builder *builder, const Place *place, PlanCredential *credential)
{
	Plan *plan = builder->plan;
	const char *keys[2];
	size_t count = 0;
	const Claim *earlier = NULL;

	credential->origin = builder_origin(builder, place);
	if (credential->runtime)
		keys[count++] = arena_printf(plan->arena, "runtime %s", credential->service);
	if (credential->install)
		keys[count++] = arena_printf(plan->arena, "install %s", credential->service);
	for (size_t i = 0; i < count && !earlier; i++)
		earlier = find_claim(builder, CLAIM_CREDENTIAL, keys[i]);

	if (!earlier) {
		for (size_t i = 0; i < count; i++)
			builder_claim(builder, CLAIM_CREDENTIAL, keys[i], plan->credentials.count,
				      &credential->origin);
		if (builder->block)
			*arena_append(plan->arena, &builder->routed) = *credential;
		*arena_append(plan->arena, &plan->credentials) = *credential;
	} else if (only_adds_routing(builder, credential)) {
		PlanCredential *joined = &plan->credentials.items[earlier->index];
		joined->api_key = true;
		LIST_EACH(inject, credential->inject)
			*arena_append(plan->arena, &joined->inject) = *inject;
	} else {
		decoder_error(builder->decoder, place,
			      _("the credential \"%.100s\" is also defined by %s:%u"),
			      credential->service, earlier->origin.file, earlier->origin.line);
	}
}

void builder_add_port(Builder *builder, const Place *place, PlanPort port)
{
	Plan *plan = builder->plan;
	PlanPorts *list = port.host ? &plan->host_ports : &plan->ports;
	const char *key =
		arena_printf(plan->arena, "%u/%s", port.container, port.udp ? "udp" : "tcp");

	port.origin = builder_origin(builder, place);
	if (port.container == 0) {
		*arena_append(plan->arena, list) = port;
		return;
	}

	const Claim *other = find_claim(builder, port.host ? CLAIM_PORT : CLAIM_HOST_PORT, key);
	const Claim *earlier = builder_claim(builder, port.host ? CLAIM_HOST_PORT : CLAIM_PORT, key,
					     list->count, &port.origin);
	if (other)
		builder_conflict(builder, place, key, &other->origin);
	if (!earlier) {
		*arena_append(plan->arena, list) = port;
		return;
	}

	PlanPort *first = &list->items[earlier->index];
	if (builder_repeats(builder, place, key, earlier))
		return;
	if (first->host != port.host ||
	    (first->family && port.family && !g_str_equal(first->family, port.family)))
		builder_conflict(builder, place, key, &first->origin);
	first->family = first->family ? first->family : port.family;
	first->name = first->name ? first->name : port.name;
}

static void join_mounts(Builder *builder, const Place *place, ClaimKind kind, const Claim *earlier,
			PlanMount *first, const PlanMount *mount)
{
	const bool equal = first->size == mount->size && first->tmpfs == mount->tmpfs &&
			   g_strcmp0(first->mode, mount->mode) == 0;

	if (kind == CLAIM_SKILL_STORE)
		first->writable |= mount->writable;
	else if (kind == CLAIM_HOST_MOUNT ||
		 (both_v3(builder, earlier) ? !equal : earlier->inherited && builder->base))
		builder_conflict(builder, place, mount->path, &first->origin);
	else if (!equal)
		*first = *mount;
}

void builder_add_mount(Builder *builder, const Place *place, ClaimKind kind, PlanMount mount)
{
	Plan *plan = builder->plan;
	PlanMounts *list = kind == CLAIM_VOLUME ? &plan->volumes : &plan->host_mounts;

	list = kind == CLAIM_SKILL_STORE ? &plan->skill_stores : list;
	mount.path = path_clean(plan->arena, mount.path);
	mount.origin = builder_origin(builder, place);
	if (mount.mode && !*mount.mode)
		mount.mode = NULL;
	else if (mount.mode && !check_mode(mount.mode))
		mount.mode = arena_printf(plan->arena, "%04o", mode_value(mount.mode, 0));

	const Claim *other = find_claim(
		builder, kind == CLAIM_HOST_MOUNT ? CLAIM_VOLUME : CLAIM_HOST_MOUNT, mount.path);
	const Claim *earlier = builder_claim(builder, kind, mount.path, list->count, &mount.origin);
	if (other)
		builder_conflict(builder, place, mount.path, &other->origin);
	if (!earlier)
		*arena_append(plan->arena, list) = mount;
	else if (!builder_repeats(builder, place, mount.path, earlier))
		join_mounts(builder, place, kind, earlier, &list->items[earlier->index], &mount);
}

void builder_add_resources(Builder *builder, const Place *place, const PlanResources *resources)
{
	PlanResources *all = &builder->plan->resources;
	/* A v2 kit overrides the one that it extends. */
	const bool overrides = !builder->block && builder->base;

	if (resources->cpu > (overrides ? 0 : all->cpu))
		all->cpu = resources->cpu;
	if (resources->memory > (overrides ? 0 : all->memory))
		all->memory = resources->memory;
	if (resources->gpu && *resources->gpu)
		all->gpu = resources->gpu;
	all->origin = builder_origin(builder, place);
}

void builder_add_profile(Builder *builder, const Place *place, PlanProfile profile)
{
	Plan *plan = builder->plan;
	PlanProfile *first = plan->profiles.items;

	profile.origin = builder_origin(builder, place);
	if (profile.directory) {
		const char *key =
			arena_printf(plan->arena, "%s/%s", profile.directory, profile.filename);
		const Claim *earlier =
			builder_claim(builder, CLAIM_PROFILE, key, 0, &profile.origin);
		if (builder_repeats(builder, place, key, earlier) || earlier)
			return;
	}
	/* A bare file name gives way to any later one, and to every stated directory. */
	if (first && !first->directory)
		*first = profile;
	else if (!first || profile.directory)
		*arena_append(plan->arena, &plan->profiles) = profile;
}

void builder_grant(Builder *builder, const Place *place, PlanGrant *grant)
{
	if (!grant->granted)
		*grant = (PlanGrant){ true, builder_origin(builder, place) };
}
