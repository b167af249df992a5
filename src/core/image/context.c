#include "core/image/context.h"

#include <dirent.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "core/image/archive.h"
#include "core/image/tar.h"
#include "core/match/host.h"
#include "core/sandbox/settings.h"
#include "core/source/blob.h"

#define ID_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-."

enum {
	SECRET_LIMIT = 512 * 1024,
};

extern const char recipe_build[];

typedef struct {
	TarWriter *tar;
	GStrvBuilder *options;
	Job *job;
	uint64_t size;
	unsigned entries;
} Packing;

void context_free(BuildContext *context)
{
	fd_clear(&context->fd);
	g_free(context->key);
	g_strfreev(context->options);
	g_free(context->mirror_rule);
	g_free(context);
}

static bool add_directory(Packing *packing, const char *path, const char *name, GError **error);

/* A link is sent as a link, so that a kit cannot have the user's other files read. */
static bool add_path(Packing *packing, const char *path, const char *name, GError **error)
{
	struct stat status;
	if (lstat(path, &status) < 0)
		return error_set_errno(error, _("cannot read %s"), path);
	if (!S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode) && !S_ISLNK(status.st_mode))
		return true;
	packing->size += S_ISREG(status.st_mode) ? (uint64_t)status.st_size : 0;
	if (packing->size > CONTEXT_SIZE_LIMIT || ++packing->entries > CONTEXT_ENTRY_LIMIT)
		return error_set(error, ERROR_INVALID,
				 _("the build's files are more than 1 GiB or %d in number"),
				 CONTEXT_ENTRY_LIMIT);

	g_autoptr(TarHeader) header = tar_header_new(name, status.st_mode);
	g_autofree char *target = S_ISLNK(status.st_mode) ? g_file_read_link(path, NULL) : NULL;
	archive_entry_set_symlink(header, target);
	return job_check(packing->job, error) && tar_add(packing->tar, header, path, error) &&
	       (!S_ISDIR(status.st_mode) || add_directory(packing, path, name, error));
}

static int is_sent(const struct dirent *entry)
{
	return !g_strv_contains((const char *[]){ ".", "..", ".git", NULL }, entry->d_name);
}

static int compare_entries(const struct dirent **a, const struct dirent **b)
{
	return strcmp((*a)->d_name, (*b)->d_name);
}

static bool add_directory(Packing *packing, const char *path, const char *name, GError **error)
{
	g_autofree struct dirent **entries = NULL;
	const int count = scandir(path, &entries, is_sent, compare_entries);
	bool added = count >= 0 || error_set_errno(error, _("cannot read %s"), path);
	for (int i = 0; i < count; i++) {
		g_autofree struct dirent *entry = entries[i];
		g_autofree char *inner_path = g_build_filename(path, entry->d_name, NULL);
		g_autofree char *inner_name = g_build_filename(name, entry->d_name, NULL);
		added = added && add_path(packing, inner_path, inner_name, error);
	}
	return added;
}

/* With a mirror, Docker Hub itself is never asked. One on the host's loopback has another name. */
static bool add_registries(Packing *packing, BuildContext *context, GError **error)
{
	g_autofree char *mirror = settings_get_string(SETTING_REGISTRY_MIRROR, error);
	if (!mirror)
		return false;
	g_autoptr(GString) text = g_string_new("unqualified-search-registries = [\"docker.io\"]\n");
	g_autofree char *address =
		g_strconcat(strstr(mirror, "://") ? "" : "https://", mirror, NULL);
	g_autoptr(GUri) uri = *mirror ? g_uri_parse(address, G_URI_FLAGS_ENCODED, error) : NULL;
	if (*mirror && !uri)
		return false;
	if (uri) {
		const char *host = g_uri_get_host(uri);
		const bool local =
			g_str_equal(host, "localhost") || g_str_equal(host, "::1") ||
			(g_hostname_is_ip_address(host) && g_str_has_prefix(host, "127."));
		const int usual = g_str_equal(g_uri_get_scheme(uri), "http") ? 80 : 443;
		const int port = g_uri_get_port(uri) > 0 ? g_uri_get_port(uri) : usual;
		g_autofree char *prefix = g_canonicalize_filename(g_uri_get_path(uri), "/");
		g_autofree char *location =
			g_strdup_printf("%s:%d%s", local ? "host.docker.internal" : host, port,
					prefix[1] ? prefix : "");
		g_autofree char *escaped = g_strescape(location, NULL);
		g_string_append_printf(
			text,
			"[[registry]]\nprefix = \"docker.io\"\nlocation = \"%s\"\ninsecure = %s\n",
			escaped, local ? "true" : "false");
		context->mirror_rule = local ? g_strdup_printf("localhost:%d", port) : NULL;
	}
	return tar_add_bytes(packing->tar, "registries.conf", text->str, text->len, error);
}

