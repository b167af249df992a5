#include "core/source/provenance.h"

#include <string.h>

#include "core/source/download.h"
#include "core/source/upload.h"
#include "core/workspace/repository.h"

#define TYPE_STATEMENT "application/vnd.in-toto+json"
#define SLSA "https://slsa.dev/provenance/"
#define SHA256 "sha256:"

enum {
	MOST_TRIED = 32, /* of manifests, and of the layers of each */
};

static json_t *describe_resource(const char *name, const char *digest)
{
	return json_pack("{so s{ss}}", "name", json_text(name), "digest", "sha256",
			 digest + strlen(SHA256));
}

/* The commit that is checked out around @kit, or NULL. */
static json_t *describe_commit(const Kit *kit)
{
	g_autofree char *directory = g_canonicalize_filename(kit->source.file, NULL);
	for (char *slash; (slash = strrchr(directory, '/'));) {
		*slash = '\0';
		g_autofree char *marker = g_strconcat(directory, "/.git", NULL);
		if (!g_file_test(marker, G_FILE_TEST_EXISTS))
			continue;
		g_autoptr(git_repository) repository = repository_open(directory, NULL);
		git_oid head;
		if (!repository || git_reference_name_to_id(&head, repository, "HEAD") < 0)
			break;
		return json_pack("{ss s{ss}}", "name", "source", "digest", "gitCommit",
				 git_oid_tostr_s(&head));
	}
	return NULL;
}

/* It holds no time, so that pushing a kit again attaches nothing new. */
static GBytes *make_statement(const Kit *kit, const OciName *name, const char *digest)
{
	g_autofree char *own = digest_of(kit->source.text, strlen(kit->source.text));
	json_t *inputs =
		json_pack("[o o*]", describe_resource("descriptor", own), describe_commit(kit));
	LIST_EACH(file, kit->source.files) {
		g_autofree char *content = digest_of(file->content, file->size);
		json_array_append_new(inputs, describe_resource(file->path, content));
	}
	g_autofree char *reference = oci_name_format(name);
	g_autoptr(json_t) statement = json_pack(
		"{ss s[o] ss s{s{ss s{ss ss} so} s{s{ss s{ss}}}}}", "_type",
		"https://in-toto.io/Statement/v1", "subject", describe_resource(reference, digest),
		"predicateType", SLSA "v1", "predicate", "buildDefinition", "buildType",
		"urn:kitbox:kit-push:1", "externalParameters", "kit", kit->source.handle,
		"schemaVersion", kit->schema_version, "resolvedDependencies", inputs, "runDetails",
		"builder", "id", "urn:kitbox", "version", PACKAGE, PACKAGE_VERSION);
	char *text = json_format(statement, JSON_COMPACT);
	return g_bytes_new_take(text, strlen(text));
}

bool provenance_attach(const Kit *kit, const OciName *name, const char *digest,
		       const Signer *signer, Job *job, GError **error)
{
	g_autoptr(GBytes) statement = make_statement(kit, name, digest);
	g_autoptr(GBytes) content =
		signer ? bundle_sign_envelope(statement, TYPE_STATEMENT, signer, job, error)
		       : g_bytes_ref(statement);
	return content && upload_attachment(name, digest, TYPE_STATEMENT, content,
					    signer ? BUNDLE_TYPE : TYPE_STATEMENT, job, error);
}

typedef struct {
	const OciImage *image;
	const SignerPolicy *trust;
	Registry *registry;
	json_t *found;
	Job *job;
} Search;

/* A statement that was copied from another kit says nothing about this one. */
static bool is_about(const json_t *statement, const OciImage *image)
{
	const char *type = json_get_string(statement, "predicateType");
	const json_t *subjects = json_object_get(statement, "subject");
	for (size_t i = 0; type && g_str_has_prefix(type, SLSA) && i < json_array_size(subjects);
	     i++) {
		const json_t *digests = json_object_get(json_array_get(subjects, i), "digest");
		const char *hash = json_get_string(digests, "sha256");
		if (g_strcmp0(hash, image->digest + strlen(SHA256)) == 0 ||
		    g_strcmp0(hash, image->manifest_blob.digest + strlen(SHA256)) == 0)
			return true;
	}
	return false;
}

