/* The manifests of the three published layouts. */
#include <string.h>

#include "base/files.h"
#include "base/yaml.h"
#include "core/source/provenance.h"
#include "core/source/publish.h"
#include "core/source/published.h"
#include "core/source/signature.h"
#include "core/source/unpack.h"
#include "core/source/upload.h"

#define TYPE_V1 "application/vnd.docker.sandbox.kit.v1"

/* The clock is never read, so that a kit's digest depends on the kit alone. */
static char *creation_time(void)
{
	const char *epoch = g_getenv("SOURCE_DATE_EPOCH");
	g_autoptr(GDateTime) time =
		epoch && *epoch ? g_date_time_new_from_unix_utc(g_ascii_strtoll(epoch, NULL, 10))
				: NULL;
	return time ? g_date_time_format_iso8601(time) : NULL;
}

static json_t *artifact_annotations(const Kit *kit)
{
	const char *name = kit->source.handle;
	g_autofree char *created = creation_time();
	const char *const pairs[][2] = {
		{ KIT_ANNOTATION "name", name },
		{ KIT_ANNOTATION "kind", kit->kind == KIT_MIXIN ? "mixin" : "sandbox" },
		{ KIT_ANNOTATION "version", kit->version },
		{ IMAGE_ANNOTATION "title", kit->display_name ? kit->display_name : name },
		{ IMAGE_ANNOTATION "created", created ? created : "1970-01-01T00:00:00Z" },
		{ IMAGE_ANNOTATION "description", kit->description },
		{ IMAGE_ANNOTATION "source", kit->source_url },
	};
	json_t *annotations = json_object();

	for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++)
		published_annotate(annotations, pairs[i][0], pairs[i][1]);
	return annotations;
}

static json_t *stage_text(const char *text, const char *media_type, GError **error)
{
	g_autoptr(GBytes) bytes = g_bytes_new_static(text, strlen(text));
	return upload_stage(bytes, media_type, error);
}

static json_t *stage_v2_layer(const Kit *kit, GError **error)
{
	g_autoptr(Fileset) files = fileset_new();

	if (publish_names_paths(kit)) {
		error_set(error, ERROR_INVALID,
			  _("it names another kit by a path, which a registry cannot hold; push "
			    "that kit and name it by its reference"));
		return NULL;
	}
	LIST_EACH(file, kit->source.files) {
		g_autofree char *path = artifact_layer_path(file->path);
		if (path &&
		    !fileset_add_data(files, path, file->mode, file->content, file->size, error))
			return NULL;
	}
	g_autoptr(GBytes) layer = fileset_write_archive(files, FILESET_TAR_GZIP, error);
	return layer ? upload_stage(layer, OCI_TYPE_LAYER_GZIP, error) : NULL;
}

static json_t *stage_v1_layer(const Kit *kit, GError **error)
{
	g_autoptr(GBytes) zip = publish_zip(kit, NULL, error);
	return zip ? upload_stage(zip, KIT_TYPE_V1_LAYER, error) : NULL;
}

static json_t *artifact_manifest(const Kit *kit, GError **error)
{
	const bool is_v1 = g_str_equal(kit->schema_version, "1");
	g_autoptr(json_t) layer = is_v1 ? stage_v1_layer(kit, error) : stage_v2_layer(kit, error);
	if (!layer)
		return NULL;
	json_t *config = is_v1 ? upload_stage_empty(error)
			       : stage_text(kit->source.text, KIT_TYPE_V2_CONFIG, error);
	return config ? json_pack("{si ss ss so s[O] so}", "schemaVersion", 2, "mediaType",
				  OCI_TYPE_MANIFEST, "artifactType", is_v1 ? TYPE_V1 : KIT_TYPE_V2,
				  "config", config, "layers", layer, "annotations",
				  artifact_annotations(kit))
		      : NULL;
}

/* What every reader will do with @descriptor, done before anything is sent. */
static Kit *check_published(const Kit *kit, const json_t *descriptor, GError **error)
{
	g_autofree char *text = published_format(descriptor);
	const KitSource source = { .reference = kit->source.reference,
				   .handle = kit->source.handle,
				   .file = _("the published descriptor"),
				   .text = text,
				   .published = true };
	g_autoptr(Kit) published = kit_decode(&source, NULL, error);
	if (!published)
		return NULL;

	g_autoptr(GPtrArray) kits = kit_array_new();
	g_ptr_array_add(kits, kit_ref(published));
	g_autoptr(Plan) plan = plan_new(kits, NULL, PLAN_CHECK, error);
	return plan ? g_steal_pointer(&published) : NULL;
}

static bool stage_file(Fileset *staged, const char *directory, const char *name, const char *text,
		       GError **error)
{
	g_autofree char *path = g_build_filename(directory, name, NULL);
	return !text || fileset_add_data(staged, path, 0644, text, strlen(text), error);
}

