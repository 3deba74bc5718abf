/* sha256.h: SHA-256 (FIPS 180-4), for the programs that do not link a TLS library. */
#pragma once
#include "proto/lib/base.h"

enum { SHA256_HEX_LEN = 64 };

/* The digest in lower-case hex, with a NUL after it. */
void sha256_hex(struct bytes message, char out[static SHA256_HEX_LEN + 1]);
