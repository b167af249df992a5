/* Capability entries and groups, and which of them the runtime provides. */
#include <string.h>

#include "core/kit/shipped.h"
#include "core/kit/v3.h"

G_STATIC_ASSERT(FEATURE_UNKNOWN < 32);

typedef struct {
	V3Declare *declare;
	size_t grant; /* of a type with no config: the offset of its PlanGrant */
	bool repeats; /* it may appear in a block once for each key, rather than once */
} Capability;

static const Capability capabilities[FEATURE_UNKNOWN + 1] = {
	[FEATURE_NETWORK] = { v3_declare_network },
	[FEATURE_NETWORK_HTTP] = { v3_declare_http_network },
	[FEATURE_CREDENTIAL] = { v3_declare_credential, .repeats = true },
	[FEATURE_LIFECYCLE] = { v3_declare_lifecycle },
	[FEATURE_SBX] = { .grant = offsetof(Plan, sbx) },
	[FEATURE_CONTEXT] = { v3_declare_context, .repeats = true },
	[FEATURE_CONTEXT_INLINE] = { v3_declare_inline_context, .repeats = true },
	[FEATURE_SKILL_STORE] = { v3_declare_skill_store, .repeats = true },
	[FEATURE_SKILL] = { v3_declare_skill, .repeats = true },
	[FEATURE_SESSIONS] = { v3_declare_sessions },
	[FEATURE_TERMINAL_SESSIONS] = { v3_declare_terminal_sessions },
	[FEATURE_ACP] = { v3_declare_acp, .repeats = true },
	[FEATURE_VOLUME] = { v3_declare_volume, .repeats = true },
	[FEATURE_HOST_MOUNT] = { v3_declare_host_mount, .repeats = true },
	[FEATURE_PORT] = { v3_declare_port, .repeats = true },
	[FEATURE_HOST_PORT] = { v3_declare_host_port, .repeats = true },
	[FEATURE_RESOURCES] = { v3_declare_resources },
	[FEATURE_PRIVILEGED] = { .grant = offsetof(Plan, privileged) },
	[FEATURE_DOCKERD] = { v3_declare_dockerd },
	[FEATURE_KIT_REGISTRY] = { .grant = offsetof(Plan, kit_registry) },
	[FEATURE_SSH_AGENT] = { v3_declare_ssh_agent, .repeats = true },
	[FEATURE_LONG_RUNNING] = { .grant = offsetof(Plan, long_running) },
	[FEATURE_GIT_IDENTITY] = { .grant = offsetof(Plan, git_identity) },
	[FEATURE_USB_DEVICE] = { v3_declare_usb_device, .repeats = true },
	[FEATURE_UNKNOWN] = { .repeats = true },
};

typedef struct {
	Place place;
	const char *type; /* NULL if the entry is invalid */
	const char *name;
	bool optional;
	Place config;
	Feature feature;
	int32_t order;
} Entry;

typedef struct {
	const char *name;
	bool optional;
	Place capabilities;
} Group;

/* The entries of the top level, or of one group: the first place of each type. */
typedef struct {
	const YamlNode *list;
	const YamlNode *first[FEATURE_UNKNOWN + 1];
} Block;

static const char *check_type(const char *text)
{
	const char *slash = skip_word(text, ".-");
	const char *at = slash && *slash == '/' ? skip_word(slash + 1, "-") : NULL;

	if (at && *at == '@' && at[1] && at[1] != '0' && !at[1 + strspn(at + 1, G_CSET_DIGITS)])
		return NULL;
	return N_("a type is written as in com.docker.sandbox/lifecycle@1");
}

static const Field source_fields[] = {
	{ "kit", FIELD_STRING, FIELD_UNUSED },
	{ "path", FIELD_STRING, FIELD_UNUSED, .required = true },
	{ 0 },
};

static const Field entry_fields[] = {
	{ "type", FIELD_TEXT, offsetof(Entry, type), .required = true, .check = check_type },
	{ "name", FIELD_STRING, offsetof(Entry, name) },
	{ "description", FIELD_TEXT, FIELD_UNUSED },
	{ "optional", FIELD_FLAG, offsetof(Entry, optional) },
	{ "config", FIELD_MAP, offsetof(Entry, config) },
	{ "source", FIELD_RECORD, .fields = source_fields },
	{ "declarationBlocks", FIELD_TEXT_LIST, FIELD_UNUSED },
	{ "order", FIELD_ANY, FIELD_UNUSED },
	{ 0 },
};

