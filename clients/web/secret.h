/* secret.h: random values, hashes and signatures, each of 256 bits and written in hexadecimal. */
#pragma once
#include "proto/lib/base.h"

enum { SECRET_SIZE = 64 + 1 };

void secret_new(char out[static SECRET_SIZE]);
/* SHA-256 */
void secret_hash(const char *text, char out[static SECRET_SIZE]);
/* HMAC-SHA-256 */
void secret_sign(const char *key, const char *text, char out[static SECRET_SIZE]);
/* Compares in constant time. False if either is NULL. */
bool secret_equals(const char *a, const char *b);
