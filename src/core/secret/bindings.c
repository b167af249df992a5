#include "core/secret/bindings.h"

#include "base/text.h"
#include "core/match/host.h"
#include "core/policy/rules.h"
#include "core/sandbox/store.h"
#include "core/secret/services.h"

static void binding_free(void *data)
{
	Binding *binding = data;
	g_free(binding->service);
	g_free(binding->domain);
	g_free(binding);
}

static void append(GPtrArray *bindings, const char *service, const char *domain, bool builtin)
{
	const Binding binding = { g_strdup(service), g_strdup(domain), builtin };
	g_ptr_array_add(bindings, g_memdup2(&binding, sizeof binding));
}

GPtrArray *bindings_list(const char *service, GError **error)
{
	g_autoptr(GPtrArray) bindings = g_ptr_array_new_with_free_func(binding_free);
	for (const Service *known = services_builtin; known->name; known++)
		for (const char *const *domain = known->domains; *domain; domain++)
			if (!service || g_str_equal(service, known->name))
				append(bindings, known->name, *domain, true);

	g_autoptr(sqlite3) db = store_open(error);
	g_autoptr(sqlite3_stmt) row =
		db ? database_query(db, error,
				    "SELECT service, domain FROM bindings"
				    " WHERE ?1 IS NULL OR service = ?1 ORDER BY service, domain",
				    "s", service)
		   : NULL;
	if (!row)
		return NULL;
	GError *failure = NULL;
	while (database_next(row, &failure))
		append(bindings, database_text(row, 0), database_text(row, 1), false);
	if (!failure)
		return g_steal_pointer(&bindings);
	g_propagate_error(error, failure);
	return NULL;
}

char **bindings_spell(const char *const *domains, GError **error)
{
	g_autoptr(GStrvBuilder) spellings = g_strv_builder_new();
	for (const char *const *domain = domains; *domain; domain++) {
		HostPattern pattern;
		if (!host_pattern_parse(&pattern, *domain, error))
			return NULL;
		if (pattern.kind == PATTERN_ALL ||
		    (pattern.kind == PATTERN_RANGE && pattern.bits < ADDRESS_BITS)) {
			error_set(error, ERROR_INVALID,
				  _("a secret goes to hosts that you name, and \"%s\" names none"),
				  *domain);
			return NULL;
		}
		g_autofree char *spelling = host_pattern_format(&pattern);
		g_strv_builder_add(spellings, spelling);
	}
	return g_strv_builder_end(spellings);
}

static bool change_one(sqlite3 *db, const char *service, const char *domain, bool add,
		       GError **error)
{
	const Service *known = service_find(service);
	if (known && g_strv_contains(known->domains, domain))
		return add ||
		       error_set(error, ERROR_INVALID,
				 _("%s comes bound to %s; a deny rule keeps sandboxes from it"),
				 service, domain);
	if (add)
		return database_run(
			db, error, "INSERT OR IGNORE INTO bindings (service, domain) VALUES (?, ?)",
			"ss", service, domain);
	return database_run(db, error, "DELETE FROM bindings WHERE service = ? AND domain = ?",
			    "ss", service, domain) &&
	       (sqlite3_changes(db) > 0 ||
		error_set(error, ERROR_NOT_FOUND, _("%s is not bound to %s"), service, domain));
}

static bool change(const char *service, const char *const *domains, bool add, GError **error)
{
	g_auto(GStrv) spellings =
		service_check_name(service, error) ? bindings_spell(domains, error) : NULL;
	g_autoptr(sqlite3) db = spellings ? store_open(error) : NULL;
	if (!db || !database_run(db, error, "BEGIN IMMEDIATE", ""))
		return false;
	for (char **domain = spellings; *domain; domain++)
		if (!change_one(db, service, *domain, add, error))
			return false;
	return database_run(db, error, "COMMIT", "") && policy_publish(CHANGE_SECRETS, NULL, error);
}

bool bindings_add(const char *service, const char *const *domains, GError **error)
{
	return change(service, domains, true, error);
}

bool bindings_remove(const char *service, const char *const *domains, GError **error)
{
	return change(service, domains, false, error);
}

char *bindings_command(const char *service, const char *domain)
{
	g_autofree char *name = text_shell_word(service);
	g_autofree char *word = text_shell_word(domain);
	return g_strdup_printf("kitbox secret bind %s %s%s", name, *domain == '-' ? "-- " : "",
			       word);
}