static const Field group_fields[] = {
	{ "name", FIELD_STRING, offsetof(Group, name) },
	{ "description", FIELD_STRING, FIELD_UNUSED },
	{ "optional", FIELD_BOOL, offsetof(Group, optional) },
	{ "capabilities", FIELD_LIST, offsetof(Group, capabilities), .required = true },
	{ 0 },
};

static const Field grouping_fields[] = {
	{ "group", FIELD_RECORD, .required = true, .fields = group_fields },
	{ "source", FIELD_RECORD, .fields = source_fields },
	{ "declarationBlocks", FIELD_TEXT_LIST, FIELD_UNUSED },
	{ 0 },
};

static bool is_optional(const YamlNode *map)
{
	const YamlNode *value = yaml_get(map, "optional");
	return value && value->text &&
	       (strchr("tTyY", *value->text) || g_ascii_strcasecmp(value->text, "on") == 0) &&
	       *value->text;
}

void v3_survey_capabilities(const Decoder *decoder, const Place *list, Kit *kit, bool optional)
{
	PLACE_EACH(item, list) {
		const Place group = place_get(&item, "group"),
			    members = place_get(&group, "capabilities");
		const Place config = place_get(&item, "config"),
			    file = place_get(&config, "contentFile");
		const YamlNode *type = yaml_get(item.node, "type");
		const Feature feature =
			type && type->text ? feature_find(type->text) : FEATURE_UNKNOWN;

		v3_survey_capabilities(decoder, &members, kit, is_optional(group.node));
		kit->asks |= 1U << feature;
		if (!optional && !is_optional(item.node))
			kit->needs |= 1U << feature;
		if (feature == FEATURE_CONTEXT && file.node && file.node->text &&
		    !kit->source.published)
			shipped_read_file(decoder, &file, kit, file.node->text);
	}
}

/* Returns whether the entry has an order that counts. */
static bool decode_order(const Decoder *decoder, Entry *entry)
{
	const Place place = place_get(&entry->place, "order");
	gint64 number = BUILDER_DEFAULT_ORDER;

	if (place.node &&
	    (place.node->kind != YAML_INT ||
	     !g_ascii_string_to_signed(place.node->text, 10, INT32_MIN, INT32_MAX, &number, NULL)))
		decoder_error(decoder, &place, _("expected a whole number that fits in 32 bits"));
	else if (place.node && entry->feature != FEATURE_LIFECYCLE)
		decoder_warn(decoder, &place, _("\"order\" moves only a lifecycle's hooks"));
	entry->order = (int32_t)number;
	return place.node && entry->feature == FEATURE_LIFECYCLE;
}

/* Decodes the entry at entry->place and expands its config. */
static void prepare_entry(Expander *expander, Block *block, Entry *entry)
{
	const Decoder *decoder = expander->decoder;

	entry->config = (Place){ NULL, &entry->place, "config" };
	decode_fields(decoder, &entry->place, entry_fields, entry);
	entry->feature = entry->type ? feature_find(entry->type) : FEATURE_UNKNOWN;

	const bool ordered = decode_order(decoder, entry);
	const YamlNode **first =
		&block->first[entry->feature == FEATURE_NETWORK_HTTP ? FEATURE_NETWORK
								     : entry->feature];
	if (!ordered && *first && !capabilities[entry->feature].repeats)
		decoder_error(decoder, &entry->place,
			      _("%s is already declared on line %u; join the two"), entry->type,
			      (*first)->start.line);
	else if (!ordered)
		*first = entry->place.node;
	if (entry->config.node)
		entry->config.node = expand_tree(expander, &entry->config);
}

static void declare_entry(Builder *builder, const Entry *entry)
{
	const Capability *capability = &capabilities[entry->feature];
	const Place config = place_get(&entry->place, "config");

	builder->order = entry->order;
	if (capability->declare)
		capability->declare(builder, &entry->config);
	else if (!capability->grant)
		v3_declare_service(builder, &entry->config, entry->type);
	else if (config.node)
		decoder_error(builder->decoder, &config, _("%s has no config"), entry->type);
	else if (entry->feature == FEATURE_SBX && builder->decoder->kit->kind == KIT_MIXIN)
		decoder_error(builder->decoder, &entry->place, _("only a workload can declare %s"),
			      entry->type);
	else
		builder_grant(builder, &entry->place,
			      (PlanGrant *)((char *)builder->plan + capability->grant));
}

