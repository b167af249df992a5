#include "core/gateway/authority.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/rand.h>
#include <openssl/x509v3.h>
#include <string.h>

#include "base/files.h"

enum {
	CA_DAYS = 30 * 365,
	LEAF_DAYS = 365,
	BACKDATE_DAYS = 30, /* a guest's clock falls behind while the host sleeps */
	MAX_LEAVES = 256,
	MAX_PEM_SIZE = 8 * 1024 * 1024,
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(BIO, BIO_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(X509, X509_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(X509_EXTENSION, X509_EXTENSION_free)

struct Authority {
	EVP_PKEY *key;
	X509 *certificate;
	char *pem;

	/* Made when first needed, off the boot path. */
	SSL_CTX *context;
	EVP_PKEY *leaf_key;
	GHashTable *leaves; /* name to X509 */
};

typedef struct {
	int nid;
	const char *value;
} Extension;

static bool openssl_fail(GError **error, const char *path)
{
	const char *reason = ERR_reason_error_string(ERR_peek_last_error());
	ERR_clear_error();
	return error_set(error, ERROR_FAILED, _("cannot use the certificates in %s: %s"), path,
			 reason ? reason : _("unknown error"));
}

static char *memory_text(BIO *memory)
{
	char *data = NULL;
	const long size = BIO_get_mem_data(memory, &data);
	return g_strndup(data, (gsize)size);
}

static BIO *read_into_memory(const char *path, GError **error)
{
	size_t size = 0;
	g_autofree char *text = files_read(path, MAX_PEM_SIZE, &size, error);
	if (!text)
		return NULL;
	BIO *memory = BIO_new(BIO_s_mem());
	BIO_set_mem_eof_return(memory, 0);
	BIO_write(memory, text, (int)size);
	return memory;
}

static bool set_identity(X509 *certificate, const char *role, int days)
{
	uint64_t serial = 0;
	if (RAND_bytes((unsigned char *)&serial, sizeof serial) != 1)
		return false;
	g_autofree char *name =
		g_strdup_printf("kitbox %s %016" G_GINT64_MODIFIER "x", role, serial);
	return X509_set_version(certificate, X509_VERSION_3) &&
	       ASN1_INTEGER_set_uint64(X509_get_serialNumber(certificate), serial) &&
	       X509_time_adj_ex(X509_getm_notBefore(certificate), -BACKDATE_DAYS, 0, NULL) &&
	       X509_time_adj_ex(X509_getm_notAfter(certificate), days, 0, NULL) &&
	       X509_NAME_add_entry_by_txt(X509_get_subject_name(certificate), "CN", MBSTRING_ASC,
					  (const unsigned char *)name, -1, -1, 0);
}

/* Certifies @key. While @authority has no certificate, this makes its own. */
static X509 *issue(const Authority *authority, EVP_PKEY *key, const Extension *extensions)
{
	g_autoptr(X509) certificate = X509_new();
	const bool leaf = authority->certificate != NULL;
	X509 *issuer = leaf ? authority->certificate : certificate;
	if (!key || !certificate ||
	    !set_identity(certificate, leaf ? "gateway" : "sandbox CA",
			  leaf ? LEAF_DAYS : CA_DAYS) ||
	    !X509_set_issuer_name(certificate, X509_get_subject_name(issuer)) ||
	    !X509_set_pubkey(certificate, key))
		return NULL;

	X509V3_CTX context = { 0 };
	X509V3_set_ctx(&context, issuer, certificate, NULL, NULL, 0);
	for (const Extension *wanted = extensions; wanted->value; wanted++) {
		g_autoptr(X509_EXTENSION) extension =
			X509V3_EXT_nconf_nid(NULL, &context, wanted->nid, wanted->value);
		if (!extension || !X509_add_ext(certificate, extension, -1))
			return NULL;
	}
	if (!X509_sign(certificate, authority->key, EVP_sha256()))
		return NULL;
	return g_steal_pointer(&certificate);
}

static bool create(Authority *authority, const char *path, GError **error)
{
	static const Extension extensions[] = {
		{ NID_basic_constraints, "critical,CA:TRUE,pathlen:0" },
		{ NID_key_usage, "critical,keyCertSign,cRLSign" },
		{ NID_subject_key_identifier, "hash" },
		{ 0 },
	};
	authority->key = EVP_EC_gen("P-256");
	authority->certificate = issue(authority, authority->key, extensions);

	g_autoptr(BIO) memory = BIO_new(BIO_s_mem());
	if (!authority->certificate || !PEM_write_bio_X509(memory, authority->certificate) ||
	    !PEM_write_bio_PrivateKey(memory, authority->key, NULL, NULL, 0, NULL, NULL))
		return openssl_fail(error, path);
	g_autofree char *text = memory_text(memory);
	return files_write(path, text, -1, 0600, error);
}

static bool load(Authority *authority, const char *path, GError **error)
{
	g_autoptr(BIO) memory = read_into_memory(path, error);
	if (!memory)
		return false;
	authority->certificate = PEM_read_bio_X509(memory, NULL, NULL, NULL);
	authority->key = PEM_read_bio_PrivateKey(memory, NULL, NULL, NULL);
	return (authority->certificate && authority->key) || openssl_fail(error, path);
}

Authority *authority_open(const char *directory, GError **error)
{
	g_autoptr(Authority) authority = g_new0(Authority, 1);
	authority->leaves =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)X509_free);

	g_autofree char *path = g_build_filename(directory, "authority.pem", NULL);
	if (!(g_file_test(path, G_FILE_TEST_EXISTS) ? load : create)(authority, path, error))
		return NULL;
	g_autoptr(BIO) memory = BIO_new(BIO_s_mem());
	PEM_write_bio_X509(memory, authority->certificate);
	authority->pem = memory_text(memory);
	return g_steal_pointer(&authority);
}

void authority_free(Authority *authority)
{
	g_hash_table_unref(authority->leaves);
	EVP_PKEY_free(authority->leaf_key);
	SSL_CTX_free(authority->context);
	g_free(authority->pem);
	X509_free(authority->certificate);
	EVP_PKEY_free(authority->key);
	g_free(authority);
}

const char *authority_pem(const Authority *authority)
{
	return authority->pem;
}

static X509 *leaf_for(Authority *authority, const Host *host)
{
	X509 *leaf = g_hash_table_lookup(authority->leaves, host->name);
	if (leaf)
		return leaf;

	/* A Host's name has no character that means anything in this list. */
	g_autofree char *names =
		g_strconcat(host->is_address ? "IP:" : "DNS:", host->name,
			    host_is_localhost(host) ? ",DNS:" HOST_LOOPBACK_ALIAS : "", NULL);
	const Extension extensions[] = {
		{ NID_basic_constraints, "critical,CA:FALSE" },
		{ NID_key_usage, "critical,digitalSignature" },
		{ NID_ext_key_usage, "serverAuth" },
		{ NID_authority_key_identifier, "keyid" },
		{ NID_subject_alt_name, names },
		{ 0 },
	};
	leaf = issue(authority, authority->leaf_key, extensions);
	if (g_hash_table_size(authority->leaves) == MAX_LEAVES)
		g_hash_table_remove_all(authority->leaves);
	if (leaf)
		g_hash_table_insert(authority->leaves, g_strdup(host->name), leaf);
	return leaf;
}

static int pick_protocol(SSL *session, const unsigned char **name, unsigned char *size,
			 const unsigned char *offered, unsigned offered_size, void *unused)
{
	const char *ours = SSL_get_app_data(session);
	const int result =
		SSL_select_next_proto((unsigned char **)name, size, (const unsigned char *)ours,
				      (unsigned)strlen(ours), offered, offered_size);
	return result == OPENSSL_NPN_NEGOTIATED ? SSL_TLSEXT_ERR_OK : SSL_TLSEXT_ERR_NOACK;
}

static bool prepare_to_accept(Authority *authority)
{
	if (!authority->leaf_key)
		authority->leaf_key = EVP_EC_gen("P-256");
	if (!authority->context)
		authority->context = SSL_CTX_new(TLS_server_method());
	if (!authority->context)
		return false;
	SSL_CTX_set_alpn_select_cb(authority->context, pick_protocol, NULL);
	SSL_CTX_set_session_cache_mode(authority->context, SSL_SESS_CACHE_OFF);
	SSL_CTX_set_options(authority->context, SSL_OP_NO_TICKET | SSL_OP_NO_RENEGOTIATION);
	return SSL_CTX_set_num_tickets(authority->context, 0) &&
	       SSL_CTX_set_min_proto_version(authority->context, TLS1_2_VERSION);
}

SSL *authority_accept_as(Authority *authority, const Host *host, const char *protocols)
{
	X509 *leaf = prepare_to_accept(authority) ? leaf_for(authority, host) : NULL;
	SSL *session = leaf ? SSL_new(authority->context) : NULL;
	if (!session || !SSL_use_cert_and_key(session, leaf, authority->leaf_key, NULL, 1)) {
		SSL_free(session);
		ERR_clear_error();
		return NULL;
	}
	SSL_set_app_data(session, (char *)protocols);
	SSL_set_accept_state(session);
	return session;
}

char *certificates_read(const char *path, GError **error)
{
	g_autoptr(BIO) input = read_into_memory(path, error);
	if (!input)
		return NULL;
	g_autoptr(BIO) output = BIO_new(BIO_s_mem());
	for (X509 *next; (next = PEM_read_bio_X509_AUX(input, NULL, NULL, NULL)); X509_free(next))
		PEM_write_bio_X509(output, next);

	/* The end of the file shows as a missing start line; anything else is damage. */
	if (ERR_GET_REASON(ERR_peek_last_error()) != PEM_R_NO_START_LINE) {
		openssl_fail(error, path);
		return NULL;
	}
	ERR_clear_error();
	if (BIO_pending(output) > 0)
		return memory_text(output);
	error_set(error, ERROR_INVALID, _("%s holds no certificate in PEM form"), path);
	return NULL;
}
