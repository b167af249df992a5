/*
 * The requests that sandboxes in ask mode hold, for any process. CHANGE_QUESTIONS announces that
 * one came or went. All text is safe to draw.
 */
#pragma once

#include "core/policy/rules.h"

typedef struct {
	char *id;
	char *sandbox; /* its name; it may still be being created */
	char *sandbox_id;
	char *pattern; /* "host:port" */
	char *method;  /* these two are NULL unless the host's HTTP rules are what falls short */
	char *path;    /* as a path pattern */
	char *program; /* or NULL */
	PolicyPhase phase;
	int64_t created_at; /* microseconds since the epoch */
	int64_t expires_at;
} Question;

void question_free(Question *question);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Question, question_free)

/* The waiting Questions of the sandbox with this id, or with NULL of all; oldest first. */
GPtrArray *questions_list(const char *sandbox_id, GError **error);

/* The one whose id is, or starts with, @id. */
Question *questions_find(const char *id, GError **error);

typedef enum {
	ANSWER_ALLOW,	/* adds the sandbox's rule for exactly this, and the request goes on */
	ANSWER_DENY,	/* likewise, and it is refused */
	ANSWER_DISMISS, /* refuses it, and adds nothing */
} Answer;

/* Any other new rule that decides the request, such as a global one, answers it too. */
bool question_answer(const Question *question, Answer answer, GError **error);

/* An entry of `policy approval ls --json`. */
json_t *question_to_json(const Question *question);
