#include "core/source/signature.h"

#include <string.h>
#include <sys/stat.h>

#include "base/files.h"
#include "core/source/download.h"
#include "core/source/upload.h"

#define SBX_SIGNATURE_FILE "kit.sig.bundle"
#define TYPE_SIGNATURE "application/vnd.docker.sandbox.kit.signature.v1"

enum {
	SIGNATURE_COUNT_LIMIT = 32, /* the latest of one kit's are tried */
};

/* Only what git keeps of a mode is signed, so that a signature survives a commit. */
unsigned signature_mode(const FilesetEntry *file)
{
	return file->mode & S_IXUSR ? 0755 : 0644;
}

GBytes *signature_listing(const Fileset *tree)
{
	g_autoptr(GPtrArray) files = fileset_files(tree);
	GString *text = g_string_new("kitbox listing 1\n");

	for (unsigned i = 0; i < files->len; i++) {
		const FilesetEntry *file = files->pdata[i];
		if (g_str_equal(file->path, SIGNATURE_FILE))
			continue;
		g_autofree char *digest = digest_of(g_bytes_get_data(file->content, NULL),
						    g_bytes_get_size(file->content));
		if (file->is_link)
			g_string_append(text, "link");
		else
			g_string_append_printf(text, "%04o", signature_mode(file));
		g_string_append_printf(text, " %s %s\n", digest, file->path);
	}
	return g_string_free_to_bytes(text);
}

bool signature_sign_directory(const char *directory, const Signer *signer, Job *job, GError **error)
{
	g_autoptr(Fileset) tree = fileset_read_directory(directory, NULL, NULL, error);
	g_autoptr(GBytes) listing = tree ? signature_listing(tree) : NULL;
	g_autoptr(GBytes) bundle = listing ? bundle_sign(listing, signer, job, error) : NULL;
	g_autofree char *path = g_build_filename(directory, SIGNATURE_FILE, NULL);

	return bundle && files_write(path, g_bytes_get_data(bundle, NULL),
				     (gssize)g_bytes_get_size(bundle), 0644, error);
}

char *signature_verify_tree(const Fileset *tree, const SignerPolicy *trust, Job *job,
			    GError **error)
{
	const FilesetEntry *file = fileset_get(tree, SIGNATURE_FILE);

	if (file) {
		g_autoptr(GBytes) listing = signature_listing(tree);
		return bundle_verify(listing, file->content, trust, job, error);
	}
	if (fileset_get(tree, SBX_SIGNATURE_FILE))
		error_set(error, ERROR_INVALID,
			  _("its %s cannot be verified, because sbx does not publish what such a "
			    "file signs; use the kit from a registry, or sign it with: kitbox kit "
			    "sign"),
			  SBX_SIGNATURE_FILE);
	else
		error_set(error, ERROR_INVALID, _("it is not signed: it has no %s"),
			  SIGNATURE_FILE);
	return NULL;
}

typedef struct {
	Registry *registry;
	const char *subject;
} Referrers;

static bool is_cached(const char *digest, void *data)
{
	return digest_is_valid(digest) && blob_exists(digest);
}

/* Fetches one referrer's bundle, if it has one, and adds its digest to @list. */
static bool fetch_bundle(Registry *registry, const json_t *entry, GString *list, Job *job,
			 GError **error)
{
	OciBlob blob;
	if (!oci_blob_parse(entry, &blob, error))
		return false;
	g_autofree char *digest = blob_exists(blob.digest)
					  ? g_strdup(blob.digest)
					  : download_manifest(registry, blob.digest, job, error);
	g_autoptr(GBytes) bytes = digest ? blob_read(digest, TRANSFER_BODY_LIMIT, error) : NULL;
	if (!bytes)
		return false;

	g_autoptr(json_t) manifest = json_parse(g_bytes_get_data(bytes, NULL), NULL);
	if (!oci_blob_parse(json_array_get(json_object_get(manifest, "layers"), 0), &blob, NULL) ||
	    blob.size > BUNDLE_SIZE_LIMIT)
		return true;
	g_string_append_printf(list, "%s\n", blob.digest);
	return download_blob(registry, &blob, NULL, job, error);
}

/* Fetches the subject's bundles. The result is a blob that lists their digests. */
static char *fetch_bundles(const char *known, void *data, Job *job, GError **error)
{
	const Referrers *referrers = data;
	g_autoptr(json_t) index =
		upload_list_referrers(referrers->registry, referrers->subject, NULL, job, error);
	const json_t *entries = json_object_get(index, "manifests");
	g_autoptr(GString) list = g_string_new(NULL);
	unsigned count = 0;

	for (size_t i = json_array_size(entries); i-- > 0 && count < SIGNATURE_COUNT_LIMIT;) {
		const json_t *entry = json_array_get(entries, i);
		if (g_strcmp0(json_get_string(entry, "artifactType"), TYPE_SIGNATURE))
			continue;
		count++;
		if (!fetch_bundle(referrers->registry, entry, list, job, error))
			return NULL;
	}
	if (index && list->len == 0)
		error_set(error, ERROR_INVALID, _("it is not signed: %s has no signature for %s"),
			  registry_place(referrers->registry), referrers->subject);
	return list->len ? blob_add(list->str, list->len, error) : NULL;
}

static GBytes *read_bundle_list(const OciImage *image, PullPolicy pull, Job *job, GError **error)
{
	g_autoptr(Registry) registry = registry_open(image->name, REGISTRY_PULL, error);
	if (!registry)
		return NULL;
	g_autofree char *subject = registry_cache_key(registry, image->digest);
	g_autofree char *key = g_strconcat(subject, "/referrers", NULL);
	const CacheLookup lookup = { key, false, is_cached, fetch_bundles,
				     &(Referrers){ registry, image->digest } };
	g_autofree char *digest = cache_resolve(&lookup, pull, job, error);
	return digest ? blob_read(digest, BUNDLE_SIZE_LIMIT, error) : NULL;
}

char *signature_verify_image(const OciImage *image, const SignerPolicy *trust, PullPolicy pull,
			     Job *job, GError **error)
{
	g_autoptr(GBytes) list = read_bundle_list(image, pull, job, error);
	g_autoptr(GBytes) message =
		list ? blob_read(image->digest, TRANSFER_BODY_LIMIT, error) : NULL;
	if (!message)
		return NULL;

	g_auto(GStrv) digests = g_strsplit(g_bytes_get_data(list, NULL), "\n", -1);
	g_autoptr(GError) problem = NULL;
	for (char **digest = digests; digest_is_valid(*digest); digest++) {
		g_clear_error(&problem);
		g_autoptr(GBytes) bundle = blob_read(*digest, BUNDLE_SIZE_LIMIT, &problem);
		char *signer = bundle ? bundle_verify(message, bundle, trust, job, &problem) : NULL;
		if (signer)
			return signer;
	}
	g_propagate_error(error, g_steal_pointer(&problem));
	return NULL;
}

bool signature_sign_image(const OciName *name, const char *digest, const Signer *signer, Job *job,
			  GError **error)
{
	g_autoptr(GBytes) message = blob_read(digest, TRANSFER_BODY_LIMIT, error);
	g_autoptr(GBytes) bundle = message ? bundle_sign(message, signer, job, error) : NULL;
	return bundle &&
	       upload_attachment(name, digest, TYPE_SIGNATURE, bundle, BUNDLE_TYPE, job, error);
}
