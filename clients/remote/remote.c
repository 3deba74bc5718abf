#include "clients/remote/remote.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "clients/remote/hint.h"
#include "clients/remote/provision.h"
#include "clients/remote/scripts.h"
#include "clients/remote/session.h"
#include "proto/lib/build.h"
#include "proto/lib/clock.h"
#include "proto/lib/fd.h"
#include "proto/lib/utf8.h"
#include "proto/wire/message.h"

enum { ANSWER_MS = 30000, CHUNK = 64 * KIB };

/* All that crosses of our environment. */
static const char *const CROSSING[] = {
	"TERM",    "COLORTERM",   "LANG",       "LANGUAGE",   "LC_ALL",      "LC_CTYPE",
	"LC_TIME", "LC_MESSAGES", "LC_NUMERIC", "LC_COLLATE", "LC_MONETARY", NULL,
};

static void write_script(const struct remote *r, const char *request, char *const *words,
                         struct buf *out)
{
	AUTO(buf_free) struct buf machines = { 0 };

	for (char **variable = environ; *variable; variable++) {
		if (!strchr(*variable, '=') || !env_matches(*variable, CROSSING))
			continue;
		buf_puts(out, "export");
		script_add_word(out, *variable);
		buf_byte(out, '\n');
	}
	provision_machines(&machines);
	buf_puts(out, "set --");
	script_add_word(out, buf_str(&machines));
	buf_printf(out, "\nmachines=$1 build=%s any_build=%s\nset -- %s", build_id,
	           r->copies_nothing ? "yes" : "", request);
	for (; words && *words; words++)
		script_add_word(out, *words);
	buf_printf(out, "\n%s", script_find);
}

static int reach_relay(const struct remote *r, const char *request, char *const *words,
                       struct session *s, struct error *err)
{
	AUTO(buf_free) struct buf script = { 0 };
	struct greeting g;

	write_script(r, request, words, &script);
	if (session_open(r, buf_str(&script), s, &g, err) < 0)
		return -1;
	if (g.word == GREETING_ABSENT && r->copies_nothing)
		return FAIL(err, ERR_HOST_BARE, "%s: kolu has not been copied there yet", r->host);
	if (g.word == GREETING_ABSENT &&
	    (provision(r, g.absent.system, g.absent.machine, err) < 0 ||
	     session_open(r, buf_str(&script), s, &g, err) < 0))
		return -1;
	if (g.word != GREETING_OPEN)
		return FAIL(err, ERR_HOST_UNFIT, "%s: kolu was copied there, but does not start",
		            r->host);
	return 0;
}

int remote_dial(const struct remote *r, const char *daemon, const char *starting, struct error *err)
{
	AUTO(session_close) struct session s = SESSION_NONE;
	char *words[] = { (char *)daemon, (char *)starting, r->is_window ? "window" : NULL, NULL };

	if (reach_relay(r, "dial", words, &s, err) < 0)
		return -1;
	return fd_take(&s.fd);
}

static int next_message(struct session *s, struct inbox *inbox, int64_t deadline_ms,
                        struct message *out, struct error *err)
{
	int rc;

	buf_add(&inbox->data, s->unread.ptr, s->unread.len);
	s->unread.len = 0;
	while ((rc = inbox_next(inbox, out)) == -EAGAIN) {
		if (fd_await(s->fd, POLLIN, deadline_ms) < 0)
			return FAIL(err, ERR_UNANSWERED, "%s does not answer", s->host);
		ssize_t n = recv(s->fd, inbox_reserve(inbox, CHUNK), CHUNK, 0);

		if (n == 0 || (n < 0 && errno != EAGAIN))
			return FAIL(err, ERR_CLOSED, "the connection to %s was lost", s->host);
		inbox->data.len += (size_t)MAX(n, 0);
	}
	if (rc < 0)
		return FAIL(err, ERR_HOST_UNFIT, "%s: what answers there does not speak like kolu",
		            s->host);
	return 0;
}

