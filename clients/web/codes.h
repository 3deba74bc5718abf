/* codes.h: one-time codes from an authenticator app (TOTP, RFC 6238). */
#pragma once
#include "proto/lib/error.h"

bool codes_are_enrolled(void);
/* In base 32. The caller frees. */
char *codes_new_secret(void);
/* Make it the secret in use, if the code is one of its. */
int codes_enrol(const char *secret, const char *code, struct error *err);
/* Accept a code, once. Kinds: "wrong-code", and "locked" after too many of those. */
int codes_spend(const char *code, struct error *err);
