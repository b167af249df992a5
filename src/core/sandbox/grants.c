#include "core/sandbox/grants.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/process.h"
#include "core/sandbox/settings.h"
#include "core/sandbox/storage.h"

static const char *const skills_modes[] = {
	[SKILLS_READ_ONLY] = "readonly", [SKILLS_READ_WRITE] = "readwrite", [SKILLS_OFF] = "off"
};

typedef struct {
	SandboxGrants *grants;
	const SandboxRequest *request;
	const Plan *before;
	const Plan *plan;
	Job *job;
	GStrvBuilder *refused;
} Decision;

bool skills_mode_parse(const char *text, SkillsMode *mode, GError **error)
{
	for (size_t i = 0; i < G_N_ELEMENTS(skills_modes); i++) {
		if (g_strcmp0(text, skills_modes[i]) == 0) {
			*mode = (SkillsMode)i;
			return true;
		}
	}
	return error_set(error, ERROR_INVALID, _("\"%s\" is not off, readonly or readwrite"),
			 text ? text : "");
}

/* Fails if a kit requires @feature, with @reason, a whole sentence. */
static bool refuse(const Decision *decision, Feature feature, const char *reason, GError **error)
{
	const char *type = feature_type(feature);
	LIST_EACH(choice, decision->plan->choices) {
		if (!g_str_equal(choice->type, type))
			continue;
		if (!choice->optional)
			return error_set(error, ERROR_UNSUPPORTED, _("kit \"%s\" requires %s: %s"),
					 choice->origin.kit, type, reason);
		job_report(decision->job, JOB_WARNING, _("kit \"%s\" goes without %s: %s"),
			   choice->origin.kit, type, reason);
	}
	g_strv_builder_add(decision->refused, type);
	return true;
}

static bool went_without(const Plan *before, const PlanChoice *asked)
{
	LIST_EACH(choice, before->choices)
		if (g_str_equal(choice->type, asked->type) &&
		    g_str_equal(choice->origin.kit, asked->origin.kit))
			return !choice->taken;
	return false;
}

/* The --yes of a later change is no answer to what the same kits were refused before. */
static bool may_ask(const Decision *decision, Feature feature)
{
	if (!decision->before || !decision->request->unattended)
		return true;
	LIST_EACH(choice, decision->plan->choices)
		if (g_str_equal(choice->type, feature_type(feature)) &&
		    (!choice->optional || !went_without(decision->before, choice)))
			return true;
	return false;
}

static bool is_ssh_agent_enabled(void)
{
	g_autoptr(json_t) enabled = settings_get(SETTING_SSH_AGENT_ENABLED, NULL, NULL);
	return json_is_true(enabled);
}

char *grants_find_ssh_agent(void)
{
	g_autofree char *chosen = settings_get_string(SETTING_SSH_AGENT_SOCKET, NULL);
	const char *path = chosen && *chosen ? chosen : g_getenv("SSH_AUTH_SOCK");
	struct stat status;
	return is_ssh_agent_enabled() && path && stat(path, &status) == 0 &&
			       S_ISSOCK(status.st_mode)
		       ? g_canonicalize_filename(path, NULL)
		       : NULL;
}

/* Before schema version 3 a kit could not ask for the agent, and just used it. */
static const KitSource *find_ssh_user(const Plan *plan)
{
	LIST_EACH(kit, plan->kits)
		if (strstr(kit->text, "SSH_AUTH_SOCK") || strstr(kit->text, "ssh-add") ||
		    strstr(kit->text, "SSH agent"))
			return kit;
	return NULL;
}