int remote_caller(const struct remote *r, const char *path, struct caller *out, struct error *err)
{
	AUTO(session_close) struct session s = SESSION_NONE;
	AUTO(inbox_free) struct inbox inbox = inbox_new(true);
	AUTO(message_free) struct message m = { 0 };

	if (reach_relay(r, "caller", (char *[]){ (char *)path, NULL }, &s, err) < 0 ||
	    next_message(&s, &inbox, clock_now_ms() + ANSWER_MS, &m, err) < 0)
		return -1;
	if (!caller_read(m.body, out))
		return FAIL(err, ERR_HOST_UNFIT, "%s named no directory", r->host);
	return 0;
}

static void *forward_input(void *context)
{
	AUTO(closep) int fd = (int)(intptr_t)context;
	uint8_t data[CHUNK];

	for (;;) {
		ssize_t n = read(STDIN_FILENO, data, sizeof data);

		if (n < 0 && errno == EAGAIN)
			fd_await(STDIN_FILENO, POLLIN, INT64_MAX);
		else if (n <= 0 || fd_write_all(fd, (struct bytes){ data, (size_t)n }) < 0)
			break;
	}
	shutdown(fd, SHUT_WR);
	return NULL;
}

/* By whole lines, so that no character is split. */
static void show_lines(const char *host, int fd, struct buf *pending, bool all)
{
	AUTO(buf_free) struct buf out = { 0 };
	struct bytes rest = buf_bytes(pending);

	while (rest.len) {
		const uint8_t *end = memchr(rest.ptr, '\n', rest.len);
		size_t len = end ? (size_t)(end - rest.ptr) : rest.len;

		if (!end && !all && len < MIB)
			break;
		utf8_printable(&out, (struct bytes){ rest.ptr, len });
		if (end)
			buf_byte(&out, '\n');
		rest = bytes_skip(rest, len + !!end);
	}
	buf_drop(pending, pending->len - rest.len);
	AUTO(freep) char *aimed = hint_aim(host, buf_str(&out));
	fd_write_all(fd, bytes_of(aimed));
}

static int follow_output(struct session *s, bool as_text, struct error *err)
{
	AUTO(inbox_free) struct inbox inbox = inbox_new(true);
	AUTO(buf_free) struct buf out = { 0 }, errors = { 0 };

	for (;;) {
		AUTO(message_free) struct message m = { 0 };

		if (next_message(s, &inbox, INT64_MAX, &m, err) < 0)
			return -1;
		bool ended = value_is(m.method, NULL, "exit");
		bool is_error = value_is(m.method, NULL, "stderr");
		struct bytes data = value_bytes(m.body, "data");

		if (as_text) {
			buf_add(is_error ? &errors : &out, data.ptr, data.len);
			show_lines(s->host, STDOUT_FILENO, &out, ended);
			show_lines(s->host, STDERR_FILENO, &errors, ended);
		} else if (fd_write_all(is_error ? STDERR_FILENO : STDOUT_FILENO, data) < 0) {
			return FAIL_SYSTEM(err, "cannot pass on the program's output");
		}
		if (ended)
			return (uint8_t)value_int(m.body, "status", 1);
	}
}

int remote_run_verb(const struct remote *r, const struct strv *words, struct error *err)
{
	AUTO(session_close) struct session s = SESSION_NONE;

	if (reach_relay(r, "verb", words->items, &s, err) < 0)
		return -1;
	return follow_output(&s, true, err);
}

int remote_run_program(const struct remote *r, const struct strv *argv, struct error *err)
{
	AUTO(session_close) struct session s = SESSION_NONE;

	if (reach_relay(r, "program", argv->items, &s, err) < 0)
		return -1;
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	helper_thread(forward_input, (void *)(intptr_t)fcntl(s.fd, F_DUPFD_CLOEXEC, 0));
	return follow_output(&s, false, err);
}

bool remote_may_mend(const struct error *why)
{
	/* A laptop that is offline knows no names. */
	return why->kind == ERR_HOST_DOWN || why->kind == ERR_HOST_UNKNOWN ||
	       why->kind == ERR_CLOSED || why->kind == ERR_UNANSWERED;
}