/* The author's text is staged, comments and all, unless publishing changed its meaning. */
static bool stage_descriptor(const Kit *kit, const json_t *descriptor, Fileset *staged,
			     const char *directory, GError **error)
{
	g_autoptr(Kit) published = check_published(kit, descriptor, error);
	if (!published)
		return false;
	g_autoptr(json_t) authored = published_json(kit);
	const bool is_comment_form =
		!g_strcmp0(kit->recipe, kit->source.text) || strstr(kit->source.text, "\n# kit:");
	g_autofree char *text = json_equal(authored, descriptor) && !is_comment_form
					? g_strdup(kit->source.text)
					: yaml_format(published->root);
	return stage_file(staged, directory, "kit.yaml", text, error) &&
	       stage_file(staged, directory, "kit.dockerfile", kit->recipe, error);
}

static bool add_staged_layer(const Fileset *staged, json_t *config, json_t *layers, GError **error)
{
	g_autoptr(GBytes) tar = fileset_write_archive(staged, FILESET_TAR, error);
	json_t *layer = tar ? upload_stage(tar, OCI_TYPE_LAYER, error) : NULL;
	if (!layer)
		return false;

	json_array_append(json_object_get(json_object_get(config, "rootfs"), "diff_ids"),
			  json_object_get(layer, "digest"));
	json_array_append_new(layers, layer);
	json_array_append_new(json_object_get(config, "history"),
			      json_pack("{ss}", "created_by", PACKAGE " kit push"));
	return true;
}

static void add_built(const BuiltImage *built, json_t *descriptor, json_t *layers)
{
	g_autoptr(json_t) derived = json_from_strv((const char *const *)built->provides);

	for (const BuiltLayer *layer = built->layers;
	     layer && layer < built->layers + built->layer_count; layer++)
		json_array_append_new(
			layers,
			oci_blob_json(&(OciBlob){ layer->media_type, layer->digest, layer->size }));
	if (json_array_size(derived) &&
	    json_array_extend(json_object_get(descriptor, "provides"), derived) < 0)
		json_object_set(descriptor, "provides", derived);
}

static json_t *image_manifest(const Kit *kit, const BuildOptions *options, Job *job, GError **error)
{
	g_autofree char *stem = kit_stem(kit->source.location);
	g_autofree char *directory = g_build_filename(KIT_STAGE_DIRECTORY, stem, NULL);
	g_autoptr(Fileset) staged = fileset_new();
	g_autoptr(json_t) descriptor = published_descriptor(kit, staged, directory, error);
	g_autoptr(BuiltImage) built = descriptor ? build_kit(kit, options, job, error) : NULL;
	g_autoptr(json_t) layers = json_array();
	if (!built)
		return NULL;

	add_built(built, descriptor, layers);
	if ((json_object_get(descriptor, "kits") &&
	     !published_merge_set(kit, descriptor, built->config, layers, job, error)) ||
	    !stage_descriptor(kit, descriptor, staged, directory, error) ||
	    !add_staged_layer(staged, built->config, layers, error))
		return NULL;

	g_autofree char *text = json_format(built->config, JSON_COMPACT | JSON_SORT_KEYS);
	json_t *config = stage_text(text, OCI_TYPE_CONFIG, error);
	if (!config)
		return NULL;
	g_autofree char *created = creation_time();
	json_t *annotations = published_annotations(descriptor);
	published_annotate(annotations, IMAGE_ANNOTATION "created", created);
	return json_pack("{si ss so sO so}", "schemaVersion", 2, "mediaType", OCI_TYPE_MANIFEST,
			 "config", config, "layers", layers, "annotations", annotations);
}

char *publish_push(const Kit *kit, const OciName *name, const BuildOptions *options,
		   const Signer *signer, Job *job, GError **error)
{
	if (name->digest) {
		error_set(error, ERROR_INVALID, _("a kit is pushed to a tag, not to a digest"));
		return NULL;
	}
	auto_fd int hold = cache_hold(error);
	g_autoptr(Registry) registry = hold < 0 ? NULL : registry_open(name, REGISTRY_PUSH, error);
	if (!registry || (signer && !bundle_check_signer(signer, error)))
		return NULL;
	g_autoptr(json_t) manifest = g_str_equal(kit->schema_version, "3")
					     ? image_manifest(kit, options, job, error)
					     : artifact_manifest(kit, error);
	if (!manifest)
		return NULL;

	/* The tag moves last, so that it never leads to a kit that still lacks its signature. */
	job_report(job, JOB_STEP, _("pushing to %s"), registry_place(registry));
	g_autoptr(json_t) untagged =
		signer ? upload_manifest(registry, manifest, NULL, job, error) : NULL;
	if (signer && (!untagged || !signature_sign_image(name, json_get_string(untagged, "digest"),
							  signer, job, error)))
		return NULL;
	g_autoptr(json_t) pushed = upload_manifest(registry, manifest, name->tag, job, error);
	g_autofree char *key = registry_cache_key(registry, name->tag);
	const char *digest = json_get_string(pushed, "digest");
	/* Some registries take no such artifact, and the kit is whole without it. */
	g_autoptr(GError) problem = NULL;
	if (digest && !provenance_attach(kit, name, digest, signer, job, &problem))
		job_report(job, JOB_WARNING, _("no provenance was attached: %s"), problem->message);
	return digest && cache_remember(key, digest, error) ? g_strdup(digest) : NULL;
}
