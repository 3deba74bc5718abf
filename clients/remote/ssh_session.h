/* ssh_session.h: one run of ssh, in which a script on the host sends greetings. Calls block. */
#pragma once
#include "clients/remote/greeting.h"
#include "clients/remote/remote.h"
#include "proto/endpoint/child.h"

struct ssh_session {
	const char *host;
	struct child ssh;
	int fd;            /* a non-blocking socket to the script's stdin and stdout */
	int stderr_fd;     /* captures ssh's stderr */
	struct buf unread; /* what came after the last greeting */
};
#define SSH_SESSION_NONE ((struct ssh_session){ .fd = -1, .stderr_fd = -1 })

/* ssh ends by itself when the socket has been closed. Serves AUTO. */
void ssh_session_close(struct ssh_session *s);

/* Run the script, after common.sh, and take its first greeting as ssh_session_await does. */
int ssh_session_open(const struct remote *r, const char *script, struct ssh_session *s,
                     struct greeting *out, struct error *err);
/* The next greeting. One that is an error fails the call. */
int ssh_session_await(struct ssh_session *s, int64_t deadline_ms, struct greeting *out,
                      struct error *err);

/* Send some of *data, and advance it. Returns 0, or a negative errno if the host takes no more. */
int ssh_session_send(struct ssh_session *s, struct bytes *data, int64_t deadline_ms);
