/* kit edit: one subcommand for each kind of entry, with an option for each of its fields. */
#include "cli/kit_patch.h"
#include "cli/output.h"
#include "core/kit/edit/extract.h"

static const Option write_options[] = {
	{ "dry-run", 0, NULL, N_("Show the change, and write nothing") },
	{ 0 },
};

static const Option entry_options[] = {
	{ "number", 0, "N", N_("Change the one that \"kit edit ls\" gives this number") },
	{ "unset", 0, "FIELD", N_("Take a field out"), .repeatable = true },
	{ "remove", 0, NULL, N_("Remove it") },
	{ 0 },
};

static const Option extract_options[] = {
	{ "line", 0, "N", N_("Replace it on this line; by default, wherever it is a whole word"),
	  .repeatable = true },
	{ 0 },
};

static Option field_options[ENTRY_KINDS][ENTRY_FIELDS];

__attribute__((constructor)) static void describe_fields(void)
{
	for (EntryKind kind = 0; kind < ENTRY_KINDS; kind++) {
		Option *option = field_options[kind];
		for (const EntryField *field = entry_schemas[kind].fields + 1; field->name; field++)
			*option++ = (Option){ field->name, 0,
					      field->type == ENTRY_SWITCH ? NULL : "TEXT",
					      field->help };
	}
}

static bool read_fields(const Call *call, Entry *entry, const char *key, GError **error)
{
	const char *const *unset = call_values(call, "unset");
	unsigned known = 0;

	if (key)
		entry->values[ENTRY_KEY] = key;
	for (const EntryField *field = entry_schemas[entry->kind].fields + 1; field->name;
	     field++) {
		if (call_has(call, field->name))
			entry->values[field->id] = field->type == ENTRY_SWITCH
							   ? ENTRY_YES
							   : call_value(call, field->name);
		if (g_strv_contains(unset, field->name)) {
			entry->values[field->id] = NULL;
			known++;
		}
	}
	if (call_has(call, "default") && call_has(call, "required"))
		return error_set(error, ERROR_INVALID,
				 _("give only one of --default and --required"));
	return known == g_strv_length((char **)unset) ||
	       error_set(error, ERROR_INVALID, _("--unset takes the name of an option, once each"));
}

/* Takes @patch. */
static bool finish(const Call *call, Patch *taken, GError **error)
{
	g_autoptr(Patch) patch = taken;
	if (!patch)
		return false;
	kit_patch_print(patch);
	return call_has(call, "dry-run") || kit_patch_write(patch, error);
}

static bool run_entry(Call *call, GError **error)
{
	EntryKind kind = 0;
	while (!g_str_equal(entry_schemas[kind].name, call->command->name))
		kind++;
	g_autoptr(Kit) kit = patch_load_kit(call->args[0], error);
	g_autoptr(Arena) arena = arena_new();
	unsigned number = 0;
	if (!kit || !call_number(call, "number", G_MAXINT, &number, error))
		return false;

	const Entries entries = entries_of(kit, arena);
	const bool numbered = call_has(call, "number"), removing = call_has(call, "remove");
	Entry new = entry_new(kit, kind);
	if (!read_fields(call, &new, call->args[1], error))
		return false;
	const Entry *old = numbered ? NULL : entries_find(&entries, &new);
	LIST_EACH(entry, entries)
		if (entry->kind == kind && entry->number == number)
			old = entry;
	if (!old && (numbered || removing))
		return error_set(error, ERROR_NOT_FOUND,
				 _("the kit has no such entry; \"kitbox kit edit ls\" gives each "
				   "one's number"));
	if (old) {
		new = *old;
		read_fields(call, &new, call->args[1], NULL);
	}
	return finish(call,
		      patch_new(kit, entry_edit(kit, old, removing ? NULL : &new, error), error),
		      error);
}

static bool run_extract(Call *call, GError **error)
{
	g_autoptr(Kit) kit = patch_load_kit(call->args[0], error);
	g_autoptr(Arena) arena = arena_new();
	const char *value = call->args[1];
	Entry argument = { ENTRY_ARG,
			   { [ENTRY_DEFAULT] = call_has(call, "required") ? NULL : value } };
	if (!kit || !read_fields(call, &argument, call->args[2], error))
		return false;

	const Occurrences places = extract_find(kit, value, arena);
	const char *const *lines = call_values(call, "line");
	LIST_EACH(place, places)
		if (*lines)
			place->chosen =
				g_strv_contains(lines, arena_printf(arena, "%u", place->line)) ||
				g_strv_contains(lines, arena_printf(arena, "%u:%u", place->line,
								    place->column));
	return finish(
		call,
		patch_new(kit, extract_argument(kit, value, &places, &argument, error), error),
		error);
}

static bool run_undo(Call *call, GError **error)
{
	return finish(call, patch_undo(call->args[0], error), error);
}

static bool run_list(Call *call, GError **error)
{
	g_autoptr(Kit) kit = patch_load_kit(call->args[0], error);
	if (!kit)
		return false;
	g_autoptr(Arena) arena = arena_new();
	g_autoptr(Table) table = table_new(5);
	const Entries entries = entries_of(kit, arena);

	table_add(table, _("KIND"), _("NUMBER"), _("LINE"), _("WHEN"), _("WHAT"));
	LIST_EACH(entry, entries)
		table_add(table, entry_schemas[entry->kind].name,
			  arena_printf(arena, "%u", entry->number),
			  arena_printf(arena, "%u", entry->line), entry->values[ENTRY_PHASE],
			  arena_printf(arena, "%s%s", entry->values[ENTRY_DENY] ? "deny " : "",
				       entry->values[ENTRY_KEY]));
	table_print(table, 0);
	return true;
}

#define ENTRY_COMMAND_ROW(name, kind, key, summary)                                                \
	{                                                                                          \
		name, "KIT [" key "]", summary,                                                    \
			.min_args = 1, .max_args = 2,                                              \
			.options = { field_options[kind], entry_options, write_options },          \
			.run = run_entry                                                           \
	}

static const Command edits[] = {
	{ "ls", "KIT", N_("List what can be changed"), .min_args = 1, .max_args = 1,
	  .run = run_list },
	ENTRY_COMMAND_ROW("arg", ENTRY_ARG, "NAME", N_("Add or change an argument")),
	ENTRY_COMMAND_ROW("rule", ENTRY_RULE, "HOST", N_("Add or change a network rule")),
	ENTRY_COMMAND_ROW("hook", ENTRY_HOOK, "COMMAND", N_("Add or change a hook")),
	ENTRY_COMMAND_ROW("file", ENTRY_FILE, "PATH", N_("Add or change a file")),
	ENTRY_COMMAND_ROW("credential", ENTRY_CREDENTIAL, "SERVICE",
			  N_("Add or change a credential")),
	ENTRY_COMMAND_ROW("domain", ENTRY_INJECT, "DOMAIN",
			  N_("Add or change a domain that gets a credential")),
	{ "extract", "KIT VALUE NAME", N_("Make a hard-coded value an argument"), .min_args = 3,
	  .max_args = 3, .options = { field_options[ENTRY_ARG], extract_options, write_options },
	  .run = run_extract },
	{ "undo", "KIT", N_("Take back the last edit"), .min_args = 1, .max_args = 1,
	  .options = { write_options }, .run = run_undo },
	{ 0 },
};

const Command kit_edit_commands[] = {
	{ .name = "edit",
	  .summary = N_("Change a kit's source, and only the lines concerned"),
	  .subcommands = edits },
	{ 0 },
};
