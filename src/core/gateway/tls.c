#include "core/gateway/tls.h"

#include <errno.h>
#include <glib.h>
#include <openssl/err.h>
#include <string.h>

typedef struct {
	Stream stream;
	Stream *transport;
	Buffer received;
	SSL *session;
	bool closing; /* our close_notify is still to be written */
	bool ended;   /* the transport has no more */
	int failure;
	const char *problem; /* if OpenSSL names one */
} TlsStream;

/* Tells OpenSSL the @result of a read or write of the transport. */
static int report(BIO *bio, ssize_t result, int direction)
{
	TlsStream *tls = BIO_get_data(bio);
	BIO_clear_retry_flags(bio);
	if (result < 0 && errno == EAGAIN)
		BIO_set_flags(bio, direction | BIO_FLAGS_SHOULD_RETRY);
	else if (result < 0)
		tls->failure = errno;
	tls->ended |= result == 0;
	return (int)result;
}

static int transport_read(BIO *bio, char *data, int size)
{
	TlsStream *tls = BIO_get_data(bio);
	const size_t early = MIN(buffer_size(&tls->received), (size_t)size);
	if (early == 0)
		return report(bio, stream_read(tls->transport, data, (size_t)size), BIO_FLAGS_READ);
	memcpy(data, buffer_data(&tls->received), early);
	buffer_consume(&tls->received, early);
	return report(bio, (ssize_t)early, BIO_FLAGS_READ);
}

static int transport_write(BIO *bio, const char *data, int size)
{
	const TlsStream *tls = BIO_get_data(bio);
	return report(bio, stream_write(tls->transport, data, (size_t)size), BIO_FLAGS_WRITE);
}

static long transport_control(BIO *bio, int command, long number, void *pointer)
{
	const TlsStream *tls = BIO_get_data(bio);
	return command == BIO_CTRL_FLUSH || (command == BIO_CTRL_EOF && tls->ended);
}

static const BIO_METHOD *transport_method(void)
{
	static BIO_METHOD *method;
	if (!method) {
		method = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "kitbox stream");
		BIO_meth_set_read(method, transport_read);
		BIO_meth_set_write(method, transport_write);
		BIO_meth_set_ctrl(method, transport_control);
	}
	return method;
}

/* Turns the @result of an OpenSSL call that moved nothing into that of a Stream. */
static ssize_t translate(TlsStream *tls, int result)
{
	const int cause = SSL_get_error(tls->session, result);
	if (cause == SSL_ERROR_SSL && !tls->problem)
		tls->problem = ERR_reason_error_string(ERR_peek_last_error());
	if (cause != SSL_ERROR_WANT_READ)
		ERR_clear_error();
	if (cause == SSL_ERROR_ZERO_RETURN)
		return 0;
	const bool waits = cause == SSL_ERROR_WANT_READ || cause == SSL_ERROR_WANT_WRITE;
	if (!waits && !tls->failure)
		tls->failure = EPROTO;
	errno = waits ? EAGAIN : tls->failure;
	return -1;
}

static ssize_t tls_read(Stream *stream, void *data, size_t size)
{
	TlsStream *tls = (TlsStream *)stream;
	size_t count = 0;
	const int result = SSL_read_ex(tls->session, data, size, &count);
	return result == 1 ? (ssize_t)count : translate(tls, result);
}

static ssize_t tls_write(Stream *stream, const void *data, size_t size)
{
	TlsStream *tls = (TlsStream *)stream;
	size_t count = 0;
	const int result = SSL_write_ex(tls->session, data, size, &count);
	if (result == 1)
		return (ssize_t)count;
	if (translate(tls, result) == 0)
		errno = EPIPE;
	return -1;
}

static void tls_shutdown(Stream *stream)
{
	TlsStream *tls = (TlsStream *)stream;
	const int result = tls->failure ? 0 : SSL_shutdown(tls->session);
	tls->closing = result < 0 && translate(tls, result) < 0 && errno == EAGAIN;
	if (!tls->closing)
		stream_shutdown(tls->transport);
}

static void tls_close(Stream *stream)
{
	TlsStream *tls = (TlsStream *)stream;
	SSL_free(tls->session);
	stream_close(tls->transport);
	buffer_clear(&tls->received);
	g_free(tls);
}

static void on_transport(void *data)
{
	TlsStream *tls = data;
	if (tls->closing)
		tls_shutdown(&tls->stream);
	tls->stream.peer_gone = tls->transport->peer_gone;
	stream_notify(&tls->stream);
}

Stream *tls_stream_new(Stream *transport, Buffer *received, SSL *session)
{
	static const StreamOps ops = { tls_read, tls_write, tls_shutdown, tls_close };

	TlsStream *tls = g_new(TlsStream, 1);
	*tls = (TlsStream){
		.stream = { .ops = &ops, .loop = transport->loop },
		.transport = transport,
		.received = *received,
		.session = session,
	};
	*received = (Buffer){ 0 };

	BIO *bio = BIO_new(transport_method());
	BIO_set_data(bio, tls);
	BIO_set_init(bio, 1);
	SSL_set_bio(session, bio, bio);
	SSL_set_mode(session, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
	/* Many programs close with no close_notify. HTTP's framing shows what was cut short. */
	SSL_set_options(session, SSL_OP_IGNORE_UNEXPECTED_EOF);
	SSL_set_read_ahead(session, 1);
	stream_set_handler(transport, on_transport, tls);
	return &tls->stream;
}

bool tls_stream_handshake(Stream *stream)
{
	TlsStream *tls = (TlsStream *)stream;
	const int result = SSL_do_handshake(tls->session);
	if (result != 1 && translate(tls, result) == 0)
		errno = tls->failure = ECONNRESET;
	return result == 1;
}

bool tls_stream_speaks_http2(const Stream *stream)
{
	const unsigned char *name = NULL;
	unsigned size = 0;
	SSL_get0_alpn_selected(((const TlsStream *)stream)->session, &name, &size);
	return size == 2 && memcmp(name, "h2", 2) == 0;
}

const char *tls_stream_problem(const Stream *stream)
{
	const TlsStream *tls = (const TlsStream *)stream;
	const long verdict = SSL_get_verify_result(tls->session);
	/* The one check that trust.c adds. */
	if (verdict == X509_V_ERR_APPLICATION_VERIFICATION)
		return "its certificate has a negative serial number; see tls.allowNegativeSerial";
	if (verdict != X509_V_OK)
		return X509_verify_cert_error_string(verdict);
	return tls->problem ? tls->problem : g_strerror(tls->failure);
}
