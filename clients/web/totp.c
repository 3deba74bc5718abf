#include "clients/web/totp.h"

#include <inttypes.h>
#include <liboath/oath.h>
#include <openssl/rand.h>

#include "clients/web/auth_db.h"
#include "proto/lib/buf.h"
#include "proto/lib/clock.h"
#include "proto/lib/rate.h"

enum { SECRET_BYTES = 20, DIGITS = 6, STEP_S = 30, STEPS_AROUND = 1 };
/* Back-off: from this many wrong codes in a row, each one doubles the wait for the next try. */
enum { FREE_FAILURES = 5, FIRST_WAIT_S = 30, LONGEST_WAIT_S = 3840 };

bool totp_is_enrolled(void)
{
	AUTO(freep) char *secret = auth_db_get("code_secret");

	return secret;
}

char *totp_new_secret(void)
{
	uint8_t bytes[SECRET_BYTES];
	char *text;

	if (RAND_bytes(bytes, sizeof bytes) != 1 ||
	    oath_base32_encode((char *)bytes, sizeof bytes, &text, NULL) != OATH_OK)
		abort();
	return text;
}

/* Returns the time step for which the code is valid, or 0. Apps show a space within a code. */
static int64_t code_time_step(const char *secret, const char *code)
{
	AUTO(buf_free) struct buf digits = { 0 };
	AUTO(freep) char *key = NULL;
	uint64_t step = 0;
	size_t len;

	for (; *code; code++)
		if (!strchr(" \r\n", *code))
			buf_byte(&digits, (uint8_t)*code);
	if (!secret || digits.len != DIGITS || strspn(buf_str(&digits), "0123456789") != DIGITS ||
	    oath_base32_decode(secret, strlen(secret), &key, &len) != OATH_OK ||
	    oath_totp_validate4(key, len, clock_epoch_ms() / 1000, STEP_S, 0, STEPS_AROUND, NULL,
	                        &step, 0, buf_str(&digits)) < 0)
		return 0;
	return (int64_t)step;
}

static int record_success(int64_t step, struct error *err)
{
	if (auth_db_set_number("code_step", step, err) < 0)
		return -1;
	return auth_db_set_number("code_failures", 0, err);
}

int totp_enrol(const char *secret, const char *code, struct error *err)
{
	int64_t step = code_time_step(secret, code);

	if (!step)
		return FAIL(
		        err, ERR_WRONG_CODE,
		        "that is not the app's present code, or one of the two clocks is wrong");
	if (auth_db_begin(err) < 0)
		return -1;
	return auth_db_end(
	        auth_db_set("code_secret", secret, err) < 0 ? -1 : record_success(step, err), err);
}

/* Returns 1 for a right code, 0 for a wrong one, which is counted, and -1 on failure. */
static int check_code(const char *code, struct error *err)
{
	AUTO(freep) char *secret = auth_db_get("code_secret");
	int64_t failures = auth_db_get_number("code_failures"), now_s = clock_epoch_ms() / 1000;
	int64_t wait_s = backoff_after(failures - FREE_FAILURES + 1, FIRST_WAIT_S, LONGEST_WAIT_S);
	int64_t left_s = wait_s - llabs(now_s - auth_db_get_number("code_failed_at"));

	if (left_s > 0)
		return FAIL(err, ERR_LOCKED, "too many wrong codes; try again in %" PRId64 " s",
		            left_s);
	int64_t step = code_time_step(secret, code);
	if (step > auth_db_get_number("code_step"))
		return record_success(step, err) < 0 ? -1 : 1;
	if (auth_db_set_number("code_failed_at", now_s, err) < 0)
		return -1;
	return auth_db_set_number("code_failures", failures + 1, err);
}

int totp_redeem(const char *code, struct error *err)
{
	int rc = auth_db_begin(err) < 0 ? -1 : auth_db_end(check_code(code, err), err);

	if (rc == 0)
		return FAIL(err, ERR_WRONG_CODE,
		            "that code is wrong, or has been used; wait for the next");
	return MIN(rc, 0);
}
