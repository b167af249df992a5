#include "tui/views/secret_sheet.h"

#include "base/arena.h"
#include "base/text.h"
#include "core/secret/secrets.h"
#include "core/secret/services.h"
#include "tui/app.h"
#include "tui/task.h"
#include "tui/views/scope_field.h"

typedef struct {
	Arena *arena;
	SecretDraft draft;
} Deposit;

static void offer_services(void *owner, const FormField *field, Menu *menu)
{
	for (const Service *service = services_builtin; service->name; service++)
		menu_add(menu, service->name, service->domains[0]);
}

static void offer_sources(void *owner, const FormField *field, Menu *menu)
{
	menu_add(menu, secret_source_names[SECRET_FROM_VALUE], _("typed or pasted here"));
	menu_add(menu, secret_source_names[SECRET_FROM_COMMAND],
		 _("printed by a command on this machine"));
	menu_add(menu, secret_source_names[SECRET_FROM_REFERENCE], _("in 1Password or AWS"));
}

static SecretDraft read_draft(const Form *form)
{
	SecretSource source = SECRET_SOURCES - 1;

	while (source > 0 && g_strcmp0(secret_source_names[source], sheet_value(form, "source")))
		source--;
	return (SecretDraft){ scope_field_value(form),
			      SECRET_KEY,
			      sheet_value(form, "service"),
			      source,
			      sheet_value(form, secret_source_names[source]),
			      SECRET_DEFAULT_REFRESH };
}

static void declare(void *view, Form *form)
{
	static const char *const labels[] = { N_("Value"), N_("Command"), N_("Reference") };
	FormField *service = form_add(
		form, &(FormSpec){ FORM_CHOICE, "service", _("Service"), .required = true,
				   .invitation = _("type a name"), .offer = offer_services });
	GError *error = NULL;

	scope_field_add(form);
	form_add(form, &(FormSpec){ FORM_CHOICE, "source", _("Source"),
				    .placeholder = secret_source_names[SECRET_FROM_VALUE],
				    .offer = offer_sources });
	const SecretDraft draft = read_draft(form);
	/* Each source has a field of its own, so that a value never shows as a command. */
	sheet_judge(
		form_add(form,
			 &(FormSpec){ FORM_TEXT, secret_source_names[draft.source],
				      _(labels[draft.source]),
				      _("It replaces any that this service has in this scope, and "
					"never enters a sandbox."),
				      .required = true,
				      .masked = draft.source == SECRET_FROM_VALUE }),
		NULL);
	if (draft.name)
		service_check_name(draft.name, &error);
	sheet_judge(service, error);
}

static char *command(void *view, const Form *form)
{
	static const char *const flags[] = { NULL, "--command", "--ref" };
	const SecretDraft draft = read_draft(form);
	GString *line = g_string_new(PACKAGE " secret set");

	text_add_shell_word(line, NULL, draft.name);
	text_add_shell_word(line, "--sandbox", draft.sandbox);
	text_add_shell_word(line, flags[draft.source], flags[draft.source] ? draft.text : NULL);
	return g_string_free(line, false);
}

static bool store(void *data, Job *job, GError **error)
{
	g_autoptr(Secret) secret = secrets_set(&((Deposit *)data)->draft, job, error);
	return secret != NULL;
}

static void on_stored(void *view, void *data)
{
	app_say(((View *)view)->app, ROLE_GOOD, _("Stored the secret for %s."),
		((Deposit *)data)->draft.name);
}

static void free_deposit(void *data)
{
	arena_free(((Deposit *)data)->arena);
}

static void submit(void *view, const Form *form)
{
	static const TaskOps ops = { store, .done = on_stored, .free = free_deposit };
	Arena *arena = arena_new();
	Deposit *deposit = arena_make(arena, Deposit);
	SecretDraft *draft = &deposit->draft;

	*deposit = (Deposit){ arena, read_draft(form) };
	draft->sandbox = arena_strdup(arena, draft->sandbox);
	draft->name = arena_strdup(arena, draft->name);
	draft->text = arena_strdup(arena, draft->text);
	task_start(view, &ops, deposit, _("Storing the secret"));
}

void secret_sheet_open(View *view)
{
	static const SheetOps ops = { N_("New secret"), N_("Store"), declare, command, submit };
	sheet_open(view, &ops);
}
