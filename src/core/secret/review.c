#include "core/secret/review.h"

#include "core/policy/rules.h"
#include "core/sandbox/store.h"
#include "core/secret/bindings.h"
#include "core/secret/wants.h"

/* What could be sent: a stored key, and tokens that are stored or that a login in the guest brings.
 */
static GPtrArray *list_domains(const Want *want, bool bound)
{
	GPtrArray *domains = want->key ? want_domains(want, SECRET_KEY, bound) : g_ptr_array_new();
	g_autoptr(GPtrArray) more = want_domains(want, SECRET_OAUTH, bound);
	for (guint i = 0; !want->passthrough && i < more->len; i++)
		if (!g_ptr_array_find_with_equal_func(domains, more->pdata[i], g_str_equal, NULL))
			g_ptr_array_add(domains, more->pdata[i]);
	return domains;
}

static bool seek_bindings(const Want *want, bool asks, bool *usable, Job *job, GError **error)
{
	const PlanCredential *credential = &want->credential;
	g_autoptr(GPtrArray) bound = list_domains(want, true);
	g_autoptr(GPtrArray) unbound = list_domains(want, false);
	*usable = bound->len > 0;
	for (guint i = 0; i < unbound->len; i++) {
		const char *const domains[] = { unbound->pdata[i], NULL };
		g_autoptr(GError) problem = NULL;
		g_auto(GStrv) spelt = bindings_spell(domains, &problem);
		g_autofree char *command = bindings_command(credential->service, *domains);
		if (!spelt) {
			job_report(job, JOB_WARNING, _("kit \"%s\": %s"), credential->origin.kit,
				   problem->message);
		} else if (asks &&
			   job_confirm(job,
				       _("Kit %s asks to send your %s secret to %s. Allow that, "
					 "for this and any later kit?"),
				       credential->origin.kit, credential->service, *domains)) {
			if (!bindings_add(credential->service, domains, error))
				return false;
			*usable = true;
		} else {
			job_report(job, JOB_WARNING,
				   _("kit \"%s\": your %s secret is not sent to %s. To allow that, "
				     "run: %s"),
				   credential->origin.kit, credential->service, *domains, command);
		}
	}
	return job_check(job, error);
}

static bool report_lack(const Want *want, Job *job, GError **error)
{
	const PlanCredential *credential = &want->credential;
	const bool stored = want->key || credential->oauth.declared;
	g_autofree char *text =
		stored ? g_strdup_printf(_("kit \"%s\" needs the secret %s, which is bound to none "
					   "of its domains"),
					 credential->origin.kit, credential->service)
		       : g_strdup_printf(_("kit \"%s\" needs a secret that is not stored; run: "
					   "kitbox secret set %s"),
					 credential->origin.kit, credential->service);
	if (credential->required)
		return error_set(error, ERROR_INVALID, "%s", text);
	if (credential->wanted)
		job_report(job, JOB_WARNING, "%s", text);
	return true;
}

static bool store_passthrough(const Sandbox *record, const char *service, bool on, GError **error)
{
	g_autoptr(sqlite3) db = store_open(error);
	return db &&
	       database_run(db, error,
			    on ? "INSERT INTO passthroughs (sandbox_id, service) VALUES (?, ?)"
			       : "DELETE FROM passthroughs WHERE sandbox_id = ? AND service = ?",
			    "ss", record->id, service);
}

bool secrets_set_passthrough(const Sandbox *record, const char *service, bool on, GError **error)
{
	g_autoptr(Wants) wants = wants_load(record, NULL, error);
	if (!wants)
		return false;
	LIST_EACH(want, wants->list)
		if (want->credential.oauth.passthrough &&
		    g_str_equal(want->credential.service, service))
			return want->passthrough == on ||
			       (store_passthrough(record, service, on, error) &&
				policy_publish(CHANGE_SECRETS, record, error));
	return error_set(error, ERROR_NOT_FOUND,
			 _("no kit of sandbox '%s' asks for the real tokens of %s"), record->name,
			 service);
}

void secrets_trim_passthroughs(const Sandbox *record, const Plan *plan)
{
	g_autoptr(json_t) asked = json_array();
	LIST_EACH(credential, plan->credentials)
		if (credential->oauth.passthrough)
			json_array_append_new(asked, json_string(credential->service));
	g_autofree char *services = json_format(asked, JSON_COMPACT);
	g_autoptr(sqlite3) db = store_open(NULL);
	if (db)
		database_run(db, NULL,
			     "DELETE FROM passthroughs WHERE sandbox_id = ?"
			     " AND service NOT IN (SELECT value FROM json_each(?))",
			     "ss", record->id, services);
}

static bool review(const Sandbox *record, Want *want, bool asks, Job *job, GError **error)
{
	const PlanCredential *credential = &want->credential;
	if (credential->oauth.passthrough && !want->passthrough) {
		want->passthrough =
			asks &&
			job_confirm(job,
				    _("Kit %s asks to keep the real tokens of a %s login inside "
				      "sandbox %s, where any program can read them. Allow that?"),
				    credential->origin.kit, credential->service, record->name);
		if (!want->passthrough)
			job_report(job, JOB_WARNING,
				   _("kit \"%s\": %s tokens stay on the host, and the guest gets "
				     "stand-ins. To give it the real ones, run: kitbox secret "
				     "passthrough on %s --sandbox %s"),
				   credential->origin.kit, credential->service, credential->service,
				   record->name);
		else if (!store_passthrough(record, credential->service, true, error))
			return false;
	}
	bool usable = false;
	return seek_bindings(want, asks, &usable, job, error) &&
	       (usable || want->passthrough || report_lack(want, job, error));
}

bool secrets_review_kits(const Sandbox *record, const Plan *plan, bool unattended, Job *job,
			 GError **error)
{
	/* They are read anew for each, since an answer may bind what the next one names. */
	for (size_t i = 0; i < plan->credentials.count; i++) {
		g_autoptr(Wants) wants = wants_load(record, plan, error);
		if (!wants || !review(record, &wants->list.items[i], !unattended, job, error))
			return false;
	}
	return true;
}
