#include "clients/remote/remote.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "clients/remote/ssh_session.h"
#include "clients/remote/upload.h"
#include "proto/lib/build.h"
#include "proto/lib/clock.h"
#include "proto/lib/embed.h"
#include "proto/lib/fd.h"
#include "proto/lib/thread.h"
#include "proto/lib/utf8.h"

enum { ANSWER_MS = 30000, CHUNK = 64 * KIB };

/* The client's name for this host. Daemons would inherit a name that starts with KOLU_. */
#define HOST_VARIABLE "RELAYED_FOR_HOST"

EMBED(find_sh, "clients/remote/find.sh");

/* The only variables of ours that the host gets. */
static const char *const FORWARDED[] = {
	"TERM",    "COLORTERM",   "LANG",       "LANGUAGE",   "LC_ALL",      "LC_CTYPE",
	"LC_TIME", "LC_MESSAGES", "LC_NUMERIC", "LC_COLLATE", "LC_MONETARY", NULL,
};

const char *remote_kolu(const struct remote *r)
{
	static _Thread_local char words[300];
	const char *host = r->host ? r->host : getenv(HOST_VARIABLE);

	snprintf(words, sizeof words, "kolu%s%s", host ? " --host " : "", host ? host : "");
	return words;
}

static bool follows(const char *text, const char *at, const char *before)
{
	return (size_t)(at - text) >= strlen(before) && starts_with(at - strlen(before), before);
}

/* Whether the "kolu " at `at` starts a command for the host. The released build
 * (docs/compatibility.md) has a few forms besides the rule of docs/wire.md: one in a refusal of its
 * padi, and the others in the output of its doctor and its setup. */
static bool is_suggestion(const char *text, const char *at, bool is_released_output)
{
	if (!is_released_output)
		return follows(text, at, "`") ||
		       (follows(text, at, "(") && starts_with(at, "kolu kill "));
	if (follows(text, at, "`"))
		return !starts_with(at, "kolu web ") && !starts_with(at, "kolu shell-init");
	return follows(text, at, "→ ") || follows(text, at, "\"remedy\": \"") ||
	       (follows(text, at, ": ") && starts_with(at, "kolu setup"));
}

static char *add_host(const struct remote *r, const char *text, bool is_released_output)
{
	struct buf out = { 0 };
	const char *rest = text;

	for (const char *at; (at = strstr(rest, "kolu ")); rest = at + strlen("kolu"))
		buf_printf(&out, "%.*s%s", (int)(at - rest), rest,
		           is_suggestion(text, at, is_released_output) ? remote_kolu(r) : "kolu");
	buf_puts(&out, rest);
	return buf_str(&out);
}

char *remote_add_host(const struct remote *r, const char *text)
{
	return add_host(r, text, false);
}

/* Append a space and the word, quoted for sh. */
static void add_quoted(struct buf *out, const char *word)
{
	buf_puts(out, " '");
	for (; *word; word++)
		buf_printf(out, *word == '\'' ? "'\\''" : "%c", *word);
	buf_byte(out, '\'');
}

static void write_script(const struct remote *r, const char *request, char *const *words,
                         struct buf *out)
{
	AUTO(buf_free) struct buf machines = { 0 };

	for (char **variable = environ; *variable; variable++) {
		if (!strchr(*variable, '=') || !env_matches(*variable, FORWARDED))
			continue;
		buf_puts(out, "export");
		add_quoted(out, *variable);
		buf_byte(out, '\n');
	}
	if (streq(request, "verb"))
		buf_printf(out, "export " HOST_VARIABLE "='%s'\n", r->host);
	upload_list_machines(&machines);
	buf_puts(out, "set --");
	add_quoted(out, buf_str(&machines));
	buf_printf(out, "\nmachines=$1 build=%s any_build=%s\nset -- %s", build_id,
	           r->no_upload ? "yes" : "", request);
	for (; words && *words; words++)
		add_quoted(out, *words);
	buf_printf(out, "\n%s", find_sh);
}

/* An error may be the relay's own, and suggest a command. */
static int run_script(const struct remote *r, const char *script, struct ssh_session *s,
                      struct greeting *out, struct error *err)
{
	if (ssh_session_open(r, script, s, out, err) == 0)
		return 0;
	AUTO(freep) char *message = remote_add_host(r, err->message);
	return FAIL(err, err->kind, "%s", message);
}

static int open_relay(const struct remote *r, const char *request, char *const *words,
                      struct ssh_session *s, struct error *err)
{
	AUTO(buf_free) struct buf script = { 0 };
	struct greeting g;

