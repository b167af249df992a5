/* Capability entries and groups, and which of them the runtime provides. */
#include <string.h>

#include "base/text.h"
#include "core/kit/expand.h"
#include "core/kit/v3.h"

#define STANDARD "com.docker.sandbox/"

typedef struct {
	const char *type;
	void (*declare)(Builder *builder, const Place *config);
} Capability;

/* What the runtime provides. Each of these may appear once in a block. */
static const Capability provided[] = {
	{ STANDARD "network-policy@1", v3_declare_network },
	{ STANDARD "lifecycle@1", v3_declare_lifecycle },
};

typedef struct {
	Place place;
	const char *type; /* NULL if the entry is invalid */
	bool optional;
	Place config;
	Place source;
	const Capability *capability; /* NULL if it is not provided */
	bool uses_environment;
} Entry;

typedef struct {
	bool optional;
	Place capabilities;
} Group;

/* The entries of the top level, or of one group: the first place of each provided type. */
typedef struct {
	const YamlNode *first[G_N_ELEMENTS(provided)];
} Block;

/* Skips lower-case letters and digits with @inner characters between them. NULL if none. */
static const char *skip_word(const char *text, const char *inner)
{
	const char *end = text;

	while (g_ascii_islower(*end) || g_ascii_isdigit(*end) || (*end && strchr(inner, *end)))
		end++;
	return g_ascii_isalnum(*text) && end > text && g_ascii_isalnum(end[-1]) ? end : NULL;
}

static const char *check_type(const char *text)
{
	const char *slash = skip_word(text, ".-");
	const char *at = slash && *slash == '/' ? skip_word(slash + 1, "-") : NULL;

	if (at && *at == '@' && at[1] && at[1] != '0' && !at[1 + strspn(at + 1, G_CSET_DIGITS)])
		return NULL;
	return N_("a type is written as in com.docker.sandbox/lifecycle@1");
}

static const Field entry_fields[] = {
	{ "type", FIELD_TEXT, offsetof(Entry, type), .required = true, .check = check_type },
	{ "name", FIELD_STRING, FIELD_UNUSED },
	{ "description", FIELD_TEXT, FIELD_UNUSED },
	{ "optional", FIELD_FLAG, offsetof(Entry, optional) },
	{ "config", FIELD_MAP, offsetof(Entry, config) },
	{ "source", FIELD_MAP, offsetof(Entry, source) },
	{ 0 },
};

static const Field grouping_fields[] = {
	{ "group", FIELD_MAP, offsetof(Entry, config), .required = true },
	{ "source", FIELD_MAP, offsetof(Entry, source) },
	{ 0 },
};

static const Field group_fields[] = {
	{ "name", FIELD_STRING, FIELD_UNUSED },
	{ "description", FIELD_STRING, FIELD_UNUSED },
	{ "optional", FIELD_BOOL, offsetof(Group, optional) },
	{ "capabilities", FIELD_LIST, offsetof(Group, capabilities), .required = true },
	{ 0 },
};

static const Field source_fields[] = {
	{ "kit", FIELD_STRING, FIELD_UNUSED },
	{ "path", FIELD_STRING, FIELD_UNUSED, .required = true },
	{ 0 },
};

static void decode_item(const Decoder *decoder, const Field *fields, Entry *entry)
{
	entry->config = (Place){ NULL, &entry->place, "config" };
	decode_fields(decoder, &entry->place, fields, entry);
	if (entry->source.node)
		decode_fields(decoder, &entry->source, source_fields, NULL);
}

/* Decodes the entry at entry->place and expands its config. */
static void prepare_entry(Expander *expander, Block *block, Entry *entry)
{
	decode_item(expander->decoder, entry_fields, entry);
	for (size_t i = 0; entry->type && i < G_N_ELEMENTS(provided); i++) {
		if (!g_str_equal(entry->type, provided[i].type))
			continue;
		if (block->first[i])
			decoder_error(expander->decoder, &entry->place,
				      _("%s is already declared on line %u; join the two"),
				      entry->type, block->first[i]->start.line);
		else
			block->first[i] = entry->place.node;
		entry->capability = &provided[i];
	}
	expander->met_environment = false;
	if (entry->config.node)
		entry->config.node = expand_tree(expander, &entry->config);
	entry->uses_environment = expander->met_environment;
}

