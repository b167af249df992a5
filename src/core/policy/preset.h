/* The allow rules that every sandbox starts from. The setting policy.preset names the set. */
#pragma once

#include "core/policy/rules.h"

typedef struct {
	const char *name;
	const char *description;     /* marked with N_() */
	const char *const *patterns; /* NULL-terminated */
} Preset;

/* Ends with a row whose name is NULL. */
extern const Preset presets[];

const Preset *preset_find(const char *name, GError **error);
const Preset *preset_current(GError **error);

/* Returns once the running sandboxes judge by it. */
bool preset_choose(const char *name, GError **error);
