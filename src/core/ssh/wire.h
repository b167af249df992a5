/* SSH's binary encoding (RFC 4251), and its signatures. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Bytes yet to be read. A read past the end marks it as bad, and gives nothing. */
typedef struct {
	const uint8_t *data;
	size_t size;
	bool bad;
} Wire;

Wire wire_bytes(Wire *wire, size_t size);
uint8_t wire_byte(Wire *wire);
Wire wire_string(Wire *wire);

/* Whether all of it was read, and no more. */
bool wire_done(const Wire *wire);
bool wire_equals(Wire wire, const void *data, size_t size);
bool wire_is(Wire wire, const char *text);

/* Whether @signature is by the Ed25519, ECDSA or RSA (SHA-2) public @key, over @data. */
bool wire_verify(Wire key, Wire signature, Wire data);
