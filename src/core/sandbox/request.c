#include "core/sandbox/request.h"

#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "core/sandbox/workspace.h"

#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-."
#define MIB (UINT64_C(1) << 20)
/* The guest kernel spends 16 MiB on each GiB, which every start copies and every sandbox holds. */
#define MOST_DEFAULT_MEMORY (4096 * MIB)

enum {
	LONGEST_NAME = 63,
	LONGEST_STEM = LONGEST_NAME - 6, /* leaves room for a number */
};

bool request_check_name(const char *name, GError **error)
{
	const size_t length = strlen(name);
	if (length < 2 || length > LONGEST_NAME || name[strspn(name, NAME_CHARACTERS)] ||
	    !g_ascii_isalnum(name[0]) || !g_ascii_isalnum(name[length - 1]))
		return error_set(
			error, ERROR_INVALID,
			_("\"%s\" cannot name a sandbox: use 2 to 63 letters, digits, \"-\" "
			  "and \".\", with a letter or digit at each end"),
			name);
	if (g_ascii_strcasecmp(name, "default") == 0)
		return error_set(error, ERROR_INVALID, _("the name \"%s\" is reserved"), name);
	return true;
}

char *request_name_stem(const char *agent, const char *workspace)
{
	g_autofree char *place = g_path_get_basename(workspace ? workspace : "sandbox");
	g_autofree char *joined = g_strjoin("-", agent, place, NULL);
	g_autofree char *valid = text_clean(joined);
	g_autofree char *ascii = g_str_to_ascii(valid, "C");
	GString *stem = g_string_new(NULL);

	char separator = 0;
	for (const char *at = ascii; *at && stem->len + 2 <= LONGEST_STEM; at++) {
		if (!g_ascii_isalnum(*at)) {
			separator = *at == '.' && !separator ? '.' : '-';
			continue;
		}
		if (separator && stem->len > 0)
			g_string_append_c(stem, separator);
		g_string_append_c(stem, *at);
		separator = 0;
	}
	if (!request_check_name(stem->str, NULL))
		g_string_assign(stem, "sandbox");
	return g_string_free(stem, FALSE);
}

char *request_default_name(const char *agent, const char *workspace, GError **error)
{
	g_autofree char *stem = request_name_stem(agent, workspace);
	for (unsigned number = 1;; number++) {
		g_autofree char *name =
			number == 1 ? g_strdup(stem) : g_strdup_printf("%s-%u", stem, number);
		g_autoptr(GError) problem = NULL;
		if (sandbox_check_name_free(name, &problem))
			return g_steal_pointer(&name);
		if (!error_is(problem, ERROR_EXISTS)) {
			g_propagate_error(error, g_steal_pointer(&problem));
			return NULL;
		}
	}
}

static bool has_workload(const Sandbox *sandbox, const char *workload)
{
	return g_str_equal(sandbox->agent, workload) || g_strcmp0(sandbox->kits[0], workload) == 0;
}

static bool has_default_name(const Sandbox *sandbox)
{
	g_autofree char *stem = request_name_stem(sandbox->agent, sandbox->workspaces[0].source);
	if (!g_str_has_prefix(sandbox->name, stem))
		return false;
	const char *rest = sandbox->name + strlen(stem);
	return !*rest || (*rest == '-' && !rest[1 + strspn(rest + 1, G_CSET_DIGITS)]);
}

static bool find_named(const char *name, Sandbox **existing, GError **error)
{
	g_autoptr(GError) problem = NULL;
	*existing = sandbox_find(name, &problem);
	if (*existing || error_is(problem, ERROR_NOT_FOUND))
		return true;
	g_propagate_error(error, g_steal_pointer(&problem));
	return false;
}

static bool has_branch(const Sandbox *sandbox, const char *branch)
{
	return sandbox->setup.branch &&
	       (g_str_equal(branch, "auto") || g_str_equal(branch, sandbox->setup.branch));
}

static bool has_mode(const Sandbox *sandbox, const SandboxRequest *request)
{
	return request->branch ? has_branch(sandbox, request->branch)
			       : sandbox->setup.mode ==
					 (request->clone ? WORKSPACE_CLONE : WORKSPACE_DIRECT);
}

