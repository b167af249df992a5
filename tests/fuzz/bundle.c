/* A signature bundle. The trusted key is new, so that none may pass. */
#include "core/source/bundle.h"

#include <openssl/ec.h>
#include <openssl/pem.h>
#include <unistd.h>

#include "base/files.h"
#include "fuzz/fuzz.h"

static json_t *trust_new_key(void)
{
	const int fd = files_in_memory("", 0, NULL);
	EVP_PKEY *key = EVP_EC_gen("P-256");
	BIO *file = BIO_new_fd(fd, BIO_NOCLOSE);
	g_assert_true(PEM_write_bio_PUBKEY(file, key));
	BIO_free(file);
	EVP_PKEY_free(key);
	return json_pack("[{so}]", "key", json_sprintf("/proc/self/fd/%d", fd));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static SignerPolicy trust;
	if (!trust.signers)
		trust.signers = trust_new_key();
	g_autoptr(GBytes) message = g_bytes_new_static("kit", 3);
	g_autoptr(GBytes) bundle = g_bytes_new_static(data, size);
	g_autoptr(GError) error = NULL;
	g_assert_true(!bundle_verify(message, bundle, &trust, NULL, &error) && error);
	return 0;
}