	write_script(r, request, words, &script);
	if (run_script(r, buf_str(&script), s, &g, err) < 0)
		return -1;
	if (g.word == GREETING_ABSENT && r->no_upload)
		return FAIL(err, ERR_HOST_BARE, "%s: kolu has not been copied there yet", r->host);
	if (g.word == GREETING_ABSENT &&
	    (upload_bundle(r, g.absent.system, g.absent.machine, err) < 0 ||
	     run_script(r, buf_str(&script), s, &g, err) < 0))
		return -1;
	if (g.word != GREETING_OPEN)
		return FAIL(err, ERR_HOST_UNFIT, "%s: kolu was copied there, but does not start",
		            r->host);
	return 0;
}

int remote_connect(const struct remote *r, const char *daemon, const char *starting,
                   struct error *err)
{
	AUTO(ssh_session_close) struct ssh_session s = SSH_SESSION_NONE;
	char *words[] = { (char *)daemon, (char *)starting, r->is_window ? "window" : NULL, NULL };

	if (open_relay(r, "dial", words, &s, err) < 0)
		return -1;
	return fd_take(&s.fd);
}

static int next_message(struct ssh_session *s, struct message_reader *reader, int64_t deadline_ms,
                        struct message *out, struct error *err)
{
	int rc;

	buf_add(&reader->data, s->unread.ptr, s->unread.len);
	s->unread.len = 0;
	while ((rc = message_reader_next(reader, out)) == -EAGAIN) {
		if (fd_await(s->fd, POLLIN, deadline_ms) < 0)
			return FAIL(err, ERR_UNANSWERED, "%s does not answer", s->host);
		ssize_t n = recv(s->fd, message_reader_reserve(reader, CHUNK), CHUNK, 0);

		if (n == 0 || (n < 0 && errno != EAGAIN))
			return FAIL(err, ERR_CLOSED, "the connection to %s was lost", s->host);
		reader->data.len += (size_t)MAX(n, 0);
	}
	if (rc < 0)
		return FAIL(err, ERR_HOST_UNFIT, "%s: what answers there does not speak like kolu",
		            s->host);
	return 0;
}

int remote_caller(const struct remote *r, const char *path, struct message *out, struct error *err)
{
	AUTO(ssh_session_close) struct ssh_session s = SSH_SESSION_NONE;
	AUTO(message_reader_free) struct message_reader reader = message_reader_new(true);

	if (open_relay(r, "caller", (char *[]){ (char *)path, NULL }, &s, err) < 0)
		return -1;
	return next_message(&s, &reader, clock_now_ms() + ANSWER_MS, out, err);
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

/* Prints only whole lines, unless `all`, so that no character is split. The released kolu does not
 * read HOST_VARIABLE; for its output, `released` is its host, and otherwise NULL. */
static void print_lines(const struct remote *released, int fd, struct buf *pending, bool all)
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
	AUTO(freep) char *text = released ? add_host(released, buf_str(&out), true) : NULL;
	fd_write_all(fd, text ? bytes_of(text) : buf_bytes(&out));
}

static int copy_output(const struct remote *r, struct ssh_session *s, bool as_text,
                       struct error *err)
{
	AUTO(message_reader_free) struct message_reader reader = message_reader_new(true);
	AUTO(buf_free) struct buf out = { 0 }, errors = { 0 };

	for (;;) {
		AUTO(message_free) struct message m = { 0 };

		if (next_message(s, &reader, INT64_MAX, &m, err) < 0)
			return -1;
		bool ended = value_is(m.method, NULL, "exit");
		bool is_error = value_is(m.method, NULL, "stderr");
		struct bytes data = value_bytes(m.body, "data");

		if (as_text) {
			const struct remote *released = value_bool(m.body, "namesHost") ? NULL : r;

			buf_add(is_error ? &errors : &out, data.ptr, data.len);
			print_lines(released, STDOUT_FILENO, &out, ended);
			print_lines(released, STDERR_FILENO, &errors, ended);
		} else if (fd_write_all(is_error ? STDERR_FILENO : STDOUT_FILENO, data) < 0) {
			return FAIL_SYSTEM(err, "cannot pass on the program's output");
		}
		if (ended)
			return (uint8_t)value_int(m.body, "status", 1);
	}
}

int remote_run_command(const struct remote *r, const struct strv *words, struct error *err)
{
	AUTO(ssh_session_close) struct ssh_session s = SSH_SESSION_NONE;

	if (open_relay(r, "verb", words->items, &s, err) < 0)
		return -1;
	return copy_output(r, &s, true, err);
}

int remote_run_program(const struct remote *r, const struct strv *argv, struct error *err)
{
	AUTO(ssh_session_close) struct ssh_session s = SSH_SESSION_NONE;

	if (open_relay(r, "program", argv->items, &s, err) < 0)
		return -1;
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	thread_spawn(forward_input, (void *)(intptr_t)fcntl(s.fd, F_DUPFD_CLOEXEC, 0));
	return copy_output(r, &s, false, err);
}
