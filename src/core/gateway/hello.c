#include "core/gateway/hello.h"

#include <openssl/err.h>
#include <string.h>

enum {
	NAME_OFFSET = 5, /* in the extension: the list's length, the name's type and its length */
	MAX_MAJOR_VERSION = 0x0f, /* some servers take any version below this for TLS */
};

static size_t two_bytes(const unsigned char *bytes)
{
	return (size_t)bytes[0] << 8 | bytes[1];
}

static bool read_name(Hello *hello, SSL *reader)
{
	const unsigned char *list = NULL;
	size_t size = 0;
	hello->has_name = SSL_client_hello_get0_ext(reader, TLSEXT_TYPE_server_name, &list, &size);
	if (!hello->has_name)
		return true;
	if (size <= NAME_OFFSET || two_bytes(list) != size - 2 ||
	    list[2] != TLSEXT_NAMETYPE_host_name || two_bytes(list + 3) != size - NAME_OFFSET)
		return false;
	return host_parse(&hello->name, (const char *)list + NAME_OFFSET, size - NAME_OFFSET, 1);
}

static bool offers_only_others(SSL *reader)
{
	const unsigned char *list = NULL;
	size_t size = 0;
	return SSL_client_hello_get0_ext(reader, TLSEXT_TYPE_application_layer_protocol_negotiation,
					 &list, &size) &&
	       !memmem(list, size, "\2h2", 3) && !memmem(list, size, "\10http/1.", 8);
}

static int on_client_hello(SSL *reader, int *alert, void *unused)
{
	Hello *hello = SSL_get_app_data(reader);
	hello->kind = read_name(hello, reader) ? HELLO_TLS : HELLO_BAD_TLS;
	hello->not_http = offers_only_others(reader);
	return SSL_CLIENT_HELLO_RETRY;
}

/* A session that reads a copy of the bytes, and is never taken past the ClientHello. */
static SSL *reader_new(Hello *hello)
{
	static SSL_CTX *context;
	if (!context && (context = SSL_CTX_new(TLS_server_method())))
		SSL_CTX_set_client_hello_cb(context, on_client_hello, NULL);
	SSL *reader = context ? SSL_new(context) : NULL;
	if (reader) {
		SSL_set_bio(reader, BIO_new(BIO_s_mem()), BIO_new(BIO_s_null()));
		SSL_set_app_data(reader, hello);
	}
	return reader;
}

static HelloKind read_tls(Hello *hello, Slice input, bool ended)
{
	if (!hello->reader && !(hello->reader = reader_new(hello)))
		return HELLO_BAD_TLS;
	BIO_write(SSL_get_rbio(hello->reader), input.data + hello->fed,
		  (int)(input.size - hello->fed));
	hello->fed = input.size;
	const bool waits =
		SSL_get_error(hello->reader, SSL_accept(hello->reader)) == SSL_ERROR_WANT_READ;
	ERR_clear_error();
	if (hello->kind != HELLO_UNFINISHED)
		return hello->kind;
	return waits && !ended && input.size < HTTP_MAX_HEAD ? HELLO_UNFINISHED : HELLO_BAD_TLS;
}

/* A request starts with a method, a space and a target. */
static HelloKind read_plain(Slice input, bool ended)
{
	size_t size = 0;
	while (size < input.size && size <= HTTP_MAX_METHOD && g_ascii_isalpha(input.data[size]))
		size++;
	if (size > HTTP_MAX_METHOD || (size < input.size && (size == 0 || input.data[size] != ' ')))
		return HELLO_OTHER;
	if (input.size < size + 2)
		return ended ? HELLO_OTHER : HELLO_UNFINISHED;
	if (slice_is((Slice){ input.data, size + 2 }, "PRI *"))
		return HELLO_HTTP2;
	const char first = input.data[size + 1];
	return first == '/' || first == '*' || first == 'h' ? HELLO_HTTP1 : HELLO_OTHER;
}

static HelloKind classify(Hello *hello, Slice input, bool ended)
{
	/* Servers skip some records before a ClientHello, so each type of record counts. */
	if (input.size == 0 || input.data[0] < SSL3_RT_CHANGE_CIPHER_SPEC ||
	    input.data[0] > SSL3_RT_APPLICATION_DATA)
		return read_plain(input, ended);
	if (input.size > 1 && (unsigned char)input.data[1] > MAX_MAJOR_VERSION)
		return HELLO_OTHER;
	return read_tls(hello, input, ended);
}

HelloKind hello_read(Hello *hello, const Buffer *input, bool ended)
{
	if (hello->kind == HELLO_UNFINISHED)
		hello->kind = classify(hello, slice_of(input), ended);
	if (hello->kind != HELLO_UNFINISHED)
		g_clear_pointer(&hello->reader, SSL_free);
	return hello->kind;
}

void hello_clear(Hello *hello)
{
	SSL_free(hello->reader);
	*hello = (Hello){ 0 };
}
