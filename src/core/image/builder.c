#include "core/image/builder.h"

#include <fcntl.h>
#include <glib-unix.h>
#include <unistd.h>

#include "base/files.h"
#include "base/paths.h"
#include "base/process.h"
#include "base/transcript.h"
#include "core/image/archive.h"
#include "core/image/build_history.h"
#include "core/image/context.h"
#include "core/image/image.h"
#include "core/image/launch_config.h"
#include "core/image/shelf.h"
#include "core/policy/log.h"
#include "core/policy/rules.h"
#include "core/sandbox/create.h"
#include "core/sandbox/lifecycle.h"
#include "core/source/cache.h"

#define NAME_PREFIX "kit-builder-"
/* In a builder's environment, with the key of its build. */
#define KEY_VARIABLE "KITBOX_BUILD"

enum {
	MOST_PADDING = 64, /* blocks */
	RECORD_LIMIT = 16 << 20,
};

extern const char recipe_build[];

GPtrArray *builder_list(GError **error)
{
	g_autoptr(GPtrArray) all = sandbox_list(error);
	GPtrArray *builders =
		all ? g_ptr_array_new_with_free_func((GDestroyNotify)sandbox_free) : NULL;
	for (unsigned i = 0; all && i < all->len; i++) {
		const Sandbox *listed = all->pdata[i];
		g_autoptr(Sandbox) sandbox = g_str_has_prefix(listed->name, NAME_PREFIX)
						     ? sandbox_load(listed->id, NULL)
						     : NULL;
		if (sandbox && g_environ_getenv(sandbox->env, KEY_VARIABLE))
			g_ptr_array_add(builders, g_steal_pointer(&sandbox));
	}
	return builders;
}

/* Removes each builder that is @key's, or whose build has lost its lock. */
static void sweep(const char *key)
{
	g_autoptr(GPtrArray) builders = builder_list(NULL);
	for (unsigned i = 0; builders && i < builders->len; i++) {
		const Sandbox *sandbox = builders->pdata[i];
		const char *own = g_environ_getenv(sandbox->env, KEY_VARIABLE);
		if (g_strcmp0(own, key) == 0 || !shelf_is_locked(SHELF_BUILDS, own))
			sandbox_remove(sandbox, NULL);
	}
}

void builder_sweep(void)
{
	sweep(NULL);
}

/* It has no workspace; see root_is_builder(). */
static Sandbox *start_builder(const BuildContext *context, const char *backend, Job *job,
			      GError **error)
{
	g_autofree char *disk = image_builder_ensure(job, error);
	g_autofree char *name = g_strdup_printf(NAME_PREFIX "%.12s", context->key);
	g_autofree char *mark = g_strconcat(KEY_VARIABLE "=", context->key, NULL);
	const SandboxRequest request = { .workload = KIT_SHELL,
					 .name = name,
					 .backend = backend,
					 .env = (const char *const[]){ mark, NULL },
					 .image.builder = disk };
	sweep(context->key);
	g_autoptr(SandboxDraft) draft = disk ? sandbox_draft_new(&request, job, error) : NULL;
	return draft ? sandbox_create(draft, job, error) : NULL;
}

typedef struct {
	int fd;
	ImageArchive *archive;
	GError *error;
} Intake;

/* The output is read as it comes, so that a hostile builder meets the archive's limits. */
static void *take_output(void *data)
{
	Intake *intake = data;
	intake->archive = image_archive_read(intake->fd, NULL, &intake->error);
	/* Closing the pipe on the archive's padding would fail the build. */
	char rest[512];
	for (int i = 0; intake->archive && i < MOST_PADDING; i++)
		if (read(intake->fd, rest, sizeof rest) <= 0)
			break;
	fd_clear(&intake->fd);
	return NULL;
}