bool request_find_existing(const SandboxRequest *request, Sandbox **existing, GError **error)
{
	*existing = NULL;
	if (request->name)
		return find_named(request->name, existing, error);

	g_autoptr(GArray) shares = workspace_parse_all(request->workspaces, error);
	g_autoptr(GPtrArray) all = shares ? sandbox_list(error) : NULL;
	if (!all)
		return false;
	for (unsigned i = 0; shares->len > 0 && i < all->len; i++) {
		const Sandbox *each = all->pdata[i];
		if (each->workspace_count > 0 && has_workload(each, request->workload) &&
		    g_str_equal(each->workspaces[0].source,
				g_array_index(shares, Share, 0).source) &&
		    has_mode(each, request) && has_default_name(each))
			return find_named(each->name, existing, error);
	}
	return true;
}

static bool has_workspace(const Sandbox *sandbox, const Share *wanted)
{
	for (size_t i = 0; i < sandbox->workspace_count; i++) {
		const Share *each = &sandbox->workspaces[i];
		if (g_str_equal(each->source, wanted->source) &&
		    (g_str_equal(each->target, wanted->target) ||
		     (i == 0 && sandbox->setup.mode == WORKSPACE_WORKTREE)) &&
		    each->read_only == wanted->read_only)
			return true;
	}
	return false;
}

static bool has_value(const Plan *plan, const KitValues *values, const KitValue *wanted)
{
	bool declared = false;
	LIST_EACH(arg, plan->args) {
		if (!g_str_equal(arg->name, wanted->name) ||
		    (wanted->handle && !g_str_equal(arg->kit, wanted->handle)))
			continue;
		if (g_strcmp0(arg->value, kit_values_get(values, arg->kit, arg->name)) != 0)
			return false;
		declared = true;
	}
	return declared;
}

static bool lacks(const Sandbox *sandbox, const char *flag, const char *what, GError **error)
{
	return error_set(error, ERROR_EXISTS,
			 _("sandbox '%s' exists, and was not created with %s%s; leave that out to "
			   "attach, or create another sandbox with a new --name"),
			 sandbox->name, flag, what);
}

static bool check_values(const KitValues *values, const Sandbox *sandbox, GError **error)
{
	if (kit_values_count(values) == 0)
		return true;
	g_autoptr(Plan) plan = sandbox_load_plan(sandbox, error);
	for (size_t i = 0; plan && i < kit_values_count(values); i++) {
		const KitValue *value = kit_values_at(values, i);
		if (!has_value(plan, values, value)) {
			g_autofree char *pair = g_strconcat(value->name, "=", value->value, NULL);
			return lacks(sandbox, "--kit-arg ", pair, error);
		}
	}
	return plan != NULL;
}

static bool check_workspaces(const char *const *specs, const Sandbox *sandbox, GError **error)
{
	g_autoptr(GArray) shares = workspace_parse_all(specs, error);
	for (unsigned i = 0; shares && i < shares->len; i++)
		if (!has_workspace(sandbox, &g_array_index(shares, Share, i)))
			return lacks(sandbox, "", specs[i], error);
	return shares != NULL;
}

static bool check_setup(const SandboxRequest *request, const Sandbox *sandbox, GError **error)
{
	if (request->clone && sandbox->setup.mode != WORKSPACE_CLONE)
		return lacks(sandbox, "--clone", "", error);
	if (request->branch && !has_branch(sandbox, request->branch))
		return lacks(sandbox, "--branch ", request->branch, error);
	for (const char *const *path = request->guest_directories; path && *path; path++) {
		g_autofree char *clean = g_canonicalize_filename(*path, "/");
		if (!g_strv_contains((const char *const *)sandbox->setup.guest_directories,
				     clean + 1))
			return lacks(sandbox, "--guest-dir ", *path, error);
	}
	return true;
}

/* As --memory reads it. */
static char *format_memory(uint64_t memory)
{
	const uint64_t mebibytes = memory / MIB;
	return mebibytes % 1024 ? g_strdup_printf("%" G_GUINT64_FORMAT "m", mebibytes)
				: g_strdup_printf("%" G_GUINT64_FORMAT "g", mebibytes / 1024);
}

