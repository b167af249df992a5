#include "core/source/bundle.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/sha.h>
#include <string.h>
#include <sys/stat.h>

#include "base/files.h"
#include "base/text.h"
#include "core/sandbox/settings.h"

#define HASH_NAME "SHA2_256"

enum {
	KEY_FILE_LIMIT = 65536,
	SIGNATURE_LIMIT = 80, /* of P-256, in DER */
};

typedef EVP_PKEY Key;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Key, EVP_PKEY_free)

static int no_password(char *buffer, int size, int writing, void *data)
{
	return -1;
}

static Key *read_key(const char *path, bool is_private, GError **error)
{
	g_autofree char *text = files_read(path, KEY_FILE_LIMIT, NULL, error);
	if (!text)
		return NULL;

	BIO *input = BIO_new_mem_buf(text, -1);
	g_autoptr(Key) key = is_private ? PEM_read_bio_PrivateKey(input, NULL, no_password, NULL)
					: PEM_read_bio_PUBKEY(input, NULL, no_password, NULL);
	char curve[64] = "";
	if (key)
		EVP_PKEY_get_group_name(key, curve, sizeof curve, NULL);
	BIO_free(input);
	ERR_clear_error();
	if (g_str_equal(curve, SN_X9_62_prime256v1))
		return g_steal_pointer(&key);
	error_set(error, ERROR_INVALID,
		  is_private
			  ? _("%s is not an unencrypted ECDSA P-256 private key in PEM; make one "
			      "with: openssl ecparam -name prime256v1 -genkey -out KEY")
			  : _("%s is not an ECDSA P-256 public key in PEM; get one with: openssl "
			      "pkey -in KEY -pubout"),
		  path);
	return NULL;
}

static Key *read_private_key(const char *path, GError **error)
{
	g_autoptr(Key) key = read_key(path, true, error);
	g_autofree char *word = text_shell_word(path);
	struct stat status;

	if (!key || stat(path, &status) < 0 || !(status.st_mode & (S_IRWXG | S_IRWXO)))
		return g_steal_pointer(&key);
	error_set(error, ERROR_INVALID, _("others can read the private key; use: chmod 600 %s"),
		  word);
	return NULL;
}

bool bundle_check_signer(const Signer *signer, GError **error)
{
	if (!signer->key)
		return keyless_check_available(error);
	g_autoptr(Key) key = read_private_key(signer->key, error);
	return key != NULL;
}

static char *hash_base64(const void *data, size_t size)
{
	unsigned char hash[SHA256_DIGEST_LENGTH];
	return g_base64_encode(SHA256(data, size, hash), sizeof hash);
}

static char *key_hint(const Key *key)
{
	unsigned char *encoded = NULL;
	const int size = i2d_PUBKEY(key, &encoded);
	char *hint = hash_base64(encoded, MAX(size, 0));
	OPENSSL_free(encoded);
	return hint;
}

json_t *bundle_describe_signature(GBytes *message, const char *signature)
{
	g_autofree char *digest =
		hash_base64(g_bytes_get_data(message, NULL), g_bytes_get_size(message));
	return json_pack("{s{ss ss} ss*}", "messageDigest", "algorithm", HASH_NAME, "digest",
			 digest, "signature", signature);
}

GBytes *bundle_sign(GBytes *message, const Signer *signer, Job *job, GError **error)
{
	if (!signer->key)
		return keyless_sign(message, signer, job, error);
	g_autoptr(Key) key = read_private_key(signer->key, error);
	if (!key)
		return NULL;

	size_t size = 0;
	const void *data = g_bytes_get_data(message, &size);
	unsigned char raw[SIGNATURE_LIMIT];
	size_t length = sizeof raw;
	EVP_MD_CTX *context = EVP_MD_CTX_new();
	const bool made = EVP_DigestSignInit(context, NULL, EVP_sha256(), NULL, key) == 1 &&
			  EVP_DigestSign(context, raw, &length, data, size) == 1;
	EVP_MD_CTX_free(context);
	if (!made) {
		error_set(error, ERROR_FAILED, _("OpenSSL could not sign with %s"), signer->key);
		return NULL;
	}

	g_autofree char *hint = key_hint(key);
	g_autofree char *signature = g_base64_encode(raw, length);
	g_autoptr(json_t) bundle = json_pack(
		"{ss s{s{ss}} so}", "mediaType", BUNDLE_TYPE, "verificationMaterial", "publicKey",
		"hint", hint, "messageSignature", bundle_describe_signature(message, signature));
	char *text = json_format(bundle, JSON_COMPACT);
	return g_bytes_new_take(text, strlen(text));
}

