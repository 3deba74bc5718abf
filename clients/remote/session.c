#include "clients/remote/session.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

#include "clients/remote/diagnose.h"
#include "clients/remote/scripts.h"
#include "clients/remote/ssh.h"
#include "proto/lib/clock.h"
#include "proto/lib/fd.h"

enum {
	LOGIN_MS = 13000, /* once connected: for the login, and for padi to start */
	ASKING_MS = 180000,
	LAST_WORDS_MS = 2000,
	CHUNK = 64 * KIB,
};

void session_close(struct session *s)
{
	helper_leave(&s->ssh);
	closep(&s->fd);
	closep(&s->said);
	buf_free(&s->unread);
}

int session_send(struct session *s, struct bytes *data, int64_t deadline_ms)
{
	ssize_t n = send(s->fd, data->ptr, MIN(data->len, CHUNK), MSG_NOSIGNAL);

	if (n < 0)
		return errno == EAGAIN ? fd_await(s->fd, POLLOUT, deadline_ms) : -errno;
	*data = bytes_skip(*data, (size_t)n);
	return 0;
}

static int fail_by_ssh(struct session *s, int patience_ms, struct error *err)
{
	AUTO(buf_free) struct buf said = { 0 };
	int status = helper_finish(&s->ssh, clock_now_ms() + patience_ms);

	helper_sheet_read(s->said, &said);
	return diagnose(s->host, buf_bytes(&said), status, err);
}

int session_await(struct session *s, int64_t deadline_ms, struct greeting *out, struct error *err)
{
	int rc;

	while ((rc = greeting_take(&s->unread, out)) == -EAGAIN) {
		if (clock_now_ms() >= deadline_ms || fd_await(s->fd, POLLIN, deadline_ms) < 0)
			return fail_by_ssh(s, 0, err);
		ssize_t n = recv(s->fd, buf_reserve(&s->unread, CHUNK), CHUNK, 0);

		if (n == 0 || (n < 0 && errno != EAGAIN))
			return fail_by_ssh(s, LAST_WORDS_MS, err);
		s->unread.len += (size_t)MAX(n, 0);
	}
	if (rc < 0)
		return FAIL(err, ERR_HOST_UNFIT, "%s: what answers there does not speak like kolu",
		            s->host);
	if (out->word == GREETING_ERROR)
		return FAIL(err, out->error.kind, "%s: %s", s->host, out->error.message);
	return 0;
}

static int attempt(const char *host, bool may_ask, const char *script, struct session *s,
                   struct greeting *out, struct error *err)
{
	AUTO(strv_free) struct strv argv = { 0 };
	/* In braces, sh reads all of it before it runs any, and leaves later input to the script.
	 */
	AUTO(freep) char *text = xasprintf("{\n%s%sexit\n}\n", script_common, script);
	int64_t patience_ms = ssh_command(host, may_ask, &argv) + (may_ask ? ASKING_MS : LOGIN_MS);
	int64_t deadline_ms = clock_now_ms() + patience_ms;
	int pair[2];

	session_close(s);
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) < 0)
		return FAIL_SYSTEM(err, "cannot reach %s", host);
	s->host = host;
	s->fd = pair[0];
	s->said = helper_sheet_new();
	fcntl(s->fd, F_SETFL, O_NONBLOCK);
	/* Without a terminal, the ssh of a ProxyJump cannot prompt either. */
	struct helper_plan plan = {
		.argv = argv.items,
		.fds = { pair[1], pair[1], s->said },
		.detached = !may_ask,
	};
	int rc = helper_start(&plan, &s->ssh);
	closep(&pair[1]);
	if (rc < 0)
		return FAIL(err, ERR_HOST_UNFIT,
		            "cannot run %.200s: %s. Install OpenSSH's client, or set KOLU_SSH",
		            argv.items[0], strerror(-rc));
	for (struct bytes rest = bytes_of(text); rest.len && rc == 0;)
		rc = session_send(s, &rest, deadline_ms);
	return session_await(s, deadline_ms, out, err);
}

/* ssh gets to ask only once it is known to need to, so that every other failure comes quickly. */
int session_open(const struct remote *r, const char *script, struct session *s,
                 struct greeting *out, struct error *err)
{
	if (attempt(r->host, false, script, s, out, err) == 0)
		return 0;
	if (!r->attended || !(err->kind == ERR_HOST_LOGIN || err->kind == ERR_HOST_KEY))
		return -1;
	return attempt(r->host, true, script, s, out, err);
}
