/* Tells from a client's first bytes what it speaks, and for TLS whom it asks for. */
#pragma once

#include <openssl/ssl.h>

#include "core/gateway/http.h"
#include "core/match/host.h"

typedef enum {
	HELLO_UNFINISHED,
	HELLO_TLS,
	HELLO_BAD_TLS, /* it starts like TLS, but is no ClientHello that names one server at most */
	HELLO_HTTP1,
	HELLO_HTTP2,
	HELLO_OTHER,
} HelloKind;

/* Starts zeroed. */
typedef struct {
	HelloKind kind;
	bool has_name; /* the rest is for TLS */
	Host name;     /* its port means nothing */
	bool not_http; /* it offers protocols, and HTTP is not among them */

	SSL *reader;
	size_t fed;
} Hello;

/* Looks at @input, which only ever grows. With @ended, no more will come. */
HelloKind hello_read(Hello *hello, const Buffer *input, bool ended);

void hello_clear(Hello *hello);