static bool decide_ssh_agent(const Decision *decision, GError **error)
{
	const Plan *plan = decision->plan;
	const bool declared = plan->ssh_agents.count > 0;
	const KitSource *user = declared ? plan_find_kit(plan, plan->ssh_agents.items[0].origin.kit)
					 : find_ssh_user(plan);

	/* What was granted to a kit's capability must not become the whole agent once that is gone.
	 */
	if (decision->before && decision->before->ssh_agents.count > 0 && !declared)
		g_clear_pointer(&decision->grants->ssh_agent, g_free);
	if (decision->grants->ssh_agent || (!user && !decision->request->ssh_agent))
		return true;

	g_autofree char *socket = grants_find_ssh_agent();
	const char *missing = is_ssh_agent_enabled()
				      ? _("no SSH agent is running; SSH_AUTH_SOCK names none")
				      : _("the setting ssh.agentForwardingEnabled keeps your SSH "
					  "agent from all sandboxes");
	if (!socket)
		return decision->request->ssh_agent
			       ? error_set(error, ERROR_NOT_FOUND, "--ssh-agent: %s", missing)
			       : refuse(decision, FEATURE_SSH_AGENT, missing, error);

	/* --yes answers what a kit has declared, but not a guess of ours. */
	if (decision->request->ssh_agent ||
	    ((declared || !decision->request->unattended) && may_ask(decision, FEATURE_SSH_AGENT) &&
	     job_confirm(decision->job,
			 _("Kit \"%s\" uses your SSH agent. Let the sandbox sign with your keys?"),
			 user->handle))) {
		decision->grants->ssh_agent = g_steal_pointer(&socket);
		return true;
	}
	if (!declared)
		job_report(decision->job, JOB_WARNING,
			   _("kit \"%s\" seems to use your SSH agent; --ssh-agent grants that"),
			   user->handle);
	return refuse(decision, FEATURE_SSH_AGENT,
		      _("it needs your consent, which --ssh-agent gives"), error);
}

static bool had_host_port(const Plan *before, const PlanPort *port)
{
	for (size_t i = 0; before && i < before->host_ports.count; i++)
		if (before->host_ports.items[i].host == port->host &&
		    before->host_ports.items[i].udp == port->udp)
			return true;
	return false;
}

static bool decide_host_ports(const Decision *decision, GError **error)
{
	if (decision->plan->host_ports.count > 0 && !may_ask(decision, FEATURE_HOST_PORT))
		return refuse(decision, FEATURE_HOST_PORT,
			      _("it was refused before; answer on a terminal, or remove the kit "
				"and add it again"),
			      error);
	LIST_EACH(port, decision->plan->host_ports) {
		if (had_host_port(decision->before, port) ||
		    job_confirm(decision->job,
				_("Kit \"%s\" asks to reach %s port %u on this computer, outside "
				  "the network policy. Allow that?"),
				port->origin.kit, port->udp ? "UDP" : "TCP", port->host))
			continue;
		g_autofree char *reason =
			g_strdup_printf(_("reaching port %u on this computer needs your consent, "
					  "which --yes gives"),
					port->host);
		return refuse(decision, FEATURE_HOST_PORT, reason, error);
	}
	return true;
}

/* Asked outside any repository, so that only the user's own configuration answers. */
static void read_git_identity(SandboxGrants *grants)
{
	const char *const argv[] = { "git", "config", "--get-regexp", "^user\\.(name|email)$",
				     NULL };
	g_autofree char *output = NULL;
	if (!process_run(&(ProcessSpec){ .argv = argv, .directory = "/" }, NULL, &output, NULL))
		return;

	g_auto(GStrv) lines = g_strsplit(output, "\n", -1);
	for (char **line = lines; *line; line++) {
		char **field = g_str_has_prefix(*line, "user.name ")	? &grants->git_name
			       : g_str_has_prefix(*line, "user.email ") ? &grants->git_email
									: NULL;
		if (field) {
			g_free(*field);
			*field = g_strdup(strchr(*line, ' ') + 1);
		}
	}
}

static bool decide_git_identity(const Decision *decision, GError **error)
{
	g_autoptr(json_t) wanted = settings_get(SETTING_GIT_IDENTITY, NULL, error);
	if (!wanted)
		return false;
	if (json_is_true(wanted) && !decision->before)
		read_git_identity(decision->grants);
	return (decision->grants->git_name && decision->grants->git_email) ||
	       refuse(decision, FEATURE_GIT_IDENTITY,
		      json_is_true(wanted)
			      ? _("git on this computer has no user.name and user.email")
			      : _("the setting git.identity is off"),
		      error);
}

