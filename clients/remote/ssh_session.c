#include "clients/remote/ssh_session.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "clients/remote/ssh_command.h"
#include "clients/remote/ssh_error.h"
#include "proto/lib/clock.h"
#include "proto/lib/embed.h"
#include "proto/lib/fd.h"
#include "proto/lib/id.h"

enum {
	LOGIN_MS = 13000, /* once connected: for the login, and for padi to start */
	PROMPT_MS = 180000,
	EXIT_MS = 2000,
	CHUNK = 64 * KIB,
};

EMBED(common_sh, "clients/remote/common.sh");

void ssh_session_close(struct ssh_session *s)
{
	child_release(&s->ssh);
	closep(&s->fd);
	closep(&s->stderr_fd);
	buf_free(&s->unread);
}

int ssh_session_send(struct ssh_session *s, struct bytes *data, int64_t deadline_ms)
{
	ssize_t n = send(s->fd, data->ptr, MIN(data->len, CHUNK), MSG_NOSIGNAL);

	if (n < 0)
		return errno == EAGAIN ? fd_await(s->fd, POLLOUT, deadline_ms) : -errno;
	*data = bytes_skip(*data, (size_t)n);
	return 0;
}

static int fail_with_ssh_error(struct ssh_session *s, int timeout_ms, struct error *err)
{
	AUTO(buf_free) struct buf errors = { 0 };
	int status = child_wait(&s->ssh, clock_now_ms() + timeout_ms);

	child_capture_read(s->stderr_fd, &errors);
	return ssh_error_diagnose(s->host, buf_bytes(&errors), status, err);
}

int ssh_session_await(struct ssh_session *s, int64_t deadline_ms, struct greeting *out,
                      struct error *err)
{
	int rc;

	while ((rc = greeting_take(&s->unread, out)) == -EAGAIN) {
		if (clock_now_ms() >= deadline_ms || fd_await(s->fd, POLLIN, deadline_ms) < 0)
			return fail_with_ssh_error(s, 0, err);
		ssize_t n = recv(s->fd, buf_reserve(&s->unread, CHUNK), CHUNK, 0);

		if (n == 0 || (n < 0 && errno != EAGAIN))
			return fail_with_ssh_error(s, EXIT_MS, err);
		s->unread.len += (size_t)MAX(n, 0);
	}
	if (rc < 0)
		return FAIL(err, ERR_HOST_UNFIT, "%s: what answers there does not speak like kolu",
		            s->host);
	if (out->word == GREETING_ERROR)
		return FAIL(err, out->error.kind, "%s: %s", s->host, out->error.message);
	return 0;
}

static int start_ssh(const char *host, bool may_prompt, const char *script, struct ssh_session *s,
                     struct greeting *out, struct error *err)
{
	AUTO(strv_free) struct strv argv = { 0 }, env = { 0 };
	/* The braces make sh read the whole script first, and leave later input to the script. */
	AUTO(freep) char *text = xasprintf("{\n%s%sexit\n}\n", common_sh, script);
	int64_t timeout_ms =
	        ssh_command(host, may_prompt, &argv) + (may_prompt ? PROMPT_MS : LOGIN_MS);
	int64_t deadline_ms = clock_now_ms() + timeout_ms;
	int pair[2];

	ssh_session_close(s);
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) < 0)
		return FAIL_SYSTEM(err, "cannot reach %s", host);
	s->host = host;
	s->fd = pair[0];
	s->stderr_fd = child_capture_new();
	fcntl(s->fd, F_SETFL, O_NONBLOCK);
	strv_add_all(&env, environ);
	env_unset(&env, RESUME_TOKEN_VARIABLE); /* or a `SendEnv *` would give it to the host */
	/* Without a terminal, the ssh of a ProxyJump cannot prompt either. */
	const struct child_request request = {
		.argv = (const char *const *)argv.items,
		.env = &env,
		.mode = may_prompt ? CHILD_FOREGROUND : CHILD_BACKGROUND,
	};
	int rc = child_start(&request, (int[]){ pair[1], pair[1], s->stderr_fd }, &s->ssh);
	closep(&pair[1]);
	if (rc < 0)
		return FAIL(err, ERR_HOST_UNFIT,
		            "cannot run %.200s: %s. Install OpenSSH's client, or set KOLU_SSH",
		            argv.items[0], strerror(-rc));
	for (struct bytes rest = bytes_of(text); rest.len && rc == 0;)
		rc = ssh_session_send(s, &rest, deadline_ms);
	return ssh_session_await(s, deadline_ms, out, err);
}

/* ssh may prompt only on a second try, so that every other failure is quick. */
int ssh_session_open(const struct remote *r, const char *script, struct ssh_session *s,
                     struct greeting *out, struct error *err)
{
	if (start_ssh(r->host, false, script, s, out, err) == 0)
		return 0;
	if (!r->interactive || !(err->kind == ERR_HOST_LOGIN || err->kind == ERR_HOST_KEY))
		return -1;
	return start_ssh(r->host, true, script, s, out, err);
}
