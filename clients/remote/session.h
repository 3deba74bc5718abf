/* session.h: one run of ssh, in which a script on the host answers with greetings. Calls block. */
#pragma once
#include "clients/remote/greeting.h"
#include "clients/remote/helper.h"
#include "clients/remote/remote.h"

struct session {
	const char *host;
	struct helper ssh;
	int fd;            /* a non-blocking socket to the script's stdin and stdout */
	int said;          /* a sheet of ssh's stderr */
	struct buf unread; /* what came after the last greeting */
};
#define SESSION_NONE ((struct session){ .ssh = HELPER_NONE, .fd = -1, .said = -1 })

/* ssh ends by itself when the socket has been closed. Serves AUTO. */
void session_close(struct session *s);

/* Run the script, after common.sh, and take its first greeting as session_await does. */
int session_open(const struct remote *r, const char *script, struct session *s,
                 struct greeting *out, struct error *err);
/* The next greeting. One that is an error fails the call. */
int session_await(struct session *s, int64_t deadline_ms, struct greeting *out, struct error *err);

/* Send some of *data, and advance it. Returns 0, or a negative errno if the host takes no more. */
int session_send(struct session *s, struct bytes *data, int64_t deadline_ms);
