#include "core/supervisor/files.h"

#include <string.h>

#include "base/files.h"
#include "core/kit/delta.h"
#include "core/sandbox/root.h"
#include "core/secret/guest.h"

#define CA_BUNDLE_LIMIT ((size_t)16 << 20)
#define CA_DIRECTORY "/usr/local/share/ca-certificates"

enum {
	MAX_READ = 4 * 1024 * 1024,
};

static GuestCall *send_file(Guest *guest, const char *path, FileWhen when, Buffer *fields,
			    const char *content, size_t size)
{
	fields_add(fields, "path", path);
	fields_add_number(fields, "when", when);
	return guest_call(guest, CALL_FILE, fields, content, size);
}

bool guest_files_write_system(Supervisor *supervisor, GError **error)
{
	g_autofree char *extra = gateway_extra_ca_pem(error);
	if (!extra)
		return false;
	const Sandbox *sandbox = supervisor->sandbox;
	const char *ca = gateway_ca_pem(supervisor->gateway);
	/* An image that trusts nobody gets the authorities that the host trusts. */
	g_autofree char *usual = root_lacks_ca_bundle(sandbox)
					 ? files_read(GUEST_CA_BUNDLE, CA_BUNDLE_LIMIT, NULL, NULL)
					 : NULL;
	g_autofree char *trusted = g_strconcat(usual ? usual : "", "\n", ca, extra, NULL);
	g_autofree char *hostname = g_strconcat(sandbox->name, "\n", NULL);
	g_autofree char *machine_id =
		g_compute_checksum_for_string(G_CHECKSUM_MD5, sandbox->id, -1);
	g_autofree char *machine_line = g_strconcat(machine_id, "\n", NULL);
	g_autofree char *hosts =
		g_strconcat("127.0.0.1\tlocalhost\n::1\tlocalhost\n" GUEST_GATEWAY_ADDRESS
			    "\t" GUEST_PROXY_HOST "\n127.0.1.1\t",
			    hostname, NULL);

	/* The copies in CA_DIRECTORY return to the bundle whenever a package rebuilds it. */
	const struct {
		const char *path;
		const char *text;
		FileWhen when;
	} files[] = {
		{ "/etc/hostname", hostname, FILE_ANEW },
		{ "/etc/hosts", hosts, FILE_ANEW },
		{ "/etc/resolv.conf", "nameserver " GUEST_GATEWAY_ADDRESS "\n", FILE_ANEW },
		{ "/etc/machine-id", machine_line, FILE_ANEW },
		{ CA_DIRECTORY "/proxy-ca.crt", ca },
		{ CA_DIRECTORY "/extra-ca.crt", extra },
		{ GUEST_CA_BUNDLE, trusted, FILE_APPEND },
	};
	g_autoptr(GPtrArray) calls =
		g_ptr_array_new_with_free_func((GDestroyNotify)guest_call_free);
	for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
		if (*files[i].text)
			g_ptr_array_add(calls, send_file(supervisor->guest, files[i].path,
							 files[i].when, &(Buffer){ 0 },
							 files[i].text, strlen(files[i].text)));
	for (unsigned i = 0; i < calls->len; i++)
		if (!guest_call_wait(calls->pdata[i], GUEST_TIMEOUT_MS, supervisor->job, error))
			return false;
	return true;
}

static bool write_kit_file(Supervisor *supervisor, const PlanFile *file, GError **error)
{
	Buffer fields = { 0 };
	fields_add(&fields, "user", file->root_owned ? "0:0" : supervisor->environment->user);
	fields_add_number(&fields, "mode", file->mode);
	g_autoptr(GuestCall) call = send_file(supervisor->guest, file->path,
					      file->overwrite ? FILE_REPLACE : FILE_IF_MISSING,
					      &fields, file->content, file->size);

	const Message *done = guest_call_wait(call, GUEST_TIMEOUT_MS, supervisor->job, error);
	if (!done)
		g_prefix_error(error, _("kit \"%s\": "), file->origin.kit);
	else if (message_number(done, "skipped", 0))
		job_report(supervisor->job, JOB_WARNING,
			   _("kit \"%s\": skipped %s, since the workspace has a different one"),
			   file->origin.kit, file->path);
	return done;
}

bool guest_files_write_stage(Supervisor *supervisor, PlanFileStage stage, bool starting,
			     GError **error)
{
	LIST_EACH(file, supervisor->plan->files) {
		const bool due = (starting && file->every_start) ||
				 (supervisor->applied != supervisor->plan &&
				  !delta_has_file(supervisor->applied, file));
		g_autoptr(GError) problem = NULL;
		if (file->stage != stage || !due || write_kit_file(supervisor, file, &problem))
			continue;
		if (!supervisor_tolerate(supervisor, g_steal_pointer(&problem), error))
			return false;
	}
	return true;
}

bool guest_files_remove_old(Supervisor *supervisor, GError **error)
{
	if (!supervisor->applied || supervisor->applied == supervisor->plan)
		return true;
	LIST_EACH(file, supervisor->applied->files) {
		if (delta_has_file(supervisor->plan, file))
			continue;
		g_autoptr(GuestCall) call = send_file(supervisor->guest, file->path, FILE_REMOVE,
						      &(Buffer){ 0 }, file->content, file->size);
		if (!guest_call_wait(call, GUEST_TIMEOUT_MS, supervisor->job, error))
			return false;
	}
	return true;
}

bool guest_files_write_text(Supervisor *supervisor, const char *path, const char *text,
			    FileWhen when, GError **error)
{
	Buffer fields = { 0 };
	fields_add(&fields, "user", supervisor->environment->user);
	g_autoptr(GuestCall) call =
		send_file(supervisor->guest, path, when, &fields, text, strlen(text));
	return guest_call_wait(call, GUEST_TIMEOUT_MS, supervisor->job, error);
}

static void collect(const char *bytes, size_t size, void *data)
{
	GString *text = data;
	if (text->len <= MAX_READ)
		g_string_append_len(text, bytes, (gssize)size);
}

char *guest_files_read(Supervisor *supervisor, const char *path, GError **error)
{
	g_autoptr(GString) text = g_string_new(NULL);
	Buffer fields = { 0 };
	fields_add(&fields, "path", path);
	g_autoptr(GuestCall) call = guest_call(supervisor->guest, CALL_READ, &fields, NULL, 0);
	guest_call_follow(call, collect, NULL, text);
	return guest_call_wait(call, GUEST_TIMEOUT_MS, supervisor->job, error)
		       ? g_string_free(g_steal_pointer(&text), FALSE)
		       : NULL;
}

bool guest_files_write_logins(Supervisor *supervisor, GError **error)
{
	if (supervisor->plan->credentials.count == 0)
		return true;
	g_autoptr(Wants) wants = wants_load(supervisor->sandbox, supervisor->plan, error);
	if (!wants)
		return false;
	LIST_EACH(want, wants->list) {
		g_autoptr(GError) problem = NULL;
		PlanFile file;
		if (secrets_guest_has_file(want) &&
		    !(secrets_guest_file(want, wants->arena, &file, &problem) &&
		      write_kit_file(supervisor, &file, &problem)) &&
		    !supervisor_tolerate(supervisor, g_steal_pointer(&problem), error))
			return false;
	}
	return true;
}
