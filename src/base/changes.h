/*
 * Tells every kitbox process of this user that something stored has changed, so that none polls.
 * A notice carries no data: the watcher reads the database again. Notices may be merged.
 */
#pragma once

#include "base/error.h"

typedef enum {
	CHANGE_SANDBOXES, /* one was created, started, stopped or removed */
	CHANGE_RULES,
	CHANGE_LOG,	  /* new decisions of one sandbox, or how earlier ones ended */
	CHANGE_QUESTIONS, /* a request is held for an answer, or no longer */
	CHANGE_SECRETS,	  /* or their bindings */
	CHANGE_USAGE,	  /* a running sandbox's figures for CPU and memory */
} ChangeKind;

/* Call after the commit. @sandbox_id may be NULL. Safe from any thread. */
void changes_announce(ChangeKind kind, const char *sandbox_id);

/* A descriptor that is readable when there are notices, or -1. Open it before the first read. */
int changes_watch(GError **error);

/* @sandbox_id is NULL when the change may concern any sandbox. */
typedef void ChangeHandler(ChangeKind kind, const char *sandbox_id, void *data);

/* Hands each waiting notice to @handler. Never blocks. */
void changes_read(int fd, ChangeHandler *handler, void *data);
