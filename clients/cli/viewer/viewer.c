#include "clients/cli/viewer/viewer.h"

#include <poll.h>

#include "clients/cli/viewer/stream.h"
#include "clients/common/connector.h"
#include "clients/common/output.h"
#include "proto/lib/clock.h"
#include "proto/screen/screen.h"
#include "proto/verbs/viewer_tty_codec.h"

enum {
	PROBE_MS = 150, /* to wait for the probe; later replies are still used */
	OUTAGE_MS = 60000,
	RETRY_MS = 20,
	CONNECT_MS = 500,
	NOTICEABLE_MS = 1000,
	ACKNOWLEDGE_MS = 2000,
	EXIT_UNKNOWN = 1,
};

struct viewer {
	struct invocation *in;
	struct window window;
	bool interrupted; /* the program died of the interrupt key */
};

struct viewer *viewer_open(struct invocation *in, struct error *err)
{
	struct viewer *v = xcalloc(1, sizeof *v);

	v->in = in;
	if (window_open(&v->window, err) == 0)
		return v;
	free(v);
	return NULL;
}

void viewer_close(struct viewer *v)
{
	bool interrupted = v->interrupted;

	window_close(&v->window);
	free(v);
	/* A shell breaks out of a loop only if its child really dies of SIGINT. */
	if (interrupted && signal(SIGINT, SIG_DFL) != SIG_ERR)
		raise(SIGINT);
}

void viewer_describe(struct viewer *v, struct pack *args)
{
	struct window *w = &v->window;
	const struct probe *probe = &w->keyboard.probe;

	while (probe->unanswered && !w->ended_by && clock_now_ms() < w->probed_ms + PROBE_MS)
		window_wait(w, -1, 0, w->probed_ms + PROBE_MS);
	pack_int(args, "cols", MIN(MAX(w->cols, SCREEN_COLS_MIN), SCREEN_COLS_MAX));
	pack_int(args, "rows", MIN(w->rows, SCREEN_ROWS_MAX));
	pack_int(args, "startRow", MIN(probe->cursor_row, SCREEN_ROWS_MAX));
	pack_facts(args, "facts", &probe->facts);
	pack_termios(args, "tty", &w->saved_termios);
}

static int exit_status(struct exit_info exit_info)
{
	return exit_info.kind == EXIT_BY_CODE     ? exit_info.value
	       : exit_info.kind == EXIT_BY_SIGNAL ? 128 + exit_info.value
	                                          : EXIT_UNKNOWN;
}

/* The caller frees. */
static char *exit_notice(struct exit_info exit_info)
{
	if (exit_info.kind == EXIT_BY_CODE)
		return xasprintf(" exited with status %d: press a key ", exit_info.value);
	if (exit_info.kind == EXIT_BY_SIGNAL)
		return xasprintf(" ended by signal %d: press a key ", exit_info.value);
	return xstrdup(" ended: press a key ");
}

/* Returns false if the window went away first. */
static bool await_key(struct window *w)
{
	for (w->keyboard.pressed = false; !w->keyboard.pressed && !w->ended_by; w->typed.len = 0)
		window_wait(w, -1, 0, INT64_MAX);
	return w->keyboard.pressed;
}

static int finish_detached(struct viewer *v, const struct view *view)
{
	AUTO(freep) char *message = xasprintf("\r\n\33[J[detached from %.8s]\r\n", view->id);
	int signo = v->window.ended_by;

	window_restore(&v->window, message);
	return signo && signo != SIGHUP ? EXIT_INTERRUPTED : 0;
}

/* Tell padi that the exit has been seen. If that fails, the last screen is only shown once more. */
static int acknowledge(struct viewer *v, const struct view *view, struct exit_info exit_info)
{
	struct rpc_client *padi = &v->in->padi;
	AUTO(message_free) struct message reply = { 0 };
	struct error ignored;

	padi->starting = START_IF_TERMINALS;
	padi->handshake_ms = ACKNOWLEDGE_MS;
	if (!view->read_only)
		rpc_call_on(padi, VERB_ACKNOWLEDGE, view->id, &reply, &ignored);
	if (value_is(reply.body, "state", "parked")) {
		AUTO(freep)
		char *line = xasprintf("\r\n[%.8s is parked; `%s restore` brings it back]\r\n",
		                       view->id, endpoint_kolu(padi->endpoint));

		window_restore(&v->window, line);
	}
	return exit_status(exit_info);
}