/* The shape, and the bundle's own digest, which is compared with ours and never used. */
static bool check_bundle(const json_t *bundle, GBytes *message, GError **error)
{
	static const char *const types[] = { BUNDLE_TYPE,
					     "application/vnd.dev.sigstore.bundle+json;version=0.1",
					     "application/vnd.dev.sigstore.bundle+json;version=0.2",
					     "application/vnd.dev.sigstore.bundle+json;version=0.3",
					     NULL };
	const char *type = json_get_string(bundle, "mediaType");
	const json_t *material = json_object_get(bundle, "verificationMaterial");
	const json_t *content = json_object_get(bundle, "messageSignature");
	const json_t *stated = json_object_get(content, "messageDigest");
	const int kinds = !!json_object_get(material, "publicKey") +
			  !!json_object_get(material, "certificate") +
			  !!json_object_get(material, "x509CertificateChain");

	if (!type || !g_strv_contains(types, type) || kinds != 1 ||
	    !json_get_string(content, "signature") || json_object_get(bundle, "dsseEnvelope") ||
	    g_strcmp0(json_get_string(stated, "algorithm"), HASH_NAME))
		return error_set(error, ERROR_INVALID,
				 _("its signature is not a Sigstore bundle over a message"));
	g_autofree char *digest =
		hash_base64(g_bytes_get_data(message, NULL), g_bytes_get_size(message));
	return !g_strcmp0(json_get_string(stated, "digest"), digest) ||
	       error_set(error, ERROR_INVALID,
			 _("its signature does not match: it has changed since it was signed"));
}

static bool verify_with_key(GBytes *message, const json_t *bundle, const char *path, GError **error)
{
	g_autoptr(Key) key = read_key(path, false, error);
	if (!key)
		return false;

	const char *text =
		json_get_string(json_object_get(bundle, "messageSignature"), "signature");
	size_t length = 0;
	g_autofree unsigned char *raw = g_base64_decode(text, &length);
	/* The decoder passes over stray characters. */
	g_autofree char *canonical = g_base64_encode(raw, length);
	EVP_MD_CTX *context = EVP_MD_CTX_new();
	const bool good = g_str_equal(canonical, text) &&
			  EVP_DigestVerifyInit(context, NULL, EVP_sha256(), NULL, key) == 1 &&
			  EVP_DigestVerify(context, raw, length, g_bytes_get_data(message, NULL),
					   g_bytes_get_size(message)) == 1;
	EVP_MD_CTX_free(context);
	ERR_clear_error();
	return good ||
	       error_set(error, ERROR_INVALID, _("its signature was not made by the key %s"), path);
}

static const char *either(const json_t *signer, const char *exact, const char *pattern)
{
	const char *text = json_get_string(signer, exact);
	return text ? text : json_get_string(signer, pattern);
}

bool bundle_check_signers(const json_t *value, GError **error)
{
	bool sound = json_is_array(value);

	for (size_t i = 0; sound && i < json_array_size(value); i++) {
		const json_t *signer = json_array_get(value, i);
		const char *key = json_get_string(signer, "key");
		const char *identity = either(signer, "identity", "identityRegexp");
		const char *issuer = either(signer, "issuer", "issuerRegexp");
		sound = key ? json_object_size(signer) == 1 && *key == '/'
			    : json_object_size(signer) == 2 && identity && *identity && issuer &&
					*issuer;
	}
	return sound ||
	       error_set(error, ERROR_INVALID, _("expected a JSON array whose items are %s or %s"),
			 "{\"key\": \"/ABSOLUTE/PATH\"}",
			 "{\"identity[Regexp]\": ..., \"issuer[Regexp]\": ...}");
}

static char *describe_signer(const json_t *signer)
{
	if (json_object_get(signer, "key"))
		return g_strdup_printf(_("the key %s"), json_get_string(signer, "key"));
	return g_strdup_printf(_("%s, as vouched for by %s"),
			       either(signer, "identity", "identityRegexp"),
			       either(signer, "issuer", "issuerRegexp"));
}

char *bundle_verify(GBytes *message, GBytes *bytes, const SignerPolicy *trust, Job *job,
		    GError **error)
{
	size_t size = 0;
	const char *data = g_bytes_get_data(bytes, &size);
	g_autoptr(json_t) bundle = json_loadb(data, size, JSON_REJECT_DUPLICATES, NULL);
	g_autoptr(json_t) signers = trust->signers
					    ? json_deep_copy(trust->signers)
					    : settings_get(SETTING_TRUSTED_SIGNERS, NULL, error);
	if (!signers || !check_bundle(bundle, message, error))
		return NULL;

	const bool by_key =
		json_object_get(json_object_get(bundle, "verificationMaterial"), "publicKey");
	g_autoptr(GError) problem = NULL;
	for (size_t i = 0; i < json_array_size(signers); i++) {
		const json_t *signer = json_array_get(signers, i);
		const char *key = json_get_string(signer, "key");
		if (by_key != (key != NULL))
			continue;
		g_clear_error(&problem);
		if (key ? verify_with_key(message, bundle, key, &problem)
			: keyless_verify(message, bytes, signer, trust->ignore_log, job, &problem))
			return describe_signer(signer);
	}
	if (problem)
		g_propagate_error(error, g_steal_pointer(&problem));
	else
		error_set(
			error, ERROR_INVALID,
			by_key ? _("it is signed with a key, and no key is trusted; see %s")
			       : _("its signature is keyless, and no identity is trusted; see %s"),
			SETTING_TRUSTED_SIGNERS);
	return NULL;
}