static bool is_provided(const Entry *entry)
{
	return entry->capability && !entry->uses_environment;
}

/* A provided type that differs from @type by a slip, rather than by its version; or NULL. */
static const char *nearest_type(const char *type)
{
	const char *name = strchr(type, '/') + 1;

	for (size_t i = 0; i < G_N_ELEMENTS(provided); i++) {
		const char *other = provided[i].type;
		const bool other_version = strncmp(type, other, strcspn(other, "@") + 1) == 0;
		if (!other_version &&
		    text_nearest(name, (const char *const[]){ other + strlen(STANDARD), NULL }))
			return other;
	}
	return NULL;
}

static char *refusal_reason(const Entry *entry, bool optional)
{
	if (entry->capability && entry->uses_environment)
		return g_strdup_printf(optional ? _("optional capability %s is skipped: "
						    "${{ kit.env }} is not supported yet")
						: _("required capability %s uses ${{ kit.env }}, "
						    "which is not supported yet"),
				       entry->type);
	if (entry->capability)
		return g_strdup_printf(_("capability %s is skipped with the rest of its group"),
				       entry->type);

	const char *nearest = nearest_type(entry->type);
	if (nearest)
		return g_strdup_printf(_("capability %s is unknown; did you mean %s?"), entry->type,
				       nearest);
	return g_strdup_printf(
		optional ? _("optional capability %s is not supported, and is skipped")
			 : _("required capability %s is not supported"),
		entry->type);
}

/* What is refused is still checked, into a plan that is dropped. */
static void check_only(const Builder *builder, const Entry *entry)
{
	g_autoptr(Plan) plan = plan_new_empty();
	g_auto(Builder) trial = { .plan = plan, .decoder = builder->decoder };

	trial.origin = builder->origin;
	entry->capability->declare(&trial, &entry->config);
}

/* Takes all of @entries or none. */
static void select_entries(Builder *builder, const Entry *entries, size_t count, bool optional)
{
	bool taken = true;

	for (size_t i = 0; i < count; i++)
		taken &= is_provided(&entries[i]);
	for (const Entry *entry = entries; entry < entries + count; entry++) {
		if (taken) {
			entry->capability->declare(builder, &entry->config);
			continue;
		}
		if (entry->capability)
			check_only(builder, entry);
		if (!entry->type)
			continue;
		g_autofree char *reason = refusal_reason(entry, optional);
		builder_skip(builder, &entry->place, entry->type, !optional && !is_provided(entry),
			     "%s", reason);
	}
}

static void declare_group(Builder *builder, Expander *expander, Entry *item)
{
	const Decoder *decoder = builder->decoder;
	Group group = { 0 };
	Block block = { 0 };

	decode_item(decoder, grouping_fields, item);
	if (item->config.node)
		decode_fields(decoder, &item->config, group_fields, &group);

	const size_t count = place_count(&group.capabilities);
	if (group.capabilities.node && count == 0)
		decoder_error(decoder, &group.capabilities, _("a group needs at least one member"));

	g_autofree Entry *members = g_new0(Entry, count + 1);
	for (size_t i = 0; i < count; i++) {
		members[i].place = place_at(&group.capabilities, i);
		prepare_entry(expander, &block, &members[i]);
		const Place optional = place_get(&members[i].place, "optional");
		if (optional.node)
			decoder_error(decoder, &optional,
				      _("a member cannot be optional; only its group can"));
	}
	select_entries(builder, members, count, group.optional);
}

void v3_declare_capabilities(Builder *builder, const Place *list)
{
	Expander expander = { builder->decoder, builder->values, builder->needs_values };
	Block block = { 0 };

	for (size_t i = 0; i < place_count(list); i++) {
		Entry entry = { .place = place_at(list, i) };
		if (yaml_get(entry.place.node, "group")) {
			declare_group(builder, &expander, &entry);
			continue;
		}
		prepare_entry(&expander, &block, &entry);
		select_entries(builder, &entry, 1, entry.optional);
	}
}
