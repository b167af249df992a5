#include "core/source/oci.h"

#include <string.h>

#include "base/files.h"
#include "base/text.h"
#include "core/source/download.h"

#define TYPE_DOCKER_CONFIG "application/vnd.docker.container.image.v1+json"
#define OS "linux"
#define ARCHITECTURE "amd64"
#define BLOB_SIZE_LIMIT ((json_int_t)1 << 40)

enum {
	INDEX_DEPTH_LIMIT = 4,
	LAYER_LIMIT = 4096,
	LISTED_LIMIT = 20,
};

/* Where what the cache lacks comes from. Without a registry it is an error. */
typedef struct {
	Registry *registry;
	const char *version;
	Job *job;
} Supply;

bool oci_blob_parse(const json_t *descriptor, OciBlob *blob, GError **error)
{
	const json_t *size = json_object_get(descriptor, "size");

	*blob = (OciBlob){ json_get_string(descriptor, "mediaType"),
			   json_get_string(descriptor, "digest"),
			   (uint64_t)json_integer_value(size) };
	if (blob->media_type && digest_is_valid(blob->digest) && json_is_integer(size) &&
	    blob->size < BLOB_SIZE_LIMIT)
		return true;
	return error_set(error, ERROR_INVALID,
			 _("the manifest has an entry without a media type, a size or a SHA-256 "
			   "digest"));
}

json_t *oci_blob_json(const OciBlob *blob)
{
	return json_pack("{ss ss sI}", "mediaType", blob->media_type, "digest", blob->digest,
			 "size", (json_int_t)blob->size);
}

static void release_json(void *json)
{
	json_decref(json);
}

/* Parses a blob, and gives its size. The image owns the result. */
static json_t *read_json(OciImage *image, OciBlob *blob, GError **error)
{
	g_autoptr(GBytes) bytes = blob_read(blob->digest, TRANSFER_BODY_LIMIT, error);
	if (!bytes)
		return NULL;

	json_error_t problem;
	blob->size = g_bytes_get_size(bytes);
	json_t *json = json_loadb(g_bytes_get_data(bytes, NULL), blob->size, JSON_REJECT_DUPLICATES,
				  &problem);
	if (json)
		arena_defer(image->arena, release_json, json);
	else
		error_set(error, ERROR_INVALID, _("%s is not valid JSON: %s"), blob->digest,
			  problem.text);
	return json;
}

static json_t *read_manifest(OciImage *image, const Supply *supply, GError **error)
{
	const char *digest = image->manifest_blob.digest;

	if (supply->registry && !blob_exists(digest)) {
		g_autofree char *stored =
			download_manifest(supply->registry, digest, supply->job, error);
		if (!stored)
			return NULL;
	}
	return read_json(image, &image->manifest_blob, error);
}

static char *platform_name(const json_t *platform)
{
	const char *os = json_get_string(platform, "os");
	const char *architecture = json_get_string(platform, "architecture");
	const char *variant = json_get_string(platform, "variant");

	/* Level 1 of amd64 is what no variant means. */
	return g_strconcat(os ? os : "unknown", "/", architecture ? architecture : "unknown",
			   variant && *variant && !g_str_equal(variant, "v1") ? "/" : NULL, variant,
			   NULL);
}

static bool refuse_platform(const char *found, GError **error)
{
	return error_set(error, ERROR_UNSUPPORTED, _("it is not made for %s, but for: %s"),
			 OS "/" ARCHITECTURE, found);
}

static const json_t *choose_platform(const json_t *entries, GError **error)
{
	g_autoptr(GString) others = g_string_new(NULL);
	const json_t *fallback = NULL;
	size_t i = 0;
	const json_t *entry = NULL;

	json_array_foreach(entries, i, entry) {
		const json_t *platform = json_object_get(entry, "platform");
		g_autofree char *name = platform_name(platform);
		if (g_str_equal(name, OS "/" ARCHITECTURE))
			return entry;
		if (!fallback && (g_str_has_prefix(name, OS "/" ARCHITECTURE "/") ||
				  (!platform && json_array_size(entries) == 1)))
			fallback = entry;
		if (i < LISTED_LIMIT && !g_str_has_prefix(name, "unknown/"))
			g_string_append_printf(others, "%s%.50s", others->len ? ", " : "", name);
	}
	if (!fallback)
		refuse_platform(others->len ? others->str : "unknown", error);
	return fallback;
}

