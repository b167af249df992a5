/*
 * Single HTTP exchanges through libcurl, which is loaded on first use. Redirects are not followed.
 * The settings tls.extraCAFile, network.hosts, proxy and no_proxy apply.
 */
#pragma once

#include <stdint.h>

#include "base/job.h"

typedef struct {
	long status;
	GHashTable *headers; /* by lower-case name; repeated ones are joined by ", " */
	GString *body;
} Reply;

void reply_free(Reply *reply);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reply, reply_free)

const char *reply_header(const Reply *reply, const char *name);
bool reply_is_success(const Reply *reply);

/* Takes the next piece of a successful reply's body. */
typedef bool TransferSink(const Reply *reply, const void *data, size_t size, void *context,
			  GError **error);

typedef struct {
	const char *method;
	const char *header; /* one "Name: value", or NULL */
	const void *body;   /* for POST and PUT */
	size_t body_size;
	TransferSink *sink; /* without one, the body is kept in the reply, up to 8 MiB */
	void *context;
} TransferSpec;

#define TRANSFER_BODY_LIMIT ((size_t)8 << 20)

/* Keeps connections open between exchanges. It belongs to one thread at a time. */
typedef struct Transfer Transfer;

Transfer *transfer_new(GError **error);
void transfer_free(Transfer *transfer);

/*
 * Any status is a result. Gives ERROR_UNREACHABLE if there was no answer or it broke off.
 * @authorization is that header's value, or NULL.
 */
Reply *transfer_run(Transfer *transfer, GUri *url, const char *authorization,
		    const TransferSpec *spec, Job *job, GError **error);

/* Whether the last exchange failed before the server said anything, so that retrying is no use. */
bool transfer_never_began(const Transfer *transfer);

/* Whether the server took the connection and ended it without any HTTP, as one for TLS does. */
bool transfer_was_hung_up(const Transfer *transfer);

/* Seconds since 1970 for an HTTP date, or -1. Only for use once a Transfer exists. */
int64_t transfer_parse_date(const char *text);

bool url_is_loopback(GUri *url);