static int finish_exited(struct viewer *v, const struct view *view, struct exit_info exit_info)
{
	struct window *w = &v->window;

	if (view->pauses_at_exit && w->modes.alternate) {
		AUTO(freep) char *notice = exit_notice(exit_info);

		window_show(w, bytes_of("\33[?2026l"), SHOW_MORE);
		window_note(w, notice);
		if (!await_key(w))
			return finish_detached(v, view);
	}
	bool signalled = exit_info.kind == EXIT_BY_SIGNAL;
	AUTO(freep)
	char *message = xasprintf("\r\n[%.8s ended by signal %d]\r\n", view->id, exit_info.value);

	v->interrupted = view->pauses_at_exit && signalled && exit_info.value == SIGINT &&
	                 w->keyboard.interrupted;
	window_restore(w, signalled && !view->pauses_at_exit ? message : NULL);
	return acknowledge(v, view, exit_info);
}

/* The terminal ended while we were not attached, so its screen comes from padi. */
static int show_ended(struct viewer *v, const struct view *view, struct exit_info exit_info,
                      bool hold)
{
	AUTO(pack_free) struct pack args = { 0 };
	AUTO(message_free) struct message reply = { 0 };
	AUTO(buf_free) struct buf out = { 0 };
	AUTO(freep) char *notice = exit_notice(exit_info);
	struct error err;

	pack_str(&args, "id", view->id);
	pack_bool(&args, "ansi", true);
	pack_bool(&args, "join", true);
	pack_int(&args, "tail", INT32_MAX);
	int rc = rpc_call(&v->in->padi, VERB_SNAPSHOT, &args, RPC_ANSWER_MS, &reply, &err);
	struct bytes text = rc < 0 ? bytes_of(err.message) : value_bytes(reply.body, "text");
	for (size_t i = 0; i < text.len; i++) {
		if (text.ptr[i] == '\n')
			buf_byte(&out, '\r');
		buf_byte(&out, text.ptr[i]);
	}
	if (text.len)
		buf_puts(&out, "\r\n");
	if (hold)
		buf_printf(&out, "\33[7m%s\33[m", notice);

	window_restore(&v->window, buf_str(&out));
	if (hold && !await_key(&v->window))
		return finish_detached(v, view);
	window_restore(&v->window, hold ? "\r\33[K" : NULL);
	return acknowledge(v, view, exit_info);
}

/* Ask padi about the terminal, which also restarts missing daemons. Returns 1 if it has exited, 0
 * if attaching is worth a try, or -1. */
static int check_terminal(struct viewer *v, const struct view *view, struct exit_info *exit_info,
                          struct error *err)
{
	AUTO(message_free) struct message terminal = { 0 };
	struct error why;

	if (rpc_call_on(&v->in->padi, VERB_GET, view->id, &terminal, &why) < 0)
		return why.kind == ERR_UNKNOWN_TERMINAL
		               ? FAIL(err, why.kind, "terminal %.8s has been removed", view->id)
		               : 0;
	*exit_info = value_exit(terminal.body, "exit");
	if (value_is(terminal.body, "state", "parked"))
		return FAIL(err, ERR_NOT_ACTIVE,
		            "terminal %.8s is parked; `%s wake %.8s` brings it back", view->id,
		            endpoint_kolu(&v->in->endpoint), view->id);
	return exit_info->kind != EXIT_NONE;
}

static bool wants_to_leave(const struct window *w)
{
	return w->ended_by || w->keyboard.wants_detach;
}

/* Serves kaval.on_wait. A repaint later removes a note that is drawn over the screen. */
static void show_waiting(void *context, const char *text)
{
	struct stream *s = context;
	char escape = s->view->escape;

	if (!s->attached_once) {
		if (text || s->shows_wait_note)
			output_wait(NULL, text);
		s->shows_wait_note = text;
	} else if (text) {
		AUTO(freep)
		char *note = escape ? xasprintf(" kolu: %s; %c. detaches ", text, escape)
		                    : xasprintf(" kolu: %s ", text);

		window_interrupt(s->window, note);
		s->offset = -1;
		s->shows_wait_note = true;
	}
}

static void show_reconnecting(struct stream *s)
{
	if (s->attached_once)
		show_waiting(s, "reconnecting");
}

