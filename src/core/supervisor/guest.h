/*
 * The supervisor's hold on a running guest: its machine, the channel, and calls to kitbox-init.
 * Whatever comes back is the guest's word, and is bounded and checked like any outside input.
 */
#pragma once

#include "backend/channel/call.h"
#include "core/sandbox/sandbox.h"

enum {
	GUEST_TIMEOUT_MS = 120000, /* for a call that runs no command */
};

typedef struct Guest Guest;

/* For a sandbox that has run: fails if its files are gone, as a start would make it empty ones. */
bool guest_check_files(const Sandbox *sandbox, GError **error);

/* Starts the machine and mounts its root. What it asks of us goes to @serve. */
Guest *guest_start(const Sandbox *sandbox, const Plan *plan, Loop *loop, CallHandler *serve,
		   void *data, Job *job, GError **error);

/* Ends the machine at once. */
void guest_free(Guest *guest);

/* False, with the reason, once the machine or the channel has ended. */
bool guest_check(const Guest *guest, GError **error);

MachineUsage guest_usage(const Guest *guest);

/* Adds what a guest cannot find out itself: the time, and how much of its RAM the host provides. */
void guest_add_readings(const Guest *guest, Buffer *fields);

/*
 * A stream for a call that the caller makes itself, or NULL. Sessions and connections are @lasting,
 * and leave a few streams free, so that a signal or a shutdown still gets through.
 */
Stream *guest_open(Guest *guest, bool lasting, GError **error);

typedef struct GuestCall GuestCall;

/* Gets what a command writes to stdout and stderr. */
typedef void GuestOutput(const char *bytes, size_t size, void *data);

/* Gets the last reply, or else why there is none. It may free the call. */
typedef void GuestEnd(const Message *done, const GError *problem, void *data);

/*
 * Sends a request of @fields, which it clears, and then @input. Calls are served in the order in
 * which their input ends. One that could not be sent fails when it is waited for.
 */
GuestCall *guest_call(Guest *guest, MessageType type, Buffer *fields, const void *input,
		      size_t size);

/* For a call that nobody waits for. @output may be NULL. Both run only from the loop. */
void guest_call_follow(GuestCall *call, GuestOutput *output, GuestEnd *end, void *data);

/*
 * Turns the loop until the call is done, and returns that reply, which the call owns. A
 * @timeout_ms of -1 is no limit. Never call this from one of the loop's callbacks.
 */
const Message *guest_call_wait(GuestCall *call, int timeout_ms, Job *job, GError **error);

/* A whole call with no input, whose reply holds nothing that we need. */
bool guest_ask(Guest *guest, MessageType type, Buffer *fields, Job *job, GError **error);

/* A command that is still running is hung up on. */
void guest_call_free(GuestCall *call);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GuestCall, guest_call_free)
