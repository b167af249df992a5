#include "core/source/fetched.h"

#include "base/files.h"
#include "core/sandbox/settings.h"

static bool fetch_artifact(Fetched *fetched, Job *job, GError **error)
{
	g_autofree char *name = oci_name_format(fetched->reference->name);

	fetched->image = oci_image_resolve(name, fetched->pull, job, error);
	const ArtifactKind kind =
		fetched->image ? artifact_kind(fetched->image, error) : ARTIFACT_NONE;
	if (kind == ARTIFACT_NONE)
		return false;
	fetched->pin = g_strdup(fetched->image->digest);
	if (kind == ARTIFACT_V3)
		return !artifact_is_slight(fetched->image) ||
		       oci_fetch_blob(fetched->image, fetched->image->layers.items, job, error);
	fetched->path = unpack_artifact(fetched->image, job, error);
	return fetched->path != NULL;
}

Fetched *fetched_new(const Reference *reference, PullPolicy pull, Job *job, GError **error)
{
	g_autoptr(Fetched) fetched = g_new(Fetched, 1);

	*fetched = (Fetched){ reference, pull, .is_copy = reference->kind != REFERENCE_DIRECTORY,
			      .hold = -1 };
	if (!reference_check_allowed(reference, error) ||
	    (fetched->is_copy && (fetched->hold = cache_hold(error)) < 0))
		return NULL;
	if (reference->kind == REFERENCE_OCI)
		return fetch_artifact(fetched, job, error) ? g_steal_pointer(&fetched) : NULL;
	if (reference->kind == REFERENCE_GIT)
		fetched->path = unpack_git(reference, pull, &fetched->pin, job, error);
	else if (reference->kind == REFERENCE_ZIP)
		fetched->path = unpack_zip(reference->path, &fetched->pin, error);
	else
		fetched->path = g_strdup(reference->path);
	return fetched->path ? g_steal_pointer(&fetched) : NULL;
}

void fetched_free(Fetched *fetched)
{
	g_clear_pointer(&fetched->image, oci_image_free);
	fd_clear(&fetched->hold);
	g_free(fetched->path);
	g_free(fetched->pin);
	g_free(fetched);
}

static char *directory_of(const char *path)
{
	g_autofree char *absolute = g_canonicalize_filename(path, NULL);
	return g_file_test(path, G_FILE_TEST_IS_DIR) ? g_steal_pointer(&absolute)
						     : g_path_get_dirname(absolute);
}

/* Sets *@files to what was verified, if that is a directory. */
static char *verify(Fetched *fetched, const SignerPolicy *policy, Fileset **files, Job *job,
		    GError **error)
{
	if (fetched->image)
		return signature_verify_image(fetched->image, policy, fetched->pull, job, error);
	if (fetched->reference->kind == REFERENCE_ZIP) {
		error_set(error, ERROR_INVALID,
			  _("a zip file cannot carry a signature; use a directory, git or a "
			    "registry"));
		return NULL;
	}
	g_autofree char *directory = directory_of(fetched->path);
	*files = fileset_read_directory(directory, NULL, NULL, error);
	return *files ? signature_verify_tree(*files, policy, job, error) : NULL;
}

char *fetched_verify(Fetched *fetched, const SignerPolicy *policy, Job *job, GError **error)
{
	g_autoptr(Fileset) files = NULL;
	return verify(fetched, policy, &files, job, error);
}

static bool become_copy(Fetched *fetched, const Fileset *files, GError **error)
{
	g_autoptr(GPtrArray) entries = fileset_files(files);
	for (unsigned i = 0; i < entries->len; i++) {
		FilesetEntry *entry = entries->pdata[i];
		entry->mode &= signature_mode(entry);
	}

	g_autofree char *directory = directory_of(fetched->path);
	g_autofree char *name = g_path_get_basename(directory);
	g_autofree char *file = g_file_test(fetched->path, G_FILE_TEST_IS_DIR)
					? NULL
					: g_path_get_basename(fetched->path);
	g_autoptr(GBytes) listing = signature_listing(files);
	g_autofree char *digest = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, listing);
	g_autofree char *key = g_strjoin(" ", "signed", digest, name, NULL);
	if ((fetched->hold = cache_hold(error)) < 0)
		return false;
	g_autofree char *copy = fileset_find_stored(key);
	if (!copy && !(copy = fileset_store(files, key, name, error)))
		return false;
	g_free(fetched->path);
	fetched->path = g_build_filename(copy, file, NULL);
	return true;
}

bool fetched_enforce_signature(Fetched *fetched, Job *job, GError **error)
{
	g_autoptr(json_t) required = settings_get(SETTING_REQUIRE_SIGNATURE, NULL, error);
	if (!json_is_true(required))
		return required != NULL;

	g_autoptr(Fileset) files = NULL;
	g_autofree char *signer = verify(fetched, &(SignerPolicy){ 0 }, &files, job, error);
	if (!signer)
		g_prefix_error(error, _("%s is on, but "), SETTING_REQUIRE_SIGNATURE);
	return signer && (fetched->is_copy || become_copy(fetched, files, error));
}