static bool run_script(const Sandbox *sandbox, const BuildContext *context, int output, Job *job,
		       GError **error)
{
	g_autofree char *self = paths_self();
	g_autoptr(GStrvBuilder) words = g_strv_builder_new();
	g_strv_builder_add_many(words, self, "exec", "-i", "-u", "root", sandbox->name, "--",
				"bash", "-c", recipe_build, "build", NULL);
	g_strv_builder_addv(words, (const char **)context->options);
	g_auto(GStrv) argv = g_strv_builder_end(words);
	const ProcessFd fds[] = { { context->fd, STDIN_FILENO }, { output, STDOUT_FILENO } };
	const ProcessSpec spec = { .argv = (const char *const *)argv,
				   .name = "buildah",
				   .fds = fds,
				   .fd_count = G_N_ELEMENTS(fds) };
	return process_run(&spec, job, NULL, error);
}

static ImageArchive *run_build(const Sandbox *sandbox, const BuildContext *context, Job *job,
			       GError **error)
{
	/* A wildcard opens no private address, and the user's denies beat it. */
	const char *const allowed[] = { "**", context->mirror_rule, NULL };
	g_autoptr(GPtrArray) rules = rules_add_to(sandbox, RULE_ALLOW, allowed, error);
	int ends[2];
	if (!rules || !g_unix_open_pipe(ends, FD_CLOEXEC, error))
		return NULL;

	Intake intake = { ends[0] };
	GThread *reader = g_thread_new("intake", take_output, &intake);
	g_autoptr(GError) failure = NULL;
	run_script(sandbox, context, ends[1], job, &failure);
	close(ends[1]);
	g_thread_join(reader);

	if (intake.error && job_check(job, NULL))
		g_propagate_prefixed_error(error, g_steal_pointer(&intake.error),
					   _("the builder's output: "));
	else if (failure)
		g_propagate_error(error, g_steal_pointer(&failure));
	else
		return intake.archive;
	g_clear_error(&intake.error);
	g_clear_pointer(&intake.archive, image_archive_free);
	return NULL;
}

/* The builder's log goes with it, so what was blocked is said now. */
static json_t *collect_log(const Sandbox *sandbox, Job *job)
{
	json_t *log = json_array();
	log_settle(sandbox->name, NULL);
	g_autoptr(GPtrArray) totals = log_totals(sandbox->name, NULL);
	for (unsigned i = 0; totals && i < totals->len; i++) {
		const LogTotal *total = totals->pdata[i];
		const LogSubject *subject = &total->subject;
		json_t *row = log_total_to_json(total);
		json_object_set_new(row, "allowed",
				    json_boolean(subject->verdict == VERDICT_ALLOWED));
		json_array_append_new(log, row);
		if (subject->verdict != VERDICT_ALLOWED)
			job_report(job, JOB_WARNING, _("the build was blocked from %s:%u (%s)"),
				   subject->host, subject->port, reason_describe(subject->reason));
	}
	return log;
}

/* What @image adds to the image whose config is @base. */
static OciImage *subtract_base(const OciImage *image, const json_t *base, GError **error)
{
	const size_t inherited =
		json_array_size(json_object_get(json_object_get(base, "rootfs"), "diff_ids"));
	g_autoptr(json_t) layers = json_array();
	json_t *diff_ids = json_array();
	for (size_t i = inherited; i < image->layers.count; i++) {
		json_array_append_new(layers, oci_blob_json(&image->layers.items[i]));
		json_array_append_new(diff_ids, json_text(image->layers.items[i].diff_id));
	}
	g_autoptr(json_t) config = json_copy(image->config);
	json_object_del(config, "history");
	json_object_set_new(config, "rootfs",
			    json_pack("{ss so}", "type", "layers", "diff_ids", diff_ids));
	json_object_set_new(config, "config",
			    config_subtract(json_object_get(image->config, "config"),
					    json_object_get(base, "config")));
	return image_assemble(config, layers, error);
}

