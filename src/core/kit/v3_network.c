/* com.docker.sandbox/network-policy@1 */
#include "core/kit/v3.h"

typedef struct {
	Place install, runtime;
} Phases;

typedef struct {
	Place allow, deny;
} Lists;

static const Field phase_fields[] = {
	{ "install", FIELD_MAP, offsetof(Phases, install) },
	{ "runtime", FIELD_MAP, offsetof(Phases, runtime) },
	{ 0 },
};

static const Field list_fields[] = {
	{ "allow", FIELD_LIST, offsetof(Lists, allow) },
	{ "deny", FIELD_LIST, offsetof(Lists, deny) },
	{ 0 },
};

static void declare_list(Builder *builder, const Place *list, KitPhase phase, bool deny)
{
	for (size_t i = 0; i < place_count(list); i++) {
		const Place item = place_at(list, i);
		const char *host = NULL;
		if (decode_value(builder->decoder, &item, &(Field){ .type = FIELD_STRING }, &host))
			builder_add_rule(builder, &item, phase, deny);
	}
}

static void declare_phase(Builder *builder, const Place *place, KitPhase phase)
{
	Lists lists = { 0 };

	if (place->node)
		decode_fields(builder->decoder, place, list_fields, &lists);
	declare_list(builder, &lists.allow, phase, false);
	declare_list(builder, &lists.deny, phase, true);
}

void v3_declare_network(Builder *builder, const Place *config)
{
	Phases phases = { 0 };

	if (config->node)
		decode_fields(builder->decoder, config, phase_fields, &phases);
	declare_phase(builder, &phases.install, KIT_PHASE_INSTALL);
	declare_phase(builder, &phases.runtime, KIT_PHASE_RUNTIME);
}
