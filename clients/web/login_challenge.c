#include "clients/web/login_challenge.h"

#include <inttypes.h>

#include "proto/lib/clock.h"

/* Used tickets are kept in a ring. It holds more than the rate limit allows in a ticket's life. */
enum { USED_MAX = 8192 };
#define LIFETIME_US (1000 * clock_env_ms("KOLU_TEST_WEB_TICKET_MS", 60000))

/* A challenge is "TIME-SIGNATURE". No two get the same time, so the time is also its id. */
static char *challenge_at(int64_t issued_us)
{
	static char process_key[SECRET_SIZE];
	AUTO(freep) char *issued = xasprintf("%" PRId64, issued_us);
	char signature[SECRET_SIZE];

	if (!*process_key)
		secret_new(process_key);
	secret_sign(process_key, issued, signature);
	return xasprintf("%s-%s", issued, signature);
}

char *login_ticket_new_challenge(void)
{
	static int64_t latest_us;
	int64_t now_us = clock_read_us(CLOCK_BOOTTIME);

	latest_us = MAX(now_us, latest_us + 1);
	return challenge_at(latest_us);
}

void ticket_prove_server(const char *key, const char *origin, const char *nonce,
                         const char *challenge, char proof[static SECRET_SIZE])
{
	AUTO(freep) char *statement = xasprintf("server %s %s %s", origin, nonce, challenge);

	secret_sign(key, statement, proof);
}

/* Returns false if the ticket has been used before. */
static bool mark_used(int64_t issued_us)
{
	static int64_t used[USED_MAX];
	static size_t count;

	for (size_t i = 0; i < MIN(count, USED_MAX); i++)
		if (used[i] == issued_us)
			return false;
	used[count++ % USED_MAX] = issued_us;
	return true;
}

static char *ticket_for(const char *challenge, const char *key)
{
	AUTO(freep) char *statement = xasprintf("page %s", challenge);
	char signature[SECRET_SIZE];

	secret_sign(key, statement, signature);
	return xasprintf(".%s.%s", challenge, signature);
}

char *login_ticket_new(const char *key)
{
	AUTO(freep) char *challenge = login_ticket_new_challenge();

	return ticket_for(challenge, key);
}

bool login_ticket_redeem(const char *ticket, const char *key)
{
	const char *after_id = strchr(ticket, '.');
	if (!after_id)
		return false;
	int64_t issued_us = strtoll(after_id + 1, NULL, 10);
	AUTO(freep) char *challenge = challenge_at(issued_us);
	AUTO(freep) char *expected = ticket_for(challenge, key);

	return secret_equals(after_id, expected) &&
	       issued_us > clock_read_us(CLOCK_BOOTTIME) - LIFETIME_US && mark_used(issued_us);
}