static char *read_secret(const char *id, const char *file, const char *variable, size_t *size,
			 GError **error)
{
	if (file)
		return files_read(file, SECRET_LIMIT, size, error);
	const char *name = variable ? variable : id;
	char *value = g_strdup(g_getenv(name));
	if (!value)
		error_set(error, ERROR_NOT_FOUND, _("--secret: the variable %s is not set"), name);
	*size = value ? strlen(value) : 0;
	return value;
}

static bool add_secret(Packing *packing, const char *spec, GError **error)
{
	const char *id = NULL, *file = NULL, *variable = NULL;
	bool understood = true;
	g_auto(GStrv) parts = g_strsplit(spec, ",", -1);
	for (char **part = parts; *part; part++) {
		if (g_str_has_prefix(*part, "id="))
			id = *part + strlen("id=");
		else if (g_str_has_prefix(*part, "src=") || g_str_has_prefix(*part, "source="))
			file = strchr(*part, '=') + 1;
		else if (g_str_has_prefix(*part, "env="))
			variable = *part + strlen("env=");
		else
			understood = false;
	}
	/* The text is not shown, in case the secret itself was typed there. */
	if (!understood || !id || !*id || *id == '.' || id[strspn(id, ID_CHARACTERS)] ||
	    (file && variable))
		return error_set(error, ERROR_INVALID,
				 _("--secret takes id=ID,src=FILE or id=ID,env=VARIABLE"));

	size_t size = 0;
	g_autofree char *value = read_secret(id, file, variable, &size, error);
	g_autofree char *name = g_strconcat("secrets/", id, NULL);
	g_autofree char *option = g_strdup_printf("--secret=id=%s,src=/mnt/build/%s", id, name);
	g_strv_builder_add(packing->options, option);
	return value && tar_add_bytes(packing->tar, name, value, size, error);
}

/* The builder gets the image, and never the login that it took. */
static bool add_base(Packing *packing, const char *text, GError **error)
{
	g_autoptr(OciImage) image = oci_image_resolve(text, PULL_DEFAULT, packing->job, error);
	if (image && (!image->config || image->name->digest))
		return error_set(error, ERROR_INVALID, _("--base takes a Linux image, by its tag"));
	g_autoptr(Scratch) scratch = image && oci_image_fetch(image, packing->job, error)
					     ? cache_scratch_new(error)
					     : NULL;
	if (!scratch)
		return false;
	g_autofree char *name = oci_name_format(image->name);
	g_autofree char *path = g_build_filename(scratch, "base.tar", NULL);
	g_autofree char *sent = g_strdup_printf("bases/%u.tar", packing->entries);
	return image_archive_write(image, name, path, error) &&
	       add_path(packing, path, sent, error);
}

static bool add_given(Packing *packing, const BuildOptions *given, GError **error)
{
	for (const char *const *secret = given->secrets; secret && *secret; secret++)
		if (!add_secret(packing, *secret, error))
			return false;
	for (const char *const *base = given->bases; base && *base; base++)
		if (!add_base(packing, *base, error))
			return false;
	return true;
}

/* The digest of the tar so far, and of what else shapes the result. */
static char *compute_key(int fd, const PlanLayer *layer, GError **error)
{
	g_autoptr(GMappedFile) tar = g_mapped_file_new_from_fd(fd, FALSE, error);
	if (!tar)
		return NULL;
	g_autofree char *files =
		digest_of(g_mapped_file_get_contents(tar), g_mapped_file_get_length(tar));
	g_autoptr(json_t) inputs = json_pack("[ss b o]", recipe_build, files, layer->base,
					     json_from_strv(layer->build_args));
	g_autofree char *text = json_format(inputs, JSON_COMPACT);
	return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
}

BuildContext *context_new(const PlanLayer *layer, const BuildOptions *given, Job *job,
			  GError **error)
{
	g_autoptr(BuildContext) context = g_new0(BuildContext, 1);
	if ((context->fd = memfd_create("context", MFD_CLOEXEC)) < 0) {
		error_set_errno(error, "memfd_create");
		return NULL;
	}
	g_autoptr(TarWriter) tar = tar_writer_new(context->fd);
	g_autoptr(GStrvBuilder) options = g_strv_builder_new();
	Packing packing = { tar, options, job };
	g_strv_builder_add(options, layer->base ? "--layers=false" : "--layers=true");
	for (const char *const *pair = layer->build_args; pair && *pair; pair++)
		g_strv_builder_add_many(options, "--build-arg", *pair, NULL);

	bool packed =
		(!layer->context || add_directory(&packing, layer->context, "context", error)) &&
		tar_add_bytes(tar, "Dockerfile", layer->recipe, strlen(layer->recipe), error) &&
		add_registries(&packing, context, error) &&
		(context->key = compute_key(context->fd, layer, error)) &&
		(!given || add_given(&packing, given, error));
	if (!packed || !tar_finish(tar, error))
		return NULL;
	lseek(context->fd, 0, SEEK_SET);
	context->options = g_strv_builder_end(options);
	return g_steal_pointer(&context);
}
