/* Building the effective descriptor's tree. Whatever is false or NULL is left out. */
#pragma once

#include "base/yaml.h"
#include "core/kit/plan.h"

typedef struct {
	const Plan *plan;
	Arena *arena;
	YamlNode *capabilities;
	uint32_t required;    /* a bit for each Feature that a kit cannot do without */
	const Origin *origin; /* the tag of the scalars that are being added */
} Describer;

/* A list's item under the text that it is sorted by. */
typedef struct {
	const char *key;
	const void *item;
} Keyed;

typedef ARENA_LIST(Keyed) KeyedList;

void keyed_add(const Describer *describer, KeyedList *list, const char *key, const void *item);
void keyed_sort(KeyedList *list);

YamlNode *describe_map(const Describer *describer);
YamlNode *describe_list(const Describer *describer);

void put_scalar(const Describer *describer, YamlNode *map, const char *key, YamlKind kind,
		const char *text);
void put_text(const Describer *describer, YamlNode *map, const char *key, const char *text);
void put_flag(const Describer *describer, YamlNode *map, const char *key, bool value);
void put_strings(const Describer *describer, YamlNode *map, const char *key,
		 const char *const *strings);
void put_sorted(const Describer *describer, YamlNode *map, const char *key,
		const char *const *strings);
void put_command(const Describer *describer, YamlNode *map, const char *key,
		 const char *const *argv);
void put_json(const Describer *describer, YamlNode *map, const char *key, const char *json);
void put_node(const Describer *describer, YamlNode *map, const char *key, YamlNode *value);

/* Adds an entry and returns it. @config may be NULL. */
YamlNode *describe_entry(const Describer *describer, const char *type, bool optional,
			 YamlNode *config);

/* The same, optional if every kit that asks for @feature can do without it. */
void describe_feature(const Describer *describer, Feature feature, YamlNode *config);

/* In effective_services.c: every capability but the network policy and the lifecycle. */
void describe_services(Describer *describer);