static bool descend(OciImage *image, const Supply *supply, GError **error)
{
	image->manifest_blob = (OciBlob){ OCI_TYPE_MANIFEST, image->digest };

	for (unsigned depth = 0; depth <= INDEX_DEPTH_LIMIT; depth++) {
		json_t *document = read_manifest(image, supply, error);
		if (!document)
			return false;
		const json_t *entries = json_object_get(document, "manifests");
		if (json_get_integer(document, "schemaVersion") != 2 ||
		    !entries == !json_object_get(document, "config"))
			return error_set(error, ERROR_UNSUPPORTED,
					 _("it is neither an image manifest nor an index of "
					   "schema version 2"));
		if (!entries) {
			const char *type = json_get_string(document, "mediaType");
			image->manifest_blob.media_type = type ? type : OCI_TYPE_MANIFEST;
			image->manifest = document;
			return true;
		}
		image->index = depth == 0 ? document : image->index;
		const json_t *entry = choose_platform(entries, error);
		if (!entry || !oci_blob_parse(entry, &image->manifest_blob, error))
			return false;
	}
	return error_set(error, ERROR_INVALID, _("its indexes are nested more than %d deep"),
			 INDEX_DEPTH_LIMIT);
}

static bool read_layers(OciImage *image, GError **error)
{
	const json_t *layers = json_object_get(image->manifest, "layers");

	if (json_array_size(layers) > LAYER_LIMIT)
		return error_set(error, ERROR_INVALID, _("it has more than %d layers"),
				 LAYER_LIMIT);
	for (size_t i = 0; i < json_array_size(layers); i++) {
		if (!oci_blob_parse(json_array_get(layers, i),
				    arena_append(image->arena, &image->layers), error))
			return false;
	}
	return true;
}

static bool check_config(OciImage *image, GError **error)
{
	g_autofree char *platform = platform_name(image->config);
	const json_t *rootfs = json_object_get(image->config, "rootfs");
	const json_t *diff_ids = json_object_get(rootfs, "diff_ids");
	const json_t *env = json_object_get(json_object_get(image->config, "config"), "Env");
	bool sound = !g_strcmp0(json_get_string(rootfs, "type"), "layers") &&
		     json_array_size(diff_ids) == image->layers.count;

	if (g_strcmp0(json_get_string(image->config, "os"), OS) ||
	    g_strcmp0(json_get_string(image->config, "architecture"), ARCHITECTURE))
		return refuse_platform(platform, error);
	for (size_t i = 0; sound && i < image->layers.count; i++) {
		image->layers.items[i].diff_id = json_string_value(json_array_get(diff_ids, i));
		sound = digest_is_valid(image->layers.items[i].diff_id);
	}
	if (!sound)
		return error_set(error, ERROR_INVALID,
				 _("its config does not give one diff_id for each layer"));
	for (size_t i = 0; i < json_array_size(env); i++) {
		const char *variable = json_string_value(json_array_get(env, i));
		if (!variable || *variable == '=' || !strchr(variable, '='))
			return error_set(error, ERROR_INVALID,
					 _("item %zu of Env in its config is not NAME=value"), i);
	}
	return true;
}

static bool read_config(OciImage *image, const Supply *supply, GError **error)
{
	OciBlob *blob = &image->config_blob;

	if (!oci_blob_parse(json_object_get(image->manifest, "config"), blob, error))
		return false;
	if (blob->size > TRANSFER_BODY_LIMIT)
		return error_set(error, ERROR_INVALID, _("its config is larger than %zu MiB"),
				 TRANSFER_BODY_LIMIT >> 20);
	if (!download_blob(supply->registry, blob, NULL, supply->job, error))
		return false;
	if (!g_str_equal(blob->media_type, OCI_TYPE_CONFIG) &&
	    !g_str_equal(blob->media_type, TYPE_DOCKER_CONFIG))
		return true;
	image->config = read_json(image, blob, error);
	return image->config && check_config(image, error);
}

