/* The kits of a composition, and the values of their arguments. */
#include "core/kit/planner.h"

static bool is_member(const Unit *unit)
{
	return unit->part && unit->part->role == KIT_PART_MEMBER;
}

static bool is_addressed(const KitValue *value, const Unit *unit)
{
	return !is_member(unit) &&
	       (!value->handle || g_str_equal(value->handle, unit->kit->source.handle));
}

static void complain_of_stray_value(Planner *planner, const KitValue *value)
{
	g_autoptr(GString) handles = g_string_new(NULL);
	const char *nearest = NULL;
	const Kit *addressed = NULL;

	for (size_t i = 0; i < planner->units.count; i++) {
		const Unit *unit = planner->units.items[i];
		const Kit *kit = unit->kit;
		g_string_append_printf(handles, "%s%s", i > 0 ? ", " : "", kit->source.handle);
		if (!is_addressed(value, unit))
			continue;
		addressed = value->handle ? kit : NULL;
		nearest = nearest ? nearest : kit_nearest_arg(kit, value->name);
	}
	if (value->handle && !addressed)
		planner_complain(planner, NULL,
				 _("kit arg \"%s.%s\": no kit is called \"%s\"; there are: %s"),
				 value->handle, value->name, value->handle, handles->str);
	else if (nearest)
		planner_complain(planner, addressed,
				 _("kit arg \"%s\" is not declared; did you mean \"%s\"?"),
				 value->name, nearest);
	else
		planner_complain(planner, addressed, _("kit arg \"%s\" is not declared"),
				 value->name);
}

static void check_values_are_declared(Planner *planner)
{
	const size_t count = kit_values_count(planner->values);

	for (size_t i = 0; i < count && planner->problem_count < DIAGNOSTICS_LIMIT; i++) {
		const KitValue *value = kit_values_at(planner->values, i);
		bool declared = false;
		for (size_t k = 0; k < planner->units.count && !declared; k++) {
			const Unit *unit = planner->units.items[k];
			const Kit *kit = unit->kit;
			declared = is_addressed(value, unit) && kit_find_arg(kit, value->name);
		}
		if (!declared)
			complain_of_stray_value(planner, value);
	}
}

/* A member's arguments are the set's business: pinned, re-exported or left at their default. */
static const char *member_value(const Unit *unit, const Unit *set, const KitArg *arg)
{
	const YamlNode *node = yaml_get(unit->part->args, arg->name);
	const KitArg *exported = node ? expand_lone_argument(set->kit, node->text) : NULL;

	if (exported)
		return set->values[exported - set->kit->args.items];
	return node ? node->text : arg->default_value;
}

static const char *settle_arg(Planner *planner, const Unit *unit, const KitArg *arg)
{
	Plan *plan = planner->plan;
	const Kit *kit = unit->kit;
	const char *given = kit_values_get(planner->values, kit->source.handle, arg->name);
	const bool at_build = arg->build_arg && !given;
	const char *value = at_build ? expand_build_value(kit, arg) : given;
	KitArg judged = *arg;
	g_autoptr(GError) error = NULL;

	if (at_build)
		judged.build_arg = NULL;
	if (at_build && kit->source.published) {
		value = NULL;
	} else if (kit_arg_check(&judged, value, NULL, &error) == KIT_ARG_VALID) {
		value = arena_strdup(plan->arena, value ? value : arg->default_value);
	} else {
		value = NULL;
		if (planner->mode == PLAN_CREATE || (planner->mode == PLAN_CHECK && given))
			planner_complain(planner, kit, "%s", error->message);
	}
	*arena_append(plan->arena, &plan->args) =
		(PlanArg){ kit->source.handle, arg->name, value, given != NULL };
	return value;
}

