#include "clients/web/secret.h"

#include <openssl/crypto.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>
#include <openssl/sha.h>
#include <stdio.h>

enum { SECRET_BYTES = SHA256_DIGEST_LENGTH };

static void write_hex(const uint8_t bytes[static SECRET_BYTES], char out[static SECRET_SIZE])
{
	for (size_t i = 0; i < SECRET_BYTES; i++)
		snprintf(out + 2 * i, 3, "%02x", bytes[i]);
}

void secret_new(char out[static SECRET_SIZE])
{
	uint8_t bytes[SECRET_BYTES];

	if (RAND_bytes(bytes, sizeof bytes) != 1)
		abort();
	write_hex(bytes, out);
}

void secret_hash(const char *text, char out[static SECRET_SIZE])
{
	uint8_t digest[SECRET_BYTES];

	write_hex(SHA256((const uint8_t *)text, strlen(text), digest), out);
}

void secret_sign(const char *key, const char *text, char out[static SECRET_SIZE])
{
	uint8_t digest[SECRET_BYTES];

	if (!HMAC(EVP_sha256(), key, (int)strlen(key), (const uint8_t *)text, strlen(text), digest,
	          NULL))
		abort();
	write_hex(digest, out);
}

bool secret_equals(const char *a, const char *b)
{
	return a && b && strlen(a) == strlen(b) && !CRYPTO_memcmp(a, b, strlen(a));
}