static OciImage *read_result(const ImageArchive *output, const PlanLayer *layer, GError **error)
{
	g_autoptr(GPtrArray) images = image_archive_images(output, error);
	if (!images)
		return NULL;
	const OciImage *image = ((const ArchivedImage *)images->pdata[0])->image;
	if (layer->base)
		return oci_image_open(image->digest, error);
	g_autoptr(json_t) base = image_archive_json(output, "base.json", error);
	return base ? subtract_base(image, base, error) : NULL;
}

static OciImage *build(const PlanLayer *layer, const BuildContext *context, const char *backend,
		       json_t **network, Job *job, GError **error)
{
	g_autoptr(Sandbox) sandbox = start_builder(context, backend, job, error);
	if (!sandbox)
		return NULL;
	job_report(job, JOB_STEP, _("Building %s"), layer->kit);
	const int64_t started_at = g_get_real_time();
	g_autoptr(GString) log = g_string_new(NULL);
	g_autoptr(GError) failure = NULL;
	job_transcribe(job, log);
	g_autoptr(ImageArchive) output = run_build(sandbox, context, job, &failure);
	job_transcribe(job, NULL);
	*network = collect_log(sandbox, job);
	g_autoptr(GError) problem = NULL;
	if (!sandbox_remove(sandbox, &problem))
		job_report(job, JOB_WARNING, "%s", problem->message);

	OciImage *image = output ? read_result(output, layer, &failure) : NULL;
	const BuildOutcome outcome = { layer->kit, started_at, image ? image->digest : NULL,
				       failure,	   log->str,   *network };
	g_clear_error(&problem);
	if (!build_history_add(&outcome, &problem))
		job_report(job, JOB_WARNING, "%s", problem->message);
	if (failure)
		g_propagate_error(error, g_steal_pointer(&failure));
	return image;
}

/* The image that @record names, if all of it is still in the cache. */
static OciImage *open_recorded(const json_t *record)
{
	const char *digest = json_get_string(record, "manifest");
	g_autoptr(OciImage) image = digest_is_valid(digest) ? oci_image_open(digest, NULL) : NULL;
	for (size_t i = 0; image && i < image->layers.count; i++)
		if (!blob_exists(image->layers.items[i].digest))
			return NULL;
	return g_steal_pointer(&image);
}

static OciImage *find_or_build(const PlanLayer *layer, const BuildContext *context,
			       const BuildOptions *options, json_t **network, Job *job,
			       GError **error)
{
	g_autofree char *path = shelf_path(SHELF_BUILDS, context->key, ".json");
	g_autofree char *found =
		options->no_cache ? NULL : files_read(path, RECORD_LIMIT, NULL, NULL);
	g_autoptr(json_t) record = found ? json_parse(found, NULL) : NULL;
	g_autoptr(OciImage) image = open_recorded(record);
	if (image) {
		*network = json_incref(json_object_get(record, "network"));
		return g_steal_pointer(&image);
	}
	if (!(image = build(layer, context, options->backend, network, job, error)))
		return NULL;
	g_autoptr(json_t) made =
		json_pack("{ss sO}", "manifest", image->digest, "network", *network);
	g_autofree char *text = json_format(made, JSON_COMPACT);
	return files_write(path, text, -1, 0600, error) ? g_steal_pointer(&image) : NULL;
}

OciImage *builder_ensure(const PlanLayer *layer, const BuildOptions *options, json_t **network,
			 Job *job, GError **error)
{
	auto_fd int hold = cache_hold(error);
	g_autoptr(BuildContext) context = hold < 0 ? NULL : context_new(layer, options, job, error);
	auto_fd int lock = context ? shelf_lock(SHELF_BUILDS, context->key, job, error) : -1;
	g_autoptr(json_t) log = NULL;
	OciImage *image =
		lock < 0 ? NULL
			 : find_or_build(layer, context, options ? options : &(BuildOptions){ 0 },
					 &log, job, error);
	if (!image && job_check(job, NULL))
		g_prefix_error(error, _("cannot build kit \"%s\": "), layer->kit);
	if (network)
		*network = g_steal_pointer(&log);
	return image;
}
