#include "clients/cli/viewer/stream.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>

#include "proto/lib/clock.h"
#include "proto/lib/process.h"
#include "proto/verbs/viewer_tty_codec.h"

enum { HELLO_MS = 500, ATTACH_MS = 5000, LAST_KEYS_MS = 1000 };
/* Not every key has an echo, so after this much silence we ping kaval before we warn. */
enum { PING_MS = 500, SLOW_NETWORK_BYTES_PER_MS = 4 };

void stream_init(struct stream *s, struct endpoint *endpoint, struct window *window,
                 const struct view *view)
{
	*s = (struct stream){
		.view = view,
		.window = window,
		.kaval = rpc_new(endpoint, DAEMON_KAVAL),
		.takes_size = true,
		.offset = view->from_start ? 0 : -1,
		.token = id_new_token(),
		.began_ms = clock_boot_ms(),
	};
	s->kaval.read_only = view->read_only;
	s->kaval.handshake_ms = HELLO_MS;
}

void stream_free(struct stream *s)
{
	rpc_close(&s->kaval);
	buf_free(&s->unsent);
}

static void confirm(struct stream *s, int64_t typed)
{
	size_t count = (size_t)MIN(MAX(typed - s->confirmed, 0), (int64_t)s->sent);

	buf_drop(&s->window->typed, count);
	s->sent -= count;
	s->confirmed = typed;
}

static void pack_window_size(const struct window *w, struct pack *args)
{
	pack_int(args, "cols", w->cols);
	pack_int(args, "rows", w->rows);
}

int stream_attach(struct stream *s, int fd, struct error *err)
{
	AUTO(pack_free) struct pack args = { 0 };
	AUTO(message_free) struct message reply = { 0 };

	rpc_close(&s->kaval);
	s->kaval.fd = fd;
	s->takes_size |= s->window->resize_due_ms != 0;
	pack_str(&args, "id", s->view->id);
	pack_window_size(s->window, &args);
	pack_bool(&args, "takeSize", s->takes_size);
	pack_bool(&args, "exclusive", s->view->exclusive && !s->attached_once);
	bool resumes = s->offset >= 0;
	if (resumes)
		pack_int(&args, "offset", s->offset);
	pack_int(&args, "lines", s->lines);
	pack_int(&args, "token", s->token);
	pack_int(&args, "typed", s->confirmed);
	if (s->sent)
		pack_int(&args, "retryAfterMs", clock_boot_ms() - s->began_ms);
	if (rpc_call_once(&s->kaval, VERB_VIEW_ATTACH, &args, clock_now_ms() + ATTACH_MS, &reply,
	                  err) < 0)
		return -1;

	if (s->shows_wait_note && !s->attached_once)
		s->kaval.on_wait(s, NULL);
	s->shows_wait_note = false;
	confirm(s, value_int(reply.body, "typed", s->confirmed));
	if (value_bool(reply.body, "unconfirmed")) { /* kaval may have typed them already */
		buf_drop(&s->window->typed, s->sent);
		window_note(s->window, " kolu: your last keys may have been lost ");
	}
	s->sent = s->unsent.len = 0;
	s->silent_since_ms = 0;
	s->window->has_new_probe_result = s->attached_once = true;
	s->takes_size = false;
	process_prefer_latency();
	/* If a wait note was drawn during the call, attach again for a repaint that erases it. */
	s->state = resumes && s->offset < 0 ? STREAM_BROKEN : STREAM_OPEN;
	return 0;
}

static void notify(struct stream *s, enum verb_id verb, struct pack *args)
{
	message_notification(&s->unsent, verbs[verb].name, args);
	pack_free(args);
}

static void send_pending(struct stream *s)
{
	struct window *w = s->window;
	struct pack args = { 0 };

	if (s->view->read_only)
		w->typed.len = w->has_new_probe_result = false;
	if (w->resize_due_ms && (clock_now_ms() >= w->resize_due_ms || w->typed.len > s->sent)) {
		w->resize_due_ms = 0;
		pack_window_size(w, &args);
		notify(s, VERB_VIEW_RESIZE, &args);
	}
	if (w->has_new_probe_result) {
		w->has_new_probe_result = false;
		pack_facts(&args, "facts", &w->keyboard.probe.facts);
		notify(s, VERB_VIEW_FACTS, &args);
	}
	size_t until = MIN(w->typed.len, VERB_VIEW_WINDOW);
	if (until > s->sent) {
		pack_bin(&args, "data", (struct bytes){ w->typed.ptr + s->sent, until - s->sent });
		notify(s, VERB_VIEW_INPUT, &args);
		s->sent = until;
		if (!s->silent_since_ms) {
			s->silent_since_ms = clock_now_ms();
			s->has_pinged = false;
		}
	}
	if (s->silent_since_ms && !s->has_pinged &&
	    clock_now_ms() >= s->silent_since_ms + PING_MS) {
		message_request(&s->unsent, ++s->kaval.last_id, verbs[VERB_HELLO].name, NULL);
		s->hang_check = hang_check_begin();
		/* Over ssh, the ping may be queued behind a paste. */
		if (endpoint_min_timeout_ms(s->kaval.endpoint))
			s->hang_check.due_ms += (int64_t)s->sent / SLOW_NETWORK_BYTES_PER_MS;
		s->has_pinged = true;
	}
	if (!s->unsent.len)
		return;
	/* If kaval has hung up, drop the data, but go on to read what it sent before. */
	ssize_t n = send(s->kaval.fd, s->unsent.ptr, s->unsent.len, MSG_NOSIGNAL);
	buf_drop(&s->unsent, n >= 0                              ? (size_t)n
	                     : errno == EAGAIN || errno == EINTR ? 0
	                                                         : s->unsent.len);
}

