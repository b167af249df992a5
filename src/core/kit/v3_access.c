/* The capabilities that lend the user's identity: credential@1 and ssh-agent@1. */
#include <string.h>

#include "core/kit/v3.h"

enum {
	SSH_USE_LIMIT = 1000, /* in a list that another is joined to */
};

/* Decodes "install", "runtime" or a list of them, setting those flags by KitPhase. */
static void v3_decode_phases(const Decoder *decoder, const Place *place, bool phases[2])
{
	if (!place_is_given(place))
		return;
	if (place->node->kind == YAML_LIST && place->key && place_count(place) > 0) {
		decoder_check_distinct(decoder, place->parent, place->key);
		PLACE_EACH(item, place)
			v3_decode_phases(decoder, &item, phases);
		return;
	}

	const bool install = g_strcmp0(place->node->text, kit_phase_name(KIT_PHASE_INSTALL)) == 0;
	const bool runtime = g_strcmp0(place->node->text, kit_phase_name(KIT_PHASE_RUNTIME)) == 0;
	if (!install && !runtime && !place_is_symbolic(place))
		decoder_error(decoder, place, _("a phase is install, runtime or a list of them"));
	phases[install ? KIT_PHASE_INSTALL : KIT_PHASE_RUNTIME] = true;
}

void v3_refuse_nulls(const Decoder *decoder, const Place *place)
{
	PLACE_EACH(item, place) {
		if (!place_is_given(&item))
			decoder_error(decoder, &item,
				      _("this needs a value; otherwise leave it out"));
		else if (g_strcmp0(item.key, "structure") != 0)
			v3_refuse_nulls(decoder, &item);
	}
}

void v3_declare_credential(Builder *builder, const Place *config)
{
	const Decoder *decoder = builder->decoder;
	const Place phase = place_get(config, "phase");
	PlanCredential credential = { .required = !builder->optional };
	bool phases[2] = { false, false };

	v3_refuse_nulls(decoder, config);
	v3_decode_phases(decoder, &phase, phases);
	if (!schema_decode_credential(builder, config, &credential))
		return;
	credential.install = phases[KIT_PHASE_INSTALL];
	credential.runtime = phases[KIT_PHASE_RUNTIME];
	if (!credential.api_key && !credential.oauth.declared)
		decoder_error(decoder, config, _("a credential needs \"apiKey\" or \"oauth\""));
	builder_add_credential(builder, config, &credential);
}

static const char *check_namespace(const char *text)
{
	const char *end = text;

	while (g_ascii_isgraph(*end))
		end++;
	return end > text && !*end ? NULL : N_("a namespace is printable ASCII with no spaces");
}

static const char *check_target(const char *text)
{
	const char *at = strrchr(text, '@');
	const char *host = at ? at + 1 : text;
	const char *end = skip_word(host, ".-");

	if (at != text && end && !*end && !g_hostname_is_ip_address(host))
		return NULL;
	return N_(
		"a target is host or user@host, in lower case, with no wildcard, port or address");
}

static const Field ssh_fields[] = {
	{ "phase", FIELD_ANY, FIELD_UNUSED, .required = true },
	{ "unrestricted", FIELD_BOOL, offsetof(PlanSshAgent, unrestricted) },
	{ "sign", FIELD_STRING_LIST, offsetof(PlanSshAgent, sign), .check = check_namespace },
	{ "authenticate", FIELD_STRING_LIST, offsetof(PlanSshAgent, authenticate),
	  .check = check_target },
	{ 0 },
};

static const char *const *unite(Arena *arena, const char *const *first, const char *const *second)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	const char *const *lists[] = { first, second };
	ARENA_LIST(const char *) all = { 0 };

	for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
		for (const char *const *item = lists[i]; item && *item; item++)
			if (g_hash_table_add(seen, (char *)*item))
				*arena_append(arena, &all) = *item;
	if (all.count > 0)
		*arena_append(arena, &all) = NULL;
	return all.items;
}

static bool is_full(const char *const *list)
{
	return list && g_strv_length((char **)list) > SSH_USE_LIMIT;
}

static void add_ssh_agent(Builder *builder, const Place *config, const PlanSshAgent *agent)
{
	Plan *plan = builder->plan;
	const char *phase = kit_phase_name(agent->phase);
	const Claim *earlier = builder_claim(builder, CLAIM_SSH_AGENT, phase,
					     plan->ssh_agents.count, &agent->origin);
	PlanSshAgent *joined = earlier ? &plan->ssh_agents.items[earlier->index]
				       : arena_append(plan->arena, &plan->ssh_agents);

	if (builder_repeats(builder, config, phase, earlier) || joined->unrestricted)
		return;
	if (!earlier || agent->unrestricted) {
		*joined = *agent;
		return;
	}
	if (is_full(joined->sign) || is_full(joined->authenticate)) {
		decoder_error(builder->decoder, config,
			      _("the SSH agent has at most %d uses of each kind"), SSH_USE_LIMIT);
		return;
	}
	joined->sign = unite(plan->arena, joined->sign, agent->sign);
	joined->authenticate = unite(plan->arena, joined->authenticate, agent->authenticate);
}

void v3_declare_ssh_agent(Builder *builder, const Place *config)
{
	const Decoder *decoder = builder->decoder;
	const Place phase = place_get(config, "phase"), flag = place_get(config, "unrestricted");
	PlanSshAgent agent = { .unrestricted = true, .origin = builder_origin(builder, config) };
	bool phases[2] = { false, false };

	v3_decode_phases(decoder, &phase, phases);
	if (!decode_fields(decoder, config, ssh_fields, &agent))
		return;
	decoder_check_distinct(decoder, config, "sign");
	decoder_check_distinct(decoder, config, "authenticate");
	if ((agent.sign && !*agent.sign) || (agent.authenticate && !*agent.authenticate))
		decoder_error(decoder, config, _("\"sign\" and \"authenticate\" cannot be empty"));
	else if (agent.unrestricted == (agent.sign || agent.authenticate) &&
		 !place_is_symbolic(&flag))
		decoder_error(decoder, config,
			      _("\"sign\" or \"authenticate\" goes with \"unrestricted: false\", "
				"and only with it"));
	for (agent.phase = KIT_PHASE_INSTALL; agent.phase <= KIT_PHASE_RUNTIME; agent.phase++)
		if (phases[agent.phase])
			add_ssh_agent(builder, config, &agent);
}
