/* totp.h: one-time codes from an authenticator app (TOTP, RFC 6238). */
#pragma once
#include "proto/lib/error.h"

bool totp_is_enrolled(void);
/* Returns a random secret in base 32. The caller frees it. */
char *totp_new_secret(void);
/* Replace the enrolled secret, if the code is valid for the new one. */
int totp_enrol(const char *secret, const char *code, struct error *err);
/* Accept a code, only once. Fails with ERR_WRONG_CODE, or ERR_LOCKED after too many wrong codes. */
int totp_redeem(const char *code, struct error *err);