bool request_check_satisfied(const SandboxRequest *request, const Sandbox *sandbox, GError **error)
{
	if (request->workload && !has_workload(sandbox, request->workload))
		return lacks(sandbox, "", request->workload, error);
	for (const char *const *kit = request->kits; kit && *kit; kit++)
		if (!g_strv_contains((const char *const *)sandbox->kits, *kit))
			return lacks(sandbox, "--kit ", *kit, error);
	const char *template = request->image.template;
	if (template && g_strcmp0(template, json_get_string(sandbox->image, "template")) != 0)
		return lacks(sandbox, "--template ", template, error);
	if (request->backend && !g_str_equal(request->backend, sandbox->backend))
		return lacks(sandbox, "--backend ", request->backend, error);
	if (request->cpus && request->cpus != sandbox->cpus) {
		g_autofree char *cpus = g_strdup_printf("%u", request->cpus);
		return lacks(sandbox, "--cpus ", cpus, error);
	}
	if (request->memory && request->memory / MIB != sandbox->memory / MIB) {
		g_autofree char *memory = format_memory(request->memory);
		return lacks(sandbox, "--memory ", memory, error);
	}
	return check_workspaces(request->workspaces, sandbox, error) &&
	       check_setup(request, sandbox, error) &&
	       check_values(request->values, sandbox, error);
}

static uint64_t host_memory(void)
{
	return (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
}

unsigned request_default_cpus(void)
{
	return g_get_num_processors();
}

uint64_t request_default_memory(void)
{
	const uint64_t half = host_memory() / 2 / MIB * MIB;
	return CLAMP(half, REQUEST_LEAST_MEMORY, MOST_DEFAULT_MEMORY);
}

bool request_check_resources(unsigned cpus, uint64_t memory, GError **error)
{
	if (cpus > request_default_cpus())
		return error_set(error, ERROR_INVALID,
				 _("a sandbox cannot have %u CPUs, as this host has %u"), cpus,
				 request_default_cpus());
	if (memory < REQUEST_LEAST_MEMORY)
		return error_set(error, ERROR_INVALID,
				 _("a sandbox needs at least 512 MiB of memory; give the size with "
				   "its unit, as in 512m or 8g"));
	if (memory > host_memory()) {
		g_autofree char *wanted = g_format_size_full(memory, G_FORMAT_SIZE_IEC_UNITS);
		g_autofree char *most = g_format_size_full(host_memory(), G_FORMAT_SIZE_IEC_UNITS);
		return error_set(error, ERROR_INVALID,
				 _("a sandbox cannot have %s of memory, as this host has %s"),
				 wanted, most);
	}
	return true;
}

static void add_words(GString *command, const char *flag, const char *const *words)
{
	for (; words && *words; words++)
		text_add_shell_word(command, flag, *words);
}

char *request_command(const SandboxRequest *request)
{
	GString *command = g_string_new(PACKAGE " create");
	text_add_shell_word(command, NULL, request->workload);
	request_add_options(command, request);
	return g_string_free(command, FALSE);
}

void request_add_options(GString *command, const SandboxRequest *request)
{
	add_words(command, NULL, request->workspaces);
	text_add_shell_word(command, "--name", request->name);
	g_string_append(command, request->clone ? " --clone" : "");
	text_add_shell_word(command, "--branch", request->branch);
	add_words(command, "--guest-dir", request->guest_directories);
	add_words(command, "--kit", request->kits);
	for (size_t i = 0; i < kit_values_count(request->values); i++) {
		const KitValue *each = kit_values_at(request->values, i);
		g_autofree char *pair =
			g_strdup_printf("%s%s%s=%s", each->handle ? each->handle : "",
					each->handle ? "." : "", each->name, each->value);
		text_add_shell_word(command, "--kit-arg", pair);
	}
	add_words(command, "--env", request->env);
	text_add_shell_word(command, "--template", request->image.template);
	text_add_shell_word(command, "--backend", request->backend);
	if (request->cpus)
		g_string_append_printf(command, " --cpus %u", request->cpus);
	g_autofree char *memory = request->memory ? format_memory(request->memory) : NULL;
	text_add_shell_word(command, "--memory", memory);
	add_words(command, "--publish", request->ports);
	add_words(command, "--mount", request->mounts);
	add_words(command, "--deny-network", request->denied);
	add_words(command, "--without", request->without);
	text_add_shell_word(command, "--skills", request->skills);
	text_add_shell_word(command, "--pull", pull_policy_names[request->image.pull]);
	g_string_append(command, request->ssh_agent ? " --ssh-agent" : "");
	g_string_append(command, request->keep_failed ? " --keep-failed" : "");
}
