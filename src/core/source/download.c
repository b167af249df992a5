#include "core/source/download.h"

#include <inttypes.h>

enum {
	HTTP_PARTIAL_CONTENT = 206,
	WORKER_LIMIT = 4,
	PROGRESS_INTERVAL = 100 * G_TIME_SPAN_MILLISECOND,
};

char *download_manifest(Registry *registry, const char *version, Job *job, GError **error)
{
	g_autofree char *path = g_strconcat("manifests/", version, NULL);
	const RegistryRequest request = { path, { "GET", OCI_ACCEPT } };
	g_autoptr(Reply) reply = registry_request(registry, &request, job, error);
	g_autoptr(BlobWriter) writer = reply ? blob_writer_new(error) : NULL;

	if (!writer || !blob_writer_write(writer, reply->body->str, reply->body->len, error))
		return NULL;
	const char *claimed =
		digest_is_valid(version) ? version : reply_header(reply, "docker-content-digest");
	return blob_writer_commit(writer, digest_is_valid(claimed) ? claimed : NULL, error);
}

typedef struct {
	const OciBlob *blob;
	BlobWriter *writer;
	_Atomic uint64_t *progress;
	bool receiving;
	char range[64];
} Download;

static void ask_for_the_rest(TransferSpec *spec)
{
	Download *download = spec->context;
	const uint64_t size = blob_writer_size(download->writer);

	download->receiving = false;
	g_snprintf(download->range, sizeof download->range, "Range: bytes=%" PRIu64 "-", size);
	spec->header = size ? download->range : NULL;
}

static bool receive(const Reply *reply, const void *data, size_t size, void *context,
		    GError **error)
{
	Download *download = context;
	BlobWriter *writer = download->writer;

	if (!download->receiving && reply->status != HTTP_PARTIAL_CONTENT &&
	    !blob_writer_restart(writer, error))
		return false;
	download->receiving = true;
	if (blob_writer_size(writer) + size > download->blob->size)
		return blob_writer_restart(writer, error) &&
		       error_set(error, ERROR_INVALID,
				 _("%s is longer than its stated %" PRIu64 " bytes"),
				 download->blob->digest, download->blob->size);
	if (download->progress)
		*download->progress = blob_writer_size(writer) + size;
	return blob_writer_write(writer, data, size, error);
}

static bool complete(Registry *registry, Download *download, Job *job, GError **error)
{
	const OciBlob *blob = download->blob;

	if (blob_writer_size(download->writer) < blob->size) {
		g_autofree char *path = g_strconcat("blobs/", blob->digest, NULL);
		const RegistryRequest request = { path,
						  { "GET", .sink = receive, .context = download },
						  .prepare = ask_for_the_rest };
		g_autoptr(Reply) reply = registry_request(registry, &request, job, error);
		if (!reply)
			return false;
	}
	g_autofree char *digest = blob_writer_commit(download->writer, blob->digest, error);
	return digest && (blob_is_whole(digest, blob->size) ||
			  error_set(error, ERROR_INVALID,
				    _("%s does not have its stated size of %" PRIu64 " bytes"),
				    digest, blob->size));
}

bool download_blob(Registry *registry, const OciBlob *blob, _Atomic uint64_t *progress, Job *job,
		   GError **error)
{
	for (bool resume = true; !blob_is_whole(blob->digest, blob->size); resume = false) {
		if (!registry)
			return error_set(error, ERROR_NOT_FOUND, _("%s is not in the cache"),
					 blob->digest);
		g_autoptr(BlobWriter) writer = blob_writer_resume(blob->digest, job, error);
		if (!writer || (!resume && !blob_writer_restart(writer, error)))
			return false;
		if (blob_is_whole(blob->digest, blob->size))
			break;

		g_autoptr(GError) problem = NULL;
		const bool inherited = blob_writer_size(writer) > 0;
		if (complete(registry, &(Download){ blob, writer, progress }, job, &problem))
			break;
		/* The fault may lie in the part that an earlier command left. */
		if (!inherited || !error_is(problem, ERROR_INVALID)) {
			g_propagate_error(error, g_steal_pointer(&problem));
			return false;
		}
	}
	return true;
}

static bool fetch_blob(const OciImage *image, Registry **registry, const OciBlob *blob,
		       _Atomic uint64_t *progress, Job *job, GError **error)
{
	if (image->name && !*registry)
		*registry = registry_open(image->name, REGISTRY_PULL, error);
	return (*registry || !image->name) && download_blob(*registry, blob, progress, job, error);
}

