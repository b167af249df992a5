/* Where a kit's text, as its author wrote it, refers to one of its arguments. */
#pragma once

#include "core/kit/kit.h"

typedef struct {
	const KitArg *arg;
	const char *start, *end;
} Mention;

/* Finds the first one at or after @text. */
bool mention_find(const Kit *kit, const char *text, Mention *mention);