/* What is left out is still checked, into a plan that is dropped. */
static void check_only(const Builder *builder, const Entry *entries, size_t count)
{
	g_autoptr(Plan) plan = plan_new_empty();
	g_auto(Builder) trial = { plan, .trial = true, .base = builder->base };

	builder_enter(&trial, builder->decoder, builder->values);
	trial.block = builder->block;
	for (const Entry *entry = entries; entry < entries + count; entry++)
		if (entry->type)
			declare_entry(&trial, entry);
}

static bool is_context(Feature feature)
{
	return feature == FEATURE_CONTEXT || feature == FEATURE_CONTEXT_INLINE;
}

/* A sandbox has one version of agent-context, and kits offer both. */
static bool is_passed_over(const Builder *builder, const Entry *entry)
{
	return !builder->trial && is_context(entry->feature) && entry->feature != builder->context;
}

static const char *refusal(const Builder *builder, const Entry *entry, bool optional)
{
	Arena *arena = builder->plan->arena;

	if (is_passed_over(builder, entry))
		return arena_printf(arena,
				    _("capability %s cannot be had, since this sandbox uses %s"),
				    entry->type, feature_type(builder->context));
	if (builder_provides(builder, entry->feature))
		return arena_printf(arena, _("capability %s is skipped with the rest of its group"),
				    entry->type);

	const char *nearest =
		entry->feature == FEATURE_UNKNOWN ? feature_nearest(entry->type) : NULL;
	if (nearest)
		return arena_printf(arena, _("capability %s is unknown; did you mean %s?"),
				    entry->type, nearest);
	return arena_printf(arena,
			    optional ? _("optional capability %s is not supported, and is skipped")
				     : _("required capability %s is not supported"),
			    entry->type);
}

/* Takes all of @entries or none. */
static void select_entries(Builder *builder, const Entry *entries, size_t count, const Group *group)
{
	const Entry *end = entries + count;
	bool provided = true, passed_over = false;

	for (const Entry *entry = entries; entry < end; entry++) {
		provided &= builder_provides(builder, entry->feature);
		passed_over |= is_passed_over(builder, entry);
	}

	const bool taken = !passed_over && (provided || !builder->creating);
	const bool has_twin = group->optional && passed_over &&
			      builder->decoder->kit->asks & 1U << builder->context;
	/* A kit is valid if each of its alternatives is. */
	const bool apart = builder->trial &&
			   (group->capabilities.node || entries->feature == FEATURE_CONTEXT_INLINE);
	if (!taken || apart)
		check_only(builder, entries, count);
	builder->optional = group->optional;
	for (const Entry *entry = entries; entry < end; entry++) {
		if (!entry->type)
			continue;
		PlanChoice choice = { entry->type, NULL, entry->name ? entry->name : group->name,
				      group->optional, taken };
		const bool refused = is_passed_over(builder, entry) ||
				     !builder_provides(builder, entry->feature);
		if ((passed_over || !provided) && !has_twin)
			choice.message = refusal(builder, entry, group->optional);
		builder_choose(builder, &entry->place, choice, refused && !group->optional);
		if (taken && !apart)
			declare_entry(builder, entry);
	}
}

static void declare_group(Builder *builder, Expander *expander, const Place *item)
{
	const Decoder *decoder = builder->decoder;
	Group group = { 0 };

	decode_fields(decoder, item, grouping_fields, &group);

	const size_t count = place_count(&group.capabilities);
	if (group.capabilities.node && count == 0)
		decoder_error(decoder, &group.capabilities, _("a group needs at least one member"));
	if (count == 0)
		return;

	Block block = { group.capabilities.node };
	g_autofree Entry *members = g_new0(Entry, count);
	for (size_t i = 0; i < count; i++) {
		members[i].place = place_at(&group.capabilities, i);
		prepare_entry(expander, &block, &members[i]);
		const Place optional = place_get(&members[i].place, "optional");
		if (optional.node)
			decoder_error(decoder, &optional,
				      _("a member cannot be optional; only its group can"));
	}
	builder->block = block.list;
	select_entries(builder, members, count, &group);
}

void v3_declare_capabilities(Builder *builder, const Place *list)
{
	Expander expander = builder_expander(builder);
	Block block = { list->node };

	PLACE_EACH(item, list) {
		if (yaml_get(item.node, "group")) {
			declare_group(builder, &expander, &item);
			continue;
		}
		Entry entry = { item };
		prepare_entry(&expander, &block, &entry);
		builder->block = block.list;
		select_entries(builder, &entry, 1, &(Group){ .optional = entry.optional });
	}
}