bool oci_fetch_blob(const OciImage *image, const OciBlob *blob, Job *job, GError **error)
{
	g_autoptr(Registry) registry = NULL;
	return fetch_blob(image, &registry, blob, NULL, job, error);
}

typedef struct {
	_Atomic uint64_t progress;
	bool done;
} Layer;

struct OciFetch {
	const OciImage *image;
	Job *job; /* the workers', cancelled to stop them */
	GPtrArray *workers;
	GMutex lock; /* for all below */
	GCond changed;
	Layer *layers;
	size_t next;
	GError *error; /* the first */
};

static void *work(void *data)
{
	OciFetch *fetch = data;
	g_autoptr(Registry) registry = NULL;

	g_mutex_lock(&fetch->lock);
	while (!fetch->error && fetch->next < fetch->image->layers.count) {
		const OciBlob *blob = &fetch->image->layers.items[fetch->next];
		Layer *layer = &fetch->layers[fetch->next++];
		g_autoptr(GError) problem = NULL;

		g_mutex_unlock(&fetch->lock);
		const bool done = job_check(fetch->job, &problem) &&
				  fetch_blob(fetch->image, &registry, blob, &layer->progress,
					     fetch->job, &problem);
		g_mutex_lock(&fetch->lock);
		layer->done |= done;
		if (!fetch->error)
			fetch->error = g_steal_pointer(&problem);
		g_cond_broadcast(&fetch->changed);
	}
	g_mutex_unlock(&fetch->lock);
	return NULL;
}

static void join(void *thread)
{
	g_thread_join(thread);
}

OciFetch *oci_fetch_start(const OciImage *image)
{
	static const JobOps silent = { 0 };
	OciFetch *fetch = g_new(OciFetch, 1);
	unsigned missing = 0;

	*fetch = (OciFetch){ image, job_new(&silent, NULL), g_ptr_array_new_with_free_func(join),
			     .layers = g_new0(Layer, image->layers.count) };
	g_mutex_init(&fetch->lock);
	g_cond_init(&fetch->changed);
	for (size_t i = 0; i < image->layers.count; i++) {
		const OciBlob *blob = &image->layers.items[i];
		fetch->layers[i].done = blob_is_whole(blob->digest, blob->size);
		missing += !fetch->layers[i].done;
	}
	while (fetch->workers->len < MIN(missing, WORKER_LIMIT))
		g_ptr_array_add(fetch->workers, g_thread_new("download", work, fetch));
	return fetch;
}

void oci_fetch_free(OciFetch *fetch)
{
	job_cancel(fetch->job);
	g_ptr_array_unref(fetch->workers);
	job_free(fetch->job);
	g_mutex_clear(&fetch->lock);
	g_cond_clear(&fetch->changed);
	g_clear_error(&fetch->error);
	g_free(fetch->layers);
	g_free(fetch);
}

static void report_progress(const OciFetch *fetch, Job *job)
{
	uint64_t total = 0;
	uint64_t present = 0;

	for (size_t i = 0; i < fetch->image->layers.count; i++) {
		const uint64_t size = fetch->image->layers.items[i].size;
		total += size;
		present += fetch->layers[i].done ? size : fetch->layers[i].progress;
	}
	g_autofree char *present_text = g_format_size(present);
	g_autofree char *total_text = g_format_size(total);
	job_report(job, JOB_DETAIL, _("downloaded %s of %s"), present_text, total_text);
}

char *oci_fetch_wait(OciFetch *fetch, size_t index, Job *job, GError **error)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&fetch->lock);

	while (!fetch->layers[index].done) {
		if (fetch->error) {
			g_propagate_error(error, g_error_copy(fetch->error));
			return NULL;
		}
		if (!job_check(job, error))
			return NULL;
		if (!g_cond_wait_until(&fetch->changed, &fetch->lock,
				       g_get_monotonic_time() + PROGRESS_INTERVAL))
			report_progress(fetch, job);
	}
	return blob_path(fetch->image->layers.items[index].digest);
}

bool oci_image_fetch(const OciImage *image, Job *job, GError **error)
{
	g_autoptr(OciFetch) fetch = oci_fetch_start(image);

	for (size_t i = 0; i < image->layers.count; i++) {
		g_autofree char *path = oci_fetch_wait(fetch, i, job, error);
		if (!path)
			return false;
	}
	return true;
}
