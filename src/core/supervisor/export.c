#include "core/supervisor/export.h"

#include "base/files.h"
#include "core/gateway/authority.h"
#include "core/sandbox/lifecycle.h"
#include "core/supervisor/guest.h"

enum {
	PROGRESS_STEP = 16 << 20,
};

static const char *const skipped[] = {
	"/etc/hostname",    "/etc/machine-id",
	"/usr/lib/modules", "/usr/local/share/ca-certificates/proxy-ca.crt",
	"/var/lib/docker",
};

typedef struct {
	ExportSink *sink;
	void *data;
	Job *job;
	uint64_t size;
	bool ended;
	GError *error;
} Export;

static void refuse(Call *call)
{
	stream_close(call_steal_stream(call));
}

static void take_output(const char *bytes, size_t size, void *data)
{
	Export *export = data;
	if (export->error || !export->sink(bytes, size, export->data, &export->error))
		return;
	if ((export->size + size) / PROGRESS_STEP > export->size / PROGRESS_STEP) {
		g_autofree char *amount = g_format_size(export->size + size);
		job_report(export->job, JOB_DETAIL, "%s", amount);
	}
	export->size += size;
}

static void take_end(const Message *done, const GError *problem, void *data)
{
	Export *export = data;
	export->ended = true;
	if (export->error)
		return;
	if (problem)
		export->error = g_error_copy(problem);
	else if (message_number(done, "code", 1) != 0)
		error_set(&export->error, ERROR_FAILED,
			  _("the guest could not read all its files"));
}

static bool run(Guest *guest, Loop *loop, const char *certificate, Export *export, GError **error)
{
	Buffer fields = { 0 };
	fields_add(&fields, "export", "");
	fields_add(&fields, "certificate", certificate);
	for (size_t i = 0; i < G_N_ELEMENTS(skipped); i++)
		fields_add(&fields, "skip", skipped[i]);
	g_autoptr(GuestCall) call = guest_call(guest, CALL_EXEC, &fields, NULL, 0);
	guest_call_follow(call, take_output, take_end, export);
	while (!export->ended && !export->error && job_check(export->job, &export->error) &&
	       guest_check(guest, &export->error))
		loop_turn(loop);
	if (!export->error)
		return true;
	g_propagate_error(error, export->error);
	return false;
}

static void wake(void *data, uint32_t events)
{
}

bool export_files(const Sandbox *sandbox, ExportSink *sink, void *data, Job *job, GError **error)
{
	auto_fd int claim = sandbox_claim(sandbox->id, true, error);
	g_autoptr(Authority) authority =
		claim < 0 ? NULL : authority_open(sandbox->directory, error);
	if (!authority)
		return false;
	if (sandbox_is_running(sandbox))
		return error_set(
			error, ERROR_FAILED,
			_("sandbox '%s' is running; stop it first with \"kitbox stop %s\""),
			sandbox->name, sandbox->name);
	Loop *loop = loop_new();
	if (!loop)
		return error_set_errno(error, "epoll_create");
	Watch cancellation = { wake };
	if (job)
		watch_start(&cancellation, loop, job_cancel_fd(job), EPOLLIN | EPOLLET);

	job_report(job, JOB_STEP, _("Reading the files of %s"), sandbox->name);
	Sandbox bare = *sandbox;
	bare.workspace_count = 0;
	Guest *guest = guest_start(&bare, &(Plan){ 0 }, loop, refuse, NULL, job, error);
	const bool exported = guest && run(guest, loop, authority_pem(authority),
					   &(Export){ sink, data, job }, error);
	g_clear_pointer(&guest, guest_free);
	watch_stop(&cancellation);
	loop_free(loop);
	return exported;
}
