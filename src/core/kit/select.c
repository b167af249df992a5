/* Which of the things that kits ask for a sandbox gets. */
#include "core/kit/builder.h"

bool builder_provides(const Builder *builder, Feature feature)
{
	const char *const *refused = builder->plan->context.refused;

	return feature_is_provided(feature) &&
	       !(refused && g_strv_contains(refused, feature_type(feature)));
}

void builder_skip(Builder *builder, const Place *place, const char *type, bool required,
		  const char *format, ...)
{
	Plan *plan = builder->plan;
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *reason = g_strdup_vprintf(format, arguments);
	va_end(arguments);

	const PlanSkip skip = { type, arena_strdup(plan->arena, reason), required,
				builder_origin(builder, place) };
	*arena_append(plan->arena, &plan->skipped) = skip;
	if (builder->trial)
		decoder_report(builder->decoder, DIAGNOSTIC_WARNING,
			       (YamlMark){ skip.origin.line, skip.origin.column }, place, reason);
}

void builder_choose(Builder *builder, const Place *place, PlanChoice choice, bool required)
{
	Plan *plan = builder->plan;

	if (choice.message)
		builder_skip(builder, place, choice.type, required, "%s", choice.message);
	if (builder->trial)
		return;
	choice.path = place_path(plan->arena, place);
	choice.origin = builder_origin(builder, place);
	*arena_append(plan->arena, &plan->choices) = choice;
}

bool builder_select(Builder *builder, const Place *place, Feature feature, bool required)
{
	const bool provided = builder_provides(builder, feature);
	PlanChoice choice = { feature_type(feature), .optional = !required,
			      .taken = provided || !builder->creating };

	if (!provided)
		choice.message = arena_printf(
			builder->plan->arena,
			required ? _("this needs %s, which is not supported")
				 : _("this is skipped: it needs %s, which is not supported"),
			choice.type);
	builder_choose(builder, place, choice, required);
	return choice.taken;
}