static json_t *parse(GBytes *bytes)
{
	return json_loadb(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes),
			  JSON_REJECT_DUPLICATES, NULL);
}

static void take_layer(Search *search, GBytes *content)
{
	g_autoptr(json_t) document = parse(content);
	g_autoptr(GBytes) payload = bundle_open_envelope(document, TYPE_STATEMENT);
	g_autoptr(json_t) statement = payload ? parse(payload) : json_incref(document);
	if (!is_about(statement, search->image))
		return;
	g_autoptr(GError) problem = NULL;
	g_autofree char *signer =
		payload ? bundle_verify_envelope(document, TYPE_STATEMENT, search->trust,
						 search->job, &problem)
			: NULL;
	const char *status = signer ? "verified" : payload ? "unverified" : "unsigned";
	json_array_append_new(search->found,
			      json_pack("{ss so* so* sO}", "status", status, "signer",
					signer ? json_text(signer) : NULL, "problem",
					problem ? json_text(problem->message) : NULL, "statement",
					statement));
}

static bool take_manifest(Search *search, const json_t *entry, GError **error)
{
	OciBlob blob;
	g_autofree char *digest =
		oci_blob_parse(entry, &blob, error)
			? download_manifest(search->registry, blob.digest, search->job, error)
			: NULL;
	g_autoptr(GBytes) bytes = digest ? blob_read(digest, TRANSFER_BODY_LIMIT, error) : NULL;
	g_autoptr(json_t) manifest = bytes ? parse(bytes) : NULL;
	const json_t *layers = json_object_get(manifest, "layers");
	for (size_t i = 0; i < MIN(json_array_size(layers), MOST_TRIED); i++) {
		if (!oci_blob_parse(json_array_get(layers, i), &blob, NULL) ||
		    blob.size > BUNDLE_SIZE_LIMIT || !g_str_has_suffix(blob.media_type, "json"))
			continue;
		g_autoptr(GBytes) content =
			download_blob(search->registry, &blob, NULL, search->job, error)
				? blob_read(blob.digest, BUNDLE_SIZE_LIMIT, error)
				: NULL;
		if (!content)
			return false;
		take_layer(search, content);
	}
	return bytes != NULL;
}

json_t *provenance_list(const OciImage *image, const SignerPolicy *trust, Job *job, GError **error)
{
	g_autoptr(Registry) registry = registry_open(image->name, REGISTRY_PULL, error);
	g_autoptr(json_t) index =
		registry ? upload_list_referrers(registry, image->digest, NULL, job, error) : NULL;
	if (!index)
		return NULL;

	/* BuildKit lists its attestations in the image's own index. */
	g_autoptr(json_t) entries = json_array();
	const json_t *listed = json_object_get(image->index, "manifests");
	for (size_t i = 0; i < json_array_size(listed); i++)
		if (json_get_string(json_object_get(json_array_get(listed, i), "annotations"),
				    "vnd.docker.reference.digest"))
			json_array_append(entries, json_array_get(listed, i));
	json_array_extend(entries, json_object_get(index, "manifests"));

	g_autoptr(json_t) found = json_array();
	Search search = { image, trust, registry, found, job };
	const size_t count = json_array_size(entries);
	for (size_t i = 1; i <= MIN(count, MOST_TRIED); i++)
		if (!take_manifest(&search, json_array_get(entries, count - i), error))
			return NULL;
	if (json_array_size(found) > 0)
		return g_steal_pointer(&found);
	error_set(error, ERROR_NOT_FOUND, _("%s has no provenance for %s"),
		  registry_place(registry), image->digest);
	return NULL;
}