static void take_message(struct stream *s, const struct message *m)
{
	if (value_is(m->method, NULL, "output")) {
		s->offset = value_int(m->body, "offset", -1);
		window_show(s->window, value_bytes(m->body, "data"),
		            !value_bool(m->body, "repaint") ? SHOW_MORE
		            : s->offset < 0                 ? SHOW_CLIPPED
		                                            : SHOW_REPAINT);
		s->lines = value_int(m->body, "lines", 0);
		confirm(s, value_int(m->body, "typed", s->confirmed));
	} else if (value_is(m->method, NULL, "exited")) {
		s->state = STREAM_EXITED;
		s->exit_info = value_exit(m->body, "exit");
	} else if (value_is(m->method, NULL, "detached")) {
		s->state = STREAM_DETACHED;
	}
}

static void take_messages(struct stream *s)
{
	while (s->state == STREAM_OPEN) {
		AUTO(message_free) struct message m = { 0 };
		int rc = message_reader_next(&s->kaval.reader, &m);

		if (rc == -EAGAIN)
			return;
		if (rc < 0)
			s->state = STREAM_BROKEN;
		else
			take_message(s, &m);
	}
}

static void show_help(struct window *w)
{
	char c = w->keyboard.escape;
	AUTO(freep)
	char *text = xasprintf(" %c. detach   %c%c type %c   %c? this help ", c, c, c, c, c);

	window_note(w, text);
	w->keyboard.wants_help = w->keyboard.pressed = false;
}

/* Wait for kaval to hang up, so that the last keys arrive and the next `ls` counts no viewer. */
static void detach(struct stream *s)
{
	int64_t deadline_ms = clock_now_ms() + LAST_KEYS_MS;

	s->state = STREAM_DETACHED;
	shutdown(s->kaval.fd, SHUT_WR);
	poll(&(struct pollfd){ s->kaval.fd, POLLRDHUP, 0 }, 1, clock_left_ms(deadline_ms));
}

static int64_t next_deadline_ms(const struct stream *s)
{
	int64_t resize_ms = s->window->resize_due_ms ? s->window->resize_due_ms : INT64_MAX;

	if (!s->silent_since_ms)
		return resize_ms;
	return MIN(resize_ms, s->has_pinged ? s->hang_check.due_ms : s->silent_since_ms + PING_MS);
}

void stream_check_for_hang(struct stream *s, struct hang_check *hang_check)
{
	if (!hang_check_step(hang_check, &s->kaval.endpoint->root))
		return;
	AUTO(freep) char *cause = endpoint_describe_wait(s->kaval.endpoint, DAEMON_KAVAL);

	s->kaval.on_wait(s, cause);
}

void stream_run(struct stream *s)
{
	struct window *w = s->window;

	for (take_messages(s); s->state == STREAM_OPEN; take_messages(s)) {
		/* The next key removes the help, by a repaint. */
		if (s->shows_help && w->keyboard.pressed && !w->keyboard.wants_detach) {
			s->shows_help = false;
			s->offset = -1;
			s->state = STREAM_BROKEN;
			return;
		}
		send_pending(s);
		s->shows_help |= w->keyboard.wants_help;
		if (w->keyboard.wants_help)
			show_help(w);
		if (w->ended_by || w->keyboard.wants_detach) {
			detach(s);
			return;
		}
		/* While the window is behind we do not read, which makes kaval skip ahead. */
		short events =
		        (short)((window_is_behind(w) ? 0 : POLLIN) | (s->unsent.len ? POLLOUT : 0));
		short got = window_wait(w, events ? s->kaval.fd : -1, events, next_deadline_ms(s));
		if (got & ~POLLOUT || !(events & POLLIN))
			s->silent_since_ms = 0;
		/* A wait note covers part of the screen, so reattach for a repaint. */
		if (got & ~POLLOUT && (s->shows_wait_note || rpc_read(&s->kaval) == -EPIPE))
			s->state = STREAM_BROKEN;
		else if (s->silent_since_ms && s->has_pinged)
			stream_check_for_hang(s, &s->hang_check);
	}
}