static OciImage *image_load(const char *digest, const Supply *supply, GError **error)
{
	g_autoptr(OciImage) image = g_new0(OciImage, 1);

	image->arena = arena_new();
	image->digest = arena_strdup(image->arena, digest);
	image->hold = cache_hold(error);
	return image->hold >= 0 && descend(image, supply, error) && read_layers(image, error) &&
			       read_config(image, supply, error)
		       ? g_steal_pointer(&image)
		       : NULL;
}

OciImage *oci_image_open(const char *digest, GError **error)
{
	return image_load(digest, &(Supply){ 0 }, error);
}

static bool is_cached(const char *digest, void *data)
{
	g_autoptr(OciImage) image = digest_is_valid(digest) ? oci_image_open(digest, NULL) : NULL;
	return image != NULL;
}

/* Adds the tags that do exist to @error, which is about one that does not. */
static void list_tags(const Supply *supply, GError **error)
{
	const RegistryRequest request = { "tags/list", { "GET" }, .hasty = true };
	g_autoptr(Reply) reply = registry_request(supply->registry, &request, supply->job, NULL);
	g_autoptr(json_t) answer = reply ? json_parse(reply->body->str, NULL) : NULL;
	g_auto(GStrv) tags = json_to_strv(json_object_get(answer, "tags"));

	if (!*tags)
		return;
	g_autofree char *list = text_list((const char *const *)tags, LISTED_LIMIT);
	g_clear_error(error);
	error_set(error, ERROR_NOT_FOUND, _("%s has no \"%s\"; its tags are: %s"),
		  registry_place(supply->registry), supply->version, list);
}

/* Asking with HEAD is quicker, and counts against no registry's limit of pulls. */
static char *ask_digest(const Supply *supply, const char *known, GError **error)
{
	if (known) {
		g_autofree char *path = g_strconcat("manifests/", supply->version, NULL);
		const RegistryRequest request = { path, { "HEAD", OCI_ACCEPT }, .hasty = true };
		g_autoptr(Reply) reply =
			registry_request(supply->registry, &request, supply->job, error);
		if (!reply)
			return NULL;
		if (!g_strcmp0(reply_header(reply, "docker-content-digest"), known))
			return g_strdup(known);
	}
	return download_manifest(supply->registry, supply->version, supply->job, error);
}

static char *fetch(const char *known, void *data, Job *job, GError **error)
{
	const Supply *supply = data;
	g_autoptr(GError) problem = NULL;
	g_autofree char *digest = ask_digest(supply, known, &problem);

	if (!digest) {
		if (error_is(problem, ERROR_NOT_FOUND))
			list_tags(supply, &problem);
		g_propagate_error(error, g_steal_pointer(&problem));
		return NULL;
	}
	if (!g_strcmp0(digest, known))
		return g_steal_pointer(&digest);
	g_autoptr(OciImage) image = image_load(digest, supply, error);
	return image ? g_steal_pointer(&digest) : NULL;
}

OciImage *oci_image_resolve(const char *text, PullPolicy pull, Job *job, GError **error)
{
	g_autoptr(OciName) name = oci_name_parse(text, error);
	if (!name)
		return NULL;

	OciImage *image = name->digest ? oci_image_open(name->digest, NULL) : NULL;
	if (!image) {
		auto_fd int hold = cache_hold(error);
		g_autoptr(Registry) registry =
			hold < 0 ? NULL : registry_open(name, REGISTRY_PULL, error);
		if (!registry)
			return NULL;
		Supply supply = { registry, name->digest ? name->digest : name->tag, job };
		g_autofree char *key = registry_cache_key(registry, supply.version);
		const CacheLookup lookup = { key, false, is_cached, fetch, &supply };
		g_autofree char *digest = cache_resolve(&lookup, pull, job, error);
		image = digest ? oci_image_open(digest, error) : NULL;
	}
	if (image)
		image->name = g_steal_pointer(&name);
	return image;
}

void oci_image_free(OciImage *image)
{
	g_clear_pointer(&image->name, oci_name_free);
	arena_free(image->arena);
	fd_clear(&image->hold);
	g_free(image);
}

const char *oci_image_annotation(const OciImage *image, const char *key)
{
	const char *value = json_get_string(json_object_get(image->index, "annotations"), key);
	return value ? value
		     : json_get_string(json_object_get(image->manifest, "annotations"), key);
}
