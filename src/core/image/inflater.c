#include "core/image/inflater.h"

#include <isa-l/igzip_lib.h>
#include <openssl/evp.h>
#include <openssl/sha.h>
#include <string.h>
#include <unistd.h>
#include <zstd.h>

#include "core/source/blob.h"

enum {
	/* Small enough that the bytes are hashed and written while the CPU still has them. */
	CHUNK = 256 * 1024,
};

/* Moves some of the input to the output, and gives the number of bytes made, or -1. */
typedef ssize_t Step(Inflater *inflater);

struct Inflater {
	int fd;
	Step *step;
	size_t taken, filled; /* of @input */
	bool midway;	      /* the input may not end here */
	EVP_MD_CTX *hash;
	ZSTD_DStream *zstd;
	struct inflate_state gzip;
	uint8_t input[CHUNK];
	uint8_t output[CHUNK];
};

static ssize_t step_plain(Inflater *inflater)
{
	const size_t count = inflater->filled - inflater->taken;
	memcpy(inflater->output, inflater->input + inflater->taken, count);
	inflater->taken = inflater->filled;
	return (ssize_t)count;
}

/* A file may be several gzip members in a row. */
static ssize_t step_gzip(Inflater *inflater)
{
	struct inflate_state *state = &inflater->gzip;
	if (!inflater->midway) {
		isal_inflate_init(state);
		state->crc_flag = ISAL_GZIP;
	}
	state->next_in = inflater->input + inflater->taken;
	state->avail_in = (uint32_t)(inflater->filled - inflater->taken);
	state->next_out = inflater->output;
	state->avail_out = CHUNK;
	if (isal_inflate(state) != ISAL_DECOMP_OK)
		return -1;
	inflater->taken = inflater->filled - state->avail_in;
	inflater->midway = state->block_state != ISAL_BLOCK_FINISH;
	return CHUNK - state->avail_out;
}

static ssize_t step_zstd(Inflater *inflater)
{
	if (!inflater->zstd)
		inflater->zstd = ZSTD_createDStream();
	ZSTD_inBuffer input = { inflater->input, inflater->filled, inflater->taken };
	ZSTD_outBuffer output = { inflater->output, CHUNK, 0 };
	const size_t wanted = ZSTD_decompressStream(inflater->zstd, &output, &input);
	inflater->taken = input.pos;
	inflater->midway = wanted != 0;
	return ZSTD_isError(wanted) ? -1 : (ssize_t)output.pos;
}

/* Docker's archives name no media type, and registries often the wrong one. */
static Step *choose_step(int fd)
{
	uint32_t magic = 0;
	if (pread(fd, &magic, sizeof magic, 0) != sizeof magic)
		return step_plain;
	magic = GUINT32_FROM_LE(magic);
	if ((magic & 0xffffff) == 0x088b1f)
		return step_gzip;
	const bool zstd = magic == ZSTD_MAGICNUMBER ||
			  (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
	return zstd ? step_zstd : step_plain;
}

Inflater *inflater_new(int fd)
{
	Inflater *inflater = g_new0(Inflater, 1);
	inflater->fd = fd;
	inflater->step = choose_step(fd);
	inflater->hash = EVP_MD_CTX_new();
	EVP_DigestInit(inflater->hash, EVP_sha256());
	return inflater;
}

void inflater_free(Inflater *inflater)
{
	ZSTD_freeDStream(inflater->zstd);
	EVP_MD_CTX_free(inflater->hash);
	g_free(inflater);
}

static bool refill(Inflater *inflater, GError **error)
{
	const ssize_t count = TEMP_FAILURE_RETRY(read(inflater->fd, inflater->input, CHUNK));
	inflater->taken = 0;
	inflater->filled = (size_t)MAX(count, 0);
	return count >= 0 || error_set_errno(error, _("cannot read it"));
}

ssize_t inflater_read(Inflater *inflater, const void **data, GError **error)
{
	for (;;) {
		if (inflater->taken == inflater->filled && !refill(inflater, error))
			return -1;
		const bool ended = inflater->filled == 0;
		if (ended && !inflater->midway)
			return 0;

		const size_t before = inflater->taken;
		const ssize_t count = inflater->step(inflater);
		if (count > 0) {
			EVP_DigestUpdate(inflater->hash, inflater->output, (size_t)count);
			*data = inflater->output;
			return count;
		}
		if (count < 0 || (inflater->midway && inflater->taken == before)) {
			error_set(error, ERROR_INVALID,
				  ended ? _("its compressed data is cut short")
					: _("its compressed data is damaged"));
			return -1;
		}
	}
}

char *inflater_digest(Inflater *inflater)
{
	unsigned char sum[SHA256_DIGEST_LENGTH];
	EVP_DigestFinal(inflater->hash, sum, NULL);
	return digest_format(sum);
}
