/* What a new sandbox gets of the user's own: their SSH agent, ports, skills and git identity. */
#pragma once

#include "core/sandbox/request.h"

/*
 * Fills in the grants of @sandbox, which @plan, a preview, describes, asking where consent is
 * needed. For a change, they hold what it got under @before, which is otherwise NULL. Returns the
 * capability types that it goes without, the request's included. One that is lacking and required
 * gives an error.
 */
char **grants_decide(Sandbox *sandbox, const SandboxRequest *request, const Plan *before,
		     const Plan *plan, Job *job, GError **error);

/* The types that the user has refused, with @more and less those that are @lifted. */
char **grants_revise_refusals(const SandboxGrants *grants, const char *const *more,
			      const char *const *lifted);

/* The socket of the user's SSH agent, or NULL if none answers. */
char *grants_find_ssh_agent(void);

json_t *grants_to_json(const SandboxGrants *grants);
SandboxGrants grants_from_json(const json_t *json);
void grants_clear(SandboxGrants *grants);

/* Reads "off", "readonly" or "readwrite". */
bool skills_mode_parse(const char *text, SkillsMode *mode, GError **error);
