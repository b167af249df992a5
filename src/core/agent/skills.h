/* The user's store of skills, each a directory with a SKILL.md. Guests may write in it. */
#pragma once

#include "base/job.h"

/* One that could be installed. */
typedef struct {
	char *name;
	char *directory;
	char *origin; /* the git reference that updates it, or NULL */
} Skill;

/* Skills, each name once. */
typedef struct {
	GPtrArray *skills;
	int hold; /* keeps the fetched ones in the cache */
} SkillOffer;

void skill_offer_free(SkillOffer *offer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SkillOffer, skill_offer_free)

/* Those that the agents on this machine have. */
SkillOffer *skills_find_local(void);

/* Those in @repository: an https or ssh URL, a git+ reference, or OWNER/NAME on GitHub. */
SkillOffer *skills_find_remote(const char *repository, Job *job, GError **error);

/* Copies @skill into the store, in place of all of one with its name. */
bool skills_install(const Skill *skill, GError **error);

/* The names in the store, sorted and NULL-terminated. */
char **skills_list(void);
bool skills_has(const char *name);

/* The Skill.origin that @name was installed with. */
char *skills_origin(const char *name);

bool skills_remove(const char *name, GError **error);
