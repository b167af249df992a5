#include "core/gateway/trust.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>
#include <string.h>

#include "core/gateway/gateway.h"
#include "core/sandbox/settings.h"

#define CLASSIC_GROUPS "X25519:P-256:X448:P-521:P-384"

static int refuse_negative_serial(int sound, X509_STORE_CTX *chain)
{
	const X509 *certificate = X509_STORE_CTX_get_current_cert(chain);
	if (!sound || ASN1_STRING_type(X509_get0_serialNumber(certificate)) != V_ASN1_NEG_INTEGER)
		return sound;
	X509_STORE_CTX_set_error(chain, X509_V_ERR_APPLICATION_VERIFICATION);
	return 0;
}

static SSL_CTX *context_new(const char *extra_pem, bool negative_serial, bool post_quantum)
{
	SSL_CTX *context = SSL_CTX_new(TLS_client_method());
	if (!context)
		return NULL;
	SSL_CTX_set_verify(context, SSL_VERIFY_PEER,
			   negative_serial ? NULL : refuse_negative_serial);
	if (!post_quantum)
		SSL_CTX_set1_groups_list(context, CLASSIC_GROUPS);
	SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
	SSL_CTX_set_default_verify_paths(context);

	X509_STORE *store = SSL_CTX_get_cert_store(context);
	/* A company may hand out an intermediate certificate in place of its root. */
	X509_STORE_set_flags(store, X509_V_FLAG_PARTIAL_CHAIN);
	BIO *input = BIO_new_mem_buf(extra_pem, -1);
	for (X509 *next; (next = PEM_read_bio_X509(input, NULL, NULL, NULL)); X509_free(next))
		X509_STORE_add_cert(store, next);
	BIO_free(input);
	return context;
}

static bool expect_host(SSL *session, const Host *host)
{
	if (host->is_address)
		return X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session), host->name);
	SSL_set_hostflags(session, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
	return SSL_set_tlsext_host_name(session, host->name) &&
	       SSL_set1_host(session, host->name) &&
	       (!host_is_localhost(host) || SSL_add1_host(session, HOST_LOOPBACK_ALIAS));
}

SSL *trust_connect_to(Trust *trust, const Host *host, const char *protocols, GError **error)
{
	if (!trust->context) {
		g_autofree char *extra_pem = gateway_extra_ca_pem(error);
		g_autoptr(json_t) negative =
			extra_pem ? settings_get(SETTING_NEGATIVE_SERIAL, NULL, error) : NULL;
		g_autoptr(json_t) quantum =
			negative ? settings_get(SETTING_POST_QUANTUM, NULL, error) : NULL;
		if (!quantum)
			return NULL;
		trust->context =
			context_new(extra_pem, json_is_true(negative), json_is_true(quantum));
	}
	SSL *session = trust->context ? SSL_new(trust->context) : NULL;
	if (session && expect_host(session, host) &&
	    SSL_set_alpn_protos(session, (const unsigned char *)protocols,
				(unsigned)strlen(protocols)) == 0) {
		SSL_set_connect_state(session);
	} else {
		g_clear_pointer(&session, SSL_free);
		error_set(error, ERROR_FAILED, "OpenSSL cannot start a session");
	}
	ERR_clear_error();
	return session;
}

void trust_clear(Trust *trust)
{
	g_clear_pointer(&trust->context, SSL_CTX_free);
}
