#include "core/source/source.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "core/image/image.h"
#include "core/source/directory.h"

static bool is_explicit_path(const char *reference)
{
	return *reference == '/' || *reference == '.';
}

/* Says why @reference is nothing that can be loaded. */
static bool check_form(const char *reference, GError **error)
{
	struct stat status;
	const bool exists = stat(reference, &status) == 0;
	const int cause = errno;
	const char *message = NULL;

	if (g_str_has_prefix(reference, "git+"))
		message =
			_("git references are not supported yet; clone it and give the directory");
	else if (g_str_has_suffix(reference, ".zip") && !(exists && S_ISDIR(status.st_mode)))
		message = _("zip files are not supported yet; unpack it and give the directory");
	else if (exists)
		return true;
	else if (strstr(reference, "://"))
		message = _("URLs are not supported as kit references");
	else if (!is_explicit_path(reference) && strpbrk(reference, "/:@"))
		message = _("there is no such directory, and registry references are not supported "
			    "yet");
	if (message)
		return error_set(error, ERROR_UNSUPPORTED, "%s", message);
	if (is_explicit_path(reference) || cause != ENOENT)
		return error_set(error, ERROR_NOT_FOUND, "%s", g_strerror(cause));
	return error_set(error, ERROR_NOT_FOUND,
			 _("there is no such directory, and the only built-in kit is \"%s\""),
			 KIT_SHELL);
}

Kit *source_load(const char *reference, Job *job, Diagnostics *diagnostics, GError **error)
{
	g_autoptr(Arena) arena = arena_new();
	KitSource source;
	Kit *kit = NULL;

	if (!job_check(job, error))
		return NULL;
	if (g_str_equal(reference, KIT_SHELL))
		kit = kit_shell(image_shell_mirror(), error);
	else if (check_form(reference, error) &&
		 directory_read_kit(reference, arena, &source, error))
		kit = kit_decode(&source, diagnostics, error);
	if (!kit)
		g_prefix_error(error, _("kit \"%s\": "), reference);
	return kit;
}

static bool load_into(GPtrArray *kits, const char *const *references, Job *job, GError **error)
{
	for (; references && *references; references++) {
		Kit *kit = source_load(*references, job, NULL, error);
		if (!kit)
			return false;
		g_ptr_array_add(kits, kit);
	}
	return true;
}

GPtrArray *source_load_all(const char *const *references, Job *job, GError **error)
{
	g_autoptr(GPtrArray) kits = kit_array_new();
	return load_into(kits, references, job, error) ? g_steal_pointer(&kits) : NULL;
}

static bool load_workload(GPtrArray *kits, const char *reference, Job *job, GError **error)
{
	if (!load_into(kits, (const char *const[]){ reference, NULL }, job, error))
		return false;
	if (((const Kit *)kits->pdata[0])->kind == KIT_MIXIN)
		return error_set(error, ERROR_INVALID,
				 _("kit \"%s\" is a mixin, not a workload; use: %s --kit %s"),
				 reference, KIT_SHELL, reference);
	return true;
}

GPtrArray *source_load_composition(const char *workload, const char *const *mixins, Job *job,
				   GError **error)
{
	g_autoptr(GPtrArray) kits = kit_array_new();
	return load_workload(kits, workload, job, error) && load_into(kits, mixins, job, error)
		       ? g_steal_pointer(&kits)
		       : NULL;
}