static bool decide_skills(const Decision *decision, GError **error)
{
	const Plan *plan = decision->plan;
	g_autofree char *mode = decision->request->skills
					? g_strdup(decision->request->skills)
					: settings_get_string(SETTING_SKILLS_MODE, error);
	if (!mode ||
	    (!decision->before && !skills_mode_parse(mode, &decision->grants->skills, error)))
		return false;
	if (plan->skills.count > 0 && plan->skill_stores.count == 0)
		return refuse(decision, FEATURE_SKILL,
			      _("no kit says where the agent looks for skills"), error);

	g_autofree char *store = storage_skills_directory();
	LIST_EACH(skill, plan->skills) {
		g_autofree char *path = g_build_filename(store, skill->name, NULL);
		g_autofree char *reason =
			g_strdup_printf(_("you have a skill of that name, %s"), path);
		if (decision->grants->skills != SKILLS_OFF && access(path, F_OK) == 0)
			return refuse(decision, FEATURE_SKILL, reason, error);
	}
	return true;
}

static bool decide_kernel(const Decision *decision, const char *backend, GError **error)
{
	const char *reason = _("the container backend cannot provide it; use --backend microvm");
	return backend_find(backend, NULL)->own_kernel ||
	       (refuse(decision, FEATURE_DOCKERD, reason, error) &&
		refuse(decision, FEATURE_PRIVILEGED, reason, error));
}

char **grants_decide(Sandbox *sandbox, const SandboxRequest *request, const Plan *before,
		     const Plan *plan, Job *job, GError **error)
{
	SandboxGrants *grants = &sandbox->grants;
	g_autoptr(GStrvBuilder) refused = g_strv_builder_new();
	g_strfreev(grants->without);
	grants->without = g_strdupv((char **)request->without);
	if (request->without)
		g_strv_builder_addv(refused, (const char **)request->without);
	const Decision decision = { grants, request, before, plan, job, refused };

	/* Those that may ask come last, so that nobody answers for a create that then fails. */
	return decide_kernel(&decision, sandbox->backend, error) &&
			       decide_git_identity(&decision, error) &&
			       decide_skills(&decision, error) &&
			       decide_ssh_agent(&decision, error) &&
			       decide_host_ports(&decision, error)
		       ? g_strv_builder_end(refused)
		       : NULL;
}

char **grants_revise_refusals(const SandboxGrants *grants, const char *const *more,
			      const char *const *lifted)
{
	g_autoptr(GStrvBuilder) types = g_strv_builder_new();
	for (char **type = grants->without; *type; type++)
		if (!g_strv_contains(lifted, *type) && !g_strv_contains(more, *type))
			g_strv_builder_add(types, *type);
	g_strv_builder_addv(types, (const char **)more);
	return g_strv_builder_end(types);
}

json_t *grants_to_json(const SandboxGrants *grants)
{
	return json_pack(
		"{so so so so ss}", "without", json_from_strv((const char *const *)grants->without),
		"sshAgent", json_text(grants->ssh_agent), "gitName", json_text(grants->git_name),
		"gitEmail", json_text(grants->git_email), "skills", skills_modes[grants->skills]);
}

SandboxGrants grants_from_json(const json_t *json)
{
	SandboxGrants grants = { .without = json_to_strv(json_object_get(json, "without")),
				 .ssh_agent = g_strdup(json_get_string(json, "sshAgent")),
				 .git_name = g_strdup(json_get_string(json, "gitName")),
				 .git_email = g_strdup(json_get_string(json, "gitEmail")) };
	skills_mode_parse(json_get_string(json, "skills"), &grants.skills, NULL);
	return grants;
}

void grants_clear(SandboxGrants *grants)
{
	g_strfreev(grants->without);
	g_free(grants->ssh_agent);
	g_free(grants->git_name);
	g_free(grants->git_email);
}
