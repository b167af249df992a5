/* References whose content can change while the kit stays the same. */
#include <string.h>

#include "core/kit/lint/linter.h"

#define DIGEST "@sha256:"
#define COMMIT "[#&]ref=[0-9a-f]{40}([0-9a-f]{24})?(&|$)"

/* A path travels with the kit, and a bare word is a built-in one. */
static bool is_remote(const char *reference)
{
	return *reference != '.' && *reference != '/' && strpbrk(reference, "/:");
}

static void check_part(const Linter *linter, const KitPart *part)
{
	const char *reference = part->reference;

	if (!is_remote(reference) || part->digest || strstr(reference, DIGEST) ||
	    g_regex_match_simple(COMMIT, reference, 0, 0))
		return;
	linter_warn(linter, part->node->start,
		    g_strdup_printf(g_str_has_prefix(reference, "git+")
					    ? _("\"%s\" is unpinned, so its content can change; "
						"give a whole commit as its ref")
					    : _("\"%s\" is unpinned, so its content can change; "
						"give its digest"),
				    reference));
}

/* An image is meant to get updates under its tag, so only one with no tag of its own counts. */
static void check_image(const Linter *linter, const PlanLayer *layer)
{
	const char *slash = strrchr(layer->image, '/');
	const char *tag = strchr(slash ? slash : layer->image, ':');

	if (strstr(layer->image, "${{") || (tag && !g_str_equal(tag, ":latest")))
		return;
	linter_warn_at_origin(linter, &layer->origin,
			      g_strdup_printf(_("\"%s\" is unpinned, so its content can change; "
						"give a version's tag or a digest"),
					      layer->image));
}

void lint_pins(const Linter *linter)
{
	LIST_EACH(part, linter->kit->parts)
		check_part(linter, part);
	if (!linter->plan)
		return;
	LIST_EACH(layer, linter->plan->layers)
		if (layer->kind == PLAN_LAYER_IMAGE)
			check_image(linter, layer);
}
