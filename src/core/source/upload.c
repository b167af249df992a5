#include "core/source/upload.h"

#include <string.h>

#include "core/source/download.h"

json_t *upload_stage(GBytes *bytes, const char *media_type, GError **error)
{
	size_t size = 0;
	const void *data = g_bytes_get_data(bytes, &size);
	g_autofree char *digest = blob_add(data, size, error);
	return digest ? oci_blob_json(&(OciBlob){ media_type, digest, size }) : NULL;
}

json_t *upload_stage_empty(GError **error)
{
	g_autoptr(GBytes) bytes = g_bytes_new_static("{}", 2);
	return upload_stage(bytes, OCI_TYPE_EMPTY, error);
}

static bool upload_blob(Registry *registry, const json_t *descriptor, Job *job, GError **error)
{
	const char *digest = json_get_string(descriptor, "digest");
	g_autofree char *own = g_strconcat("blobs/", digest, NULL);
	g_autoptr(GError) problem = NULL;
	g_autoptr(Reply) present =
		registry_request(registry, &(RegistryRequest){ own, { "HEAD" } }, job, &problem);
	if (present)
		return true;
	if (!error_is(problem, ERROR_NOT_FOUND)) {
		g_propagate_error(error, g_steal_pointer(&problem));
		return false;
	}

	g_autofree char *path = blob_path(digest);
	g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, error);
	const RegistryRequest begin = { "blobs/uploads/", { "POST", "Content-Type:", "" } };
	g_autoptr(Reply) begun = file ? registry_request(registry, &begin, job, error) : NULL;
	if (!begun)
		return false;
	const char *location = reply_header(begun, "location");
	if (!location)
		return error_set(error, ERROR_FAILED, _("%s gave no place to upload to"),
				 registry_place(registry));

	const size_t size = g_mapped_file_get_length(file);
	g_autofree char *amount = g_format_size(size);
	job_report(job, JOB_DETAIL, _("uploading %s"), amount);
	g_autofree char *target =
		g_strconcat(location, strchr(location, '?') ? "&" : "?", "digest=", digest, NULL);
	const RegistryRequest put = { target,
				      { "PUT", "Content-Type: application/octet-stream",
					size ? g_mapped_file_get_contents(file) : "", size } };
	g_autoptr(Reply) done = registry_request(registry, &put, job, error);
	return done != NULL;
}

json_t *upload_manifest(Registry *registry, const json_t *manifest, const char *tag, Job *job,
			GError **error)
{
	const json_t *config = json_object_get(manifest, "config");
	const json_t *layers = json_object_get(manifest, "layers");

	if (config && !upload_blob(registry, config, job, error))
		return NULL;
	for (size_t i = 0; i < json_array_size(layers); i++) {
		if (!upload_blob(registry, json_array_get(layers, i), job, error))
			return NULL;
	}

	const char *type = json_get_string(manifest, "mediaType");
	g_autofree char *text = json_format(manifest, JSON_COMPACT);
	g_autofree char *digest = blob_add(text, strlen(text), error);
	g_autofree char *path = g_strconcat("manifests/", tag ? tag : digest, NULL);
	g_autofree char *header = g_strconcat("Content-Type: ", type, NULL);
	const RegistryRequest put = { path, { "PUT", header, text, strlen(text) } };
	g_autoptr(Reply) reply = digest ? registry_request(registry, &put, job, error) : NULL;
	return reply ? oci_blob_json(&(OciBlob){ type, digest, strlen(text) }) : NULL;
}

static char *referrers_tag(const char *digest)
{
	return g_strdelimit(g_strdup(digest), ":", '-');
}

json_t *upload_list_referrers(Registry *registry, const char *digest, bool *by_tag, Job *job,
			      GError **error)
{
	g_autofree char *tag = referrers_tag(digest);
	g_autofree char *listed = g_strconcat("referrers/", digest, NULL);
	g_autofree char *tagged = g_strconcat("manifests/", tag, NULL);
	const char *const paths[] = { listed, tagged };

	for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
		g_autoptr(GError) problem = NULL;
		const RegistryRequest request = { paths[i], { "GET", OCI_ACCEPT } };
		g_autoptr(Reply) reply = registry_request(registry, &request, job, &problem);
		if (by_tag)
			*by_tag = paths[i] == tagged;
		if (reply)
			return json_parse(reply->body->str, error);
		if (!error_is(problem, ERROR_NOT_FOUND)) {
			g_propagate_error(error, g_steal_pointer(&problem));
			return NULL;
		}
	}
	return json_pack("{si ss s[]}", "schemaVersion", 2, "mediaType", OCI_TYPE_INDEX,
			 "manifests");
}

/* Sends @manifest, which has a subject, so that it is listed among that subject's referrers. */
static bool upload_referrer(Registry *registry, const json_t *manifest, Job *job, GError **error)
{
	const char *subject = json_get_string(json_object_get(manifest, "subject"), "digest");
	g_autoptr(json_t) entry = upload_manifest(registry, manifest, NULL, job, error);
	bool by_tag = false;
	g_autoptr(json_t) index =
		entry ? upload_list_referrers(registry, subject, &by_tag, job, error) : NULL;
	if (!index || !by_tag)
		return index != NULL;

	const json_t *listed = json_object_get(index, "manifests");
	for (size_t i = 0; i < json_array_size(listed); i++)
		if (json_equal(json_object_get(json_array_get(listed, i), "digest"),
			       json_object_get(entry, "digest")))
			return true;

	g_autofree char *tag = referrers_tag(subject);
	json_object_set(entry, "artifactType", json_object_get(manifest, "artifactType"));
	json_object_set_new(index, "mediaType", json_string(OCI_TYPE_INDEX));
	if (json_object_get(index, "config") ||
	    json_array_append(json_object_get(index, "manifests"), entry) < 0)
		return error_set(error, ERROR_INVALID, _("the tag %s is not an index of referrers"),
				 tag);
	g_autoptr(json_t) stored = upload_manifest(registry, index, tag, job, error);
	return stored != NULL;
}

bool upload_attachment(const OciName *name, const char *digest, const char *artifact_type,
		       GBytes *content, const char *media_type, Job *job, GError **error)
{
	g_autoptr(Registry) registry = registry_open(name, REGISTRY_PUSH, error);
	g_autoptr(GBytes) target = registry ? blob_read(digest, TRANSFER_BODY_LIMIT, error) : NULL;
	g_autoptr(json_t) layer = target ? upload_stage(content, media_type, error) : NULL;
	g_autoptr(json_t) config = layer ? upload_stage_empty(error) : NULL;
	if (!config)
		return false;

	g_autoptr(json_t) document = json_parse(g_bytes_get_data(target, NULL), NULL);
	const char *type = json_get_string(document, "mediaType");
	const OciBlob subject = { type ? type : OCI_TYPE_MANIFEST, digest,
				  g_bytes_get_size(target) };
	g_autoptr(json_t) manifest =
		json_pack("{si ss ss sO s[O] so}", "schemaVersion", 2, "mediaType",
			  OCI_TYPE_MANIFEST, "artifactType", artifact_type, "config", config,
			  "layers", layer, "subject", oci_blob_json(&subject));
	return upload_referrer(registry, manifest, job, error);
}
