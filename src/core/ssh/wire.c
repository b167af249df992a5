#include "core/ssh/wire.h"

#include <glib.h>
#include <openssl/core_names.h>
#include <openssl/ec.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/param_build.h>
#include <string.h>

typedef struct {
	const char *signature_type;
	const char *key_type;
	const char *family; /* OpenSSL's names */
	const char *digest;
	const char *curve;
} Algorithm;

static const Algorithm algorithms[] = {
	{ "ssh-ed25519", "ssh-ed25519", "ED25519" },
	{ "ecdsa-sha2-nistp256", "ecdsa-sha2-nistp256", "EC", "SHA256", "P-256" },
	{ "ecdsa-sha2-nistp384", "ecdsa-sha2-nistp384", "EC", "SHA384", "P-384" },
	{ "ecdsa-sha2-nistp521", "ecdsa-sha2-nistp521", "EC", "SHA512", "P-521" },
	{ "rsa-sha2-256", "ssh-rsa", "RSA", "SHA256" },
	{ "rsa-sha2-512", "ssh-rsa", "RSA", "SHA512" },
};

Wire wire_bytes(Wire *wire, size_t size)
{
	wire->bad |= size > wire->size;
	if (wire->bad)
		return (Wire){ .bad = true };
	const Wire part = { wire->data, size };
	*wire = (Wire){ wire->data + size, wire->size - size };
	return part;
}

uint8_t wire_byte(Wire *wire)
{
	const Wire byte = wire_bytes(wire, 1);
	return byte.bad ? 0 : *byte.data;
}

Wire wire_string(Wire *wire)
{
	size_t size = 0;
	for (int i = 0; i < 4; i++)
		size = size << 8 | wire_byte(wire);
	return wire_bytes(wire, size);
}

bool wire_done(const Wire *wire)
{
	return !wire->bad && wire->size == 0;
}

bool wire_equals(Wire wire, const void *data, size_t size)
{
	return !wire.bad && wire.size == size && (size == 0 || memcmp(wire.data, data, size) == 0);
}

bool wire_is(Wire wire, const char *text)
{
	return wire_equals(wire, text, strlen(text));
}

static BIGNUM *read_number(Wire *wire)
{
	const Wire bytes = wire_string(wire);
	return BN_bin2bn(bytes.data, (int)bytes.size, NULL);
}

static EVP_PKEY *read_key(const Algorithm *algorithm, Wire *wire)
{
	OSSL_PARAM_BLD *builder = OSSL_PARAM_BLD_new();
	BIGNUM *exponent = NULL, *modulus = NULL;

	if (g_str_equal(algorithm->family, "RSA")) {
		OSSL_PARAM_BLD_push_BN(builder, OSSL_PKEY_PARAM_RSA_E,
				       exponent = read_number(wire));
		OSSL_PARAM_BLD_push_BN(builder, OSSL_PKEY_PARAM_RSA_N, modulus = read_number(wire));
	} else {
		if (algorithm->curve && !wire_string(wire).bad)
			OSSL_PARAM_BLD_push_utf8_string(builder, OSSL_PKEY_PARAM_GROUP_NAME,
							algorithm->curve, 0);
		const Wire point = wire_string(wire);
		OSSL_PARAM_BLD_push_octet_string(builder, OSSL_PKEY_PARAM_PUB_KEY, point.data,
						 point.size);
	}
	OSSL_PARAM *parameters = wire_done(wire) ? OSSL_PARAM_BLD_to_param(builder) : NULL;
	EVP_PKEY_CTX *context = EVP_PKEY_CTX_new_from_name(NULL, algorithm->family, NULL);
	EVP_PKEY *key = NULL;
	if (parameters && EVP_PKEY_fromdata_init(context) == 1)
		EVP_PKEY_fromdata(context, &key, EVP_PKEY_PUBLIC_KEY, parameters);

	EVP_PKEY_CTX_free(context);
	OSSL_PARAM_free(parameters);
	OSSL_PARAM_BLD_free(builder);
	BN_free(exponent);
	BN_free(modulus);
	return key;
}

static bool verify(const Algorithm *algorithm, Wire key_fields, Wire proof, Wire data)
{
	/* SSH gives an ECDSA signature as two numbers, and OpenSSL wants them in DER. */
	unsigned char *der = NULL;
	if (algorithm->curve) {
		ECDSA_SIG *pair = ECDSA_SIG_new();
		BIGNUM *first = read_number(&proof);
		ECDSA_SIG_set0(pair, first, read_number(&proof));
		const int size = i2d_ECDSA_SIG(pair, &der);
		proof = (Wire){ der, (size_t)MAX(size, 0) };
		ECDSA_SIG_free(pair);
	}
	EVP_PKEY *key = read_key(algorithm, &key_fields);
	EVP_MD_CTX *context = EVP_MD_CTX_new();
	const bool verified =
		key && proof.size > 0 &&
		EVP_DigestVerifyInit_ex(context, NULL, algorithm->digest, NULL, NULL, key, NULL) ==
			1 &&
		EVP_DigestVerify(context, proof.data, proof.size, data.data, data.size) == 1;

	EVP_MD_CTX_free(context);
	EVP_PKEY_free(key);
	OPENSSL_free(der);
	ERR_clear_error();
	return verified;
}

bool wire_verify(Wire key, Wire signature, Wire data)
{
	const Wire key_type = wire_string(&key);
	const Wire signature_type = wire_string(&signature);
	const Wire proof = wire_string(&signature);

	for (size_t i = 0; wire_done(&signature) && i < G_N_ELEMENTS(algorithms); i++)
		if (wire_is(signature_type, algorithms[i].signature_type) &&
		    wire_is(key_type, algorithms[i].key_type))
			return verify(&algorithms[i], key, proof, data);
	return false;
}
