/*
 * Ask mode, in the gateway: requests that no rule matches wait here for the user. It lives on one
 * Loop. Other processes see and answer the questions through questions.h.
 */
#pragma once

#include "backend/channel/loop.h"
#include "core/policy/policy.h"

enum {
	ASK_TIMEOUT_MS = 30000,
	ASK_MAX_QUESTIONS = 64,
};

typedef struct AskQueue AskQueue;
typedef struct AskHold AskHold;

/* Keeps no pointer to @sandbox. Cancel every hold before freeing the queue. */
AskQueue *ask_queue_new(Loop *loop, const Sandbox *sandbox);
void ask_queue_free(AskQueue *queue);

typedef struct {
	const Host *host;
	PolicyPhase phase;
	const char *method; /* as given to policy_decide_request(); NULL for a connection */
	const char *target;
	const char *program; /* or NULL */
} AskRequest;

/*
 * Holds a request whose @decision has .ask set; repeats share one question. @done is called once,
 * from the loop and never inside a call here, when the question is answered or its time is up, and
 * the hold is then gone: judge the request again, log that, and do not hold it a second time.
 * Returns NULL, and the request is refused at once, if too many questions wait.
 */
AskHold *ask_hold(AskQueue *queue, const AskRequest *request, Decision decision, LoopCallback *done,
		  void *data);

/* For a request that goes away. Its question stays until its time is up. */
void ask_cancel(AskHold *hold);

/* Call after every reload and change of phase: answers arrive that way. @policy may be NULL. */
void ask_queue_review(AskQueue *queue, const Policy *policy, PolicyPhase phase);