/* Keys that are typed meanwhile are buffered. Also fails if the user detaches. */
static int connect_and_attach(struct viewer *v, struct stream *s, struct error *err)
{
	struct endpoint *endpoint = &v->in->endpoint;
	int64_t note_ms = s->attached_once && endpoint_min_timeout_ms(endpoint)
	                          ? clock_now_ms() + NOTICEABLE_MS
	                          : INT64_MAX;
	AUTO(connector_free)
	struct connector *connector = connector_start(endpoint, DAEMON_KAVAL, START_NEVER,
	                                              clock_now_ms() + CONNECT_MS, err);

	rpc_close(&s->kaval);
	while (connector && !window_wait(&v->window, connector_fd(connector), POLLIN, note_ms)) {
		if (wants_to_leave(&v->window) && s->attached_once)
			return FAIL(err, ERR_CLOSED, "the viewer has left");
		if (clock_now_ms() >= note_ms) {
			show_reconnecting(s);
			note_ms = INT64_MAX;
		}
	}
	int fd = connector ? connector_take(connector, err) : -1;
	return fd < 0 ? -1 : stream_attach(s, fd, err);
}

static bool is_final(const struct error *err)
{
	return err->kind == ERR_ATTACHED || err->kind == ERR_INCOMPATIBLE ||
	       starts_with(error_kind_name(err->kind), "host-");
}

/* Returns 0 once attached or if the user detaches, or else as check_terminal does. While the
 * network is down it tries for ever, as the user can detach. */
static int connect_stream(struct viewer *v, struct stream *s, struct exit_info *exit_info,
                          struct error *err)
{
	const struct endpoint *endpoint = &v->in->endpoint;
	int64_t deadline_ms = clock_now_ms() + OUTAGE_MS;
	struct window *w = &v->window;
	struct hang_check hang_check = hang_check_begin();

	for (int failures = 0;;) {
		/* For another host, kaval.on_wait reports a long wait. */
		if (endpoint->root.path)
			stream_check_for_hang(s, &hang_check);
		if (connect_and_attach(v, s, err) == 0)
			break;
		if (endpoint_is_network_down(endpoint, err)) {
			deadline_ms = clock_now_ms() + OUTAGE_MS;
			if (err->kind != ERR_CLOSED)
				show_reconnecting(s);
		} else if (is_final(err) || clock_now_ms() >= deadline_ms) {
			return -1;
		} else if (err->kind != ERR_CLOSED && err->kind != ERR_UNANSWERED) {
			int rc = check_terminal(v, s->view, exit_info, err);

			if (rc)
				return rc;
		}
		int pause_ms = endpoint_backoff_ms(endpoint, ++failures);
		int64_t next_ms = clock_now_ms() + MAX(pause_ms, RETRY_MS);
		while (!wants_to_leave(w) && clock_now_ms() < next_ms)
			window_wait(w, -1, 0, next_ms);
		if (wants_to_leave(w)) {
			s->state = STREAM_DETACHED;
			break;
		}
	}
	return 0;
}

static int run_stream(struct viewer *v, struct stream *s, struct exit_info *exit_info,
                      struct error *err)
{
	struct rpc_client *padi = &v->in->padi;

	padi->on_wait = s->kaval.on_wait = show_waiting;
	padi->context = s->kaval.context = s;
	int rc = s->view->from_start ? 0 : check_terminal(v, s->view, exit_info, err);
	for (s->state = STREAM_BROKEN; rc == 0 && s->state == STREAM_BROKEN;) {
		rc = connect_stream(v, s, exit_info, err);
		if (rc == 0)
			stream_run(s);
	}
	padi->on_wait = NULL;
	padi->context = NULL;
	return rc;
}

int viewer_show(struct viewer *v, const struct view *view, struct error *err)
{
	AUTO(stream_free) struct stream s;
	struct exit_info exit_info = { 0 };

	v->window.keyboard.escape = view->escape;
	v->window.keyboard.escapes_anywhere = view->read_only;
	stream_init(&s, &v->in->endpoint, &v->window, view);
	int rc = run_stream(v, &s, &exit_info, err);
	if (s.shows_wait_note && !s.attached_once)
		output_wait(NULL, NULL);
	if (rc < 0) {
		window_restore(&v->window, s.attached_once ? "\r\n\33[J" : NULL);
		return -1;
	}
	if (rc > 0)
		return show_ended(v, view, exit_info, view->pauses_at_exit && !view->from_start);
	return s.state == STREAM_EXITED ? finish_exited(v, view, s.exit_info)
	                                : finish_detached(v, view);
}