/* Whether @part is the kit that @unit's values name. It was loaded before they were all known. */
static bool is_chosen(Planner *planner, const Unit *unit, const KitPart *part)
{
	const Kit *kit = unit->kit;
	const char *asked = part->role == KIT_PART_MEMBER
				    ? NULL
				    : expand_text(kit, planner->scratch, unit->values, part->node);

	if (!asked || g_str_equal(asked, part->reference))
		return true;
	if (planner->mode != PLAN_PREVIEW)
		planner_complain(planner, kit,
				 _("it is loaded with \"%.200s\", so a value cannot choose "
				   "\"%.200s\" now"),
				 part->reference, asked);
	else
		*arena_append(planner->plan->arena, &planner->plan->skipped) = (PlanSkip){
			"kit",
			arena_printf(
				planner->plan->arena,
				_("this preview leaves out \"%.200s\", which create will load"),
				asked),
			false,
			{ kit->source.handle, kit->source.file, part->node->start.line,
			  part->node->start.column }
		};
	return false;
}

static void gather(Planner *planner, const Kit *kit, const Unit *owner, const KitPart *part);

static void gather_parts(Planner *planner, const Unit *unit, bool mixins)
{
	LIST_EACH(part, unit->kit->parts) {
		if ((part->role == KIT_PART_MIXIN) != mixins || !is_chosen(planner, unit, part))
			continue;
		if (part->kit)
			gather(planner, part->kit, unit, part);
		else
			planner_lack(planner, unit->kit, part->node, "kit", part->problem);
	}
}

static void gather(Planner *planner, const Kit *kit, const Unit *owner, const KitPart *part)
{
	Unit *unit = arena_make(planner->scratch, Unit);

	*unit = (Unit){ kit, owner ? owner->top : unit, part };
	const bool member = owner && is_member(unit);
	unit->inherited = member ? owner->inherited : part && part->role == KIT_PART_PARENT;
	unit->values = arena_alloc(planner->scratch, kit->args.count * sizeof(char *));
	LIST_EACH(arg, kit->args)
		unit->values[arg - kit->args.items] =
			member ? member_value(unit, owner, arg) : settle_arg(planner, unit, arg);
	gather_parts(planner, unit, false);
	unit->position = planner->units.count;
	*arena_append(planner->scratch, &planner->units) = unit;
	gather_parts(planner, unit, true);
}

static void check_units(Planner *planner)
{
	g_autoptr(GHashTable) handles = g_hash_table_new(g_str_hash, g_str_equal);

	LIST_EACH(each, planner->units) {
		const Unit *unit = *each;
		const Kit *kit = unit->kit,
			  *twin = g_hash_table_lookup(handles, kit->source.handle);
		if (unit->inherited)
			continue;
		if (twin && g_strcmp0(twin->source.location, kit->source.location) == 0)
			planner_complain(planner, kit, _("it is given twice"));
		else if (twin)
			planner_complain(planner, kit, _("%s is also called \"%s\"; rename one"),
					 twin->source.reference, kit->source.handle);
		else if (kit->kind == KIT_WORKLOAD && planner->workload)
			planner_complain(planner, kit,
					 _("a sandbox has one workload, and %s is another"),
					 planner->workload->kit->source.reference);
		else if (kit->kind == KIT_WORKLOAD)
			planner->workload = unit;
		g_hash_table_insert(handles, (char *)kit->source.handle, (void *)kit);
	}
	if (!planner->workload && planner->mode == PLAN_CREATE && planner->problem_count == 0)
		planner_complain(planner, NULL, _("a sandbox needs a workload, such as \"%s\""),
				 KIT_SHELL);
}

void planner_gather(Planner *planner, const GPtrArray *kits)
{
	Plan *plan = planner->plan;

	for (unsigned i = 0; i < kits->len; i++) {
		Kit *kit = kit_ref(kits->pdata[i]);
		arena_defer(plan->arena, (GDestroyNotify)kit_free, kit);
		*arena_append(plan->arena, &plan->kits) = kit->source;
		gather(planner, kit, NULL, NULL);
	}
	check_units(planner);
	if (planner->mode != PLAN_PREVIEW)
		check_values_are_declared(planner);
}
