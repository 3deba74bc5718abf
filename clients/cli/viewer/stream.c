#include "clients/cli/viewer/stream.h"

#include "clients/cli/viewer/picture.h"
#include "clients/cli/viewer/stream_connect.h"
#include "proto/lib/clock.h"
#include "proto/lib/process.h"
#include "proto/screen/screen.h"
#include "proto/verbs/viewer_tty_codec.h"

/* Not every key has an echo, so after this much silence we ping kaval before we warn. */
enum { PING_MS = 500, SLOW_NETWORK_BYTES_PER_MS = 4 };
enum { COVERED_REFRESH_MS = 50 };
#define LEAVE_MS clock_env_ms("KOLU_TEST_LEAVE_MS", 2000)
#define HISTORY_DELAY_MS clock_env_ms("KOLU_TEST_HISTORY_DELAY_MS", 200)

void stream_init(struct stream *s, struct window *window, struct async_rpc *kaval,
                 struct padi_link *padi, const struct stream_options *options)
{
	*s = (struct stream){
		.options = *options,
		.window = window,
		.kaval = kaval,
		.padi = padi,
		.offset = options->from_start ? 0 : -1,
		.lines = options->lines,
		.history = options->history,
		.has_shown_output = options->from_start,
		.cursor_row = -1,
		.resized_row = -1,
		.filter.follows_switch = options->follows_switch,
		.token = id_new_token(),
		.began_ms = clock_boot_ms(),
		.takes_size = true,
		.outage_ms = clock_now_ms(),
		.hang_check = hang_check_begin(),
	};
}

void stream_free(struct stream *s)
{
	padi_link_cancel(s->padi, s);
	s->kaval->is_paused = false;
	free(s->wait_text);
	message_free(&s->switch_request);
	buf_free(&s->unfiltered);
	buf_free(&s->typed);
}

void stream_start(struct stream *s, bool check)
{
	if (check)
		stream_connect_check(s);
	else
		stream_connect_attach(s);
}

void stream_fail(struct stream *s, const struct error *err)
{
	s->error = *err;
	s->state = STREAM_FAILED;
}

void stream_resume(struct stream *s, int cursor_row)
{
	s->cursor_row = cursor_row;
	s->offset = cursor_row < 0 ? -1 : s->offset;
	s->takes_size = true;
	stream_connect_again(s);
}

void stream_type(struct stream *s, struct bytes keys)
{
	if (!s->options.read_only)
		buf_add(&s->unfiltered, keys.ptr, keys.len);
}

size_t stream_unconfirmed(const struct stream *s)
{
	return s->unfiltered.len + s->typed.len;
}

size_t stream_lost_input(const struct stream *s)
{
	return s->state == STREAM_EXITED ? 0 : stream_unconfirmed(s);
}

int64_t stream_lines_had(const struct stream *s)
{
	return s->history == HISTORY_OWED ? s->options.lines : s->lines;
}

/* Attach again on the same connection, if there is one, to get a repaint. */
static void ask_for_repaint(struct stream *s)
{
	s->offset = -1;
	s->refresh_due_ms = 0;
	if ((s->state != STREAM_OPEN && s->state != STREAM_ATTACHING) || s->detach_id)
		return;
	async_rpc_request(s->kaval, VERB_VIEW_DETACH, NULL);
	stream_connect_again(s);
}

void stream_set_covered(struct stream *s, bool is_covered)
{
	if (is_covered)
		s->offset = -1;
	else if (s->is_covered)
		ask_for_repaint(s);
	s->is_covered = is_covered;
}

static void confirm(struct stream *s, int64_t typed)
{
	size_t count = (size_t)MIN(MAX(typed - s->confirmed, 0), (int64_t)s->sent);

	buf_drop(&s->typed, count);
	s->sent -= count;
	s->confirmed = typed;
}

static void on_attached(struct stream *s, value *reply)
{
	confirm(s, value_int(reply, "typed", s->confirmed));
	if (value_bool(reply, "unconfirmed")) { /* kaval may have typed them already */
		buf_drop(&s->typed, s->sent);
		s->may_have_lost_keys = true;
	}
	s->sent = 0;
	s->silent_since_ms = 0;
	s->cursor_row = -1;
	s->window->has_new_probe_result = s->attached_once = true;
	s->takes_size = s->owes_pong = false;
	s->state = STREAM_OPEN;
	process_prefer_latency();
}

/* A window that grows may take rows back from its scrollback that the terminal never had. The
 * cursors then differ by so many rows. */
static void compare_cursors(struct stream *s)
{
	struct window *w = s->window;
	const struct probe *probe = &w->keyboard.probe;

	if (s->resized_row < 0 || (probe->has_answered && probe->unanswered))
		return;
	if (probe->has_answered && !w->modes.alternate)
		w->pulled_rows = (unsigned)MAX((int)probe->cursor_row - s->resized_row, 0);
	s->resized_row = -1;
	if (s->options.keeps_scrollback)
		ask_for_repaint(s);
}

/* lines is the terminal's count of history after the output that has just been shown. */
static void advance_history(struct stream *s, int64_t lines, bool is_repaint)
{
	if (s->history == HISTORY_LATER && is_repaint && lines > s->lines) {
		s->history = HISTORY_OWED;
		s->history_due_ms = clock_now_ms() + HISTORY_DELAY_MS;
	} else if (s->history == HISTORY_OWED ? lines != s->lines : is_repaint) {
		s->history = HISTORY_WHOLE;
	}
	s->lines = lines;
}

static void ask_for_owed_history(struct stream *s)
{
	if (s->history != HISTORY_OWED || s->state != STREAM_OPEN || s->leave_by_ms ||
	    (!s->typed.len && clock_now_ms() < s->history_due_ms))
		return;
	s->history = HISTORY_LATEST;
	s->lines = s->options.lines;
	ask_for_repaint(s);
}

static void on_output(struct stream *s, value *output)
{
	struct window *w = s->window;
	bool is_repaint = value_bool(output, "repaint");

	confirm(s, value_int(output, "typed", s->confirmed));
	if (s->leave_by_ms ? s->has_shown_output : !is_repaint && (s->is_covered || s->is_stale)) {
		s->offset = -1;
		if (!s->is_stale && value_bytes(output, "data").len) {
			s->is_stale = true;
			s->refresh_due_ms = clock_now_ms() + COVERED_REFRESH_MS;
		}
		return;
	}
	int64_t lines = MAX(value_int(output, "lines", 0), 0);

	s->offset = value_int(output, "offset", -1);
	s->has_shown_output = true;
	s->is_stale = false;
	s->refresh_due_ms = 0;
	picture_show(w, value_bytes(output, "data"),
	             !is_repaint     ? SHOW_MORE
	             : s->offset < 0 ? SHOW_CLIPPED
	                             : SHOW_REPAINT);
	if (value_get(output, "cursorRow")) {
		s->resized_row =
		        (int)MIN(MAX(value_int(output, "cursorRow", 0), 0), SCREEN_ROWS_MAX);
		if (w->keyboard.probe.has_answered)
			window_ping(w);
	} else if (lines > s->lines) {
		w->own_rows -= (unsigned)MIN(lines - s->lines, w->own_rows);
		w->pulled_rows -= (unsigned)MIN(lines - s->lines, w->own_rows ? 0 : w->pulled_rows);
	}
	if (is_repaint)
		s->resized_row = -1;
	advance_history(s, lines, is_repaint && s->offset >= 0);
}

static void on_exited(struct stream *s, value *params)
{
	s->exit_info = value_exit(params, "exit");
	if (!s->is_covered || s->leave_by_ms) {
		s->state = STREAM_EXITED;
		return;
	}
	s->is_ending = true;
	s->is_covered = false;
	stream_connect_again(s);
}

static void take_notification(struct stream *s, struct message *m)
{
	if (value_is(m->method, NULL, "output")) {
		on_output(s, m->body);
	} else if (value_is(m->method, NULL, "exited")) {
		on_exited(s, m->body);
	} else if (value_is(m->method, NULL, "detached")) {
		s->state = value_bool(m->body, "evicted") ? STREAM_EVICTED : STREAM_DETACHED;
	} else if (value_is(m->method, NULL, "suspended")) {
		s->state = STREAM_SUSPENDED;
	} else if (value_is(m->method, NULL, "ping")) {
		s->owes_pong = true;
		if (s->window->keyboard.probe.has_answered)
			window_ping(s->window);
	} else if (value_is(m->method, NULL, "switch")) {
		message_free(&s->switch_request);
		s->switch_request = *m;
		*m = (struct message){ 0 };
	}
}

/* Until the attach is answered, what arrives belongs to an earlier one. */
static void take_message(struct stream *s, struct message *m)
{
	bool is_reply = m->type == MESSAGE_RESPONSE;
	struct error err;

	s->silent_since_ms = 0;
	if (s->state == STREAM_ATTACHING && is_reply && m->id == s->attach_id) {
		if (rpc_failed(&s->kaval->client, m, &err))
			stream_connect_failed(s, &err);
		else
			on_attached(s, m->body);
	} else if (s->state == STREAM_OPEN && is_reply && m->id == s->detach_id) {
		/* Even a refusal, by a kaval without that verb, comes after the input. */
		confirm(s, s->confirmed + (int64_t)s->sent);
		s->state = STREAM_LEFT;
		if (m->error)
			async_rpc_close(s->kaval);
	} else if (s->state == STREAM_OPEN && !is_reply) {
		take_notification(s, m);
	}
	if (s->state == STREAM_OPEN)
		stream_set_wait_text(s, NULL);
}

static void take_messages(struct stream *s)
{
	for (int rc = 1; rc > 0 && !stream_has_ended(s);) {
		AUTO(message_free) struct message m = { 0 };
		struct error err;

		rc = async_rpc_next(s->kaval, &m, &err);
		if (rc > 0)
			take_message(s, &m);
		else if (rc < 0 && s->state == STREAM_OPEN)
			stream_connect_again(s);
		else if (rc < 0 && s->state == STREAM_ATTACHING)
			stream_connect_failed(s, &err);
	}
}

static void notify(struct stream *s, enum verb_id verb, struct pack *args)
{
	async_rpc_notify(s->kaval, verb, args);
	pack_free(args);
}

static void send_window_changes(struct stream *s)
{
	struct window *w = s->window;
	const struct probe *probe = &w->keyboard.probe;
	struct pack args = { 0 };

	if (w->resize_due_ms && (clock_now_ms() >= w->resize_due_ms || s->typed.len > s->sent)) {
		w->resize_due_ms = 0;
		pack_int(&args, "cols", w->cols);
		pack_int(&args, "rows", w->rows);
		notify(s, VERB_VIEW_RESIZE, &args);
	}
	if (w->has_new_probe_result && !s->options.read_only) {
		pack_facts(&args, "facts", &probe->facts);
		notify(s, VERB_VIEW_FACTS, &args);
	}
	w->has_new_probe_result = false;
	if (s->owes_pong && (!probe->unanswered || !probe->has_answered)) {
		s->owes_pong = false;
		notify(s, VERB_VIEW_PONG, &args);
	}
}

static void filter_input(struct stream *s)
{
	if (!s->has_shown_output || (s->is_stale && !s->leave_by_ms))
		return;
	if (s->window->keyboard.needs_whole_keys)
		input_filter_run(&s->filter, &s->window->modes, buf_bytes(&s->unfiltered),
		                 &s->typed);
	else
		buf_add(&s->typed, s->unfiltered.ptr, s->unfiltered.len);
	s->unfiltered.len = 0;
}

static void send_input(struct stream *s)
{
	size_t until = MIN(s->typed.len, VERB_VIEW_WINDOW);
	struct pack args = { 0 };

	if (until <= s->sent)
		return;
	pack_bin(&args, "data", (struct bytes){ s->typed.ptr + s->sent, until - s->sent });
	notify(s, VERB_VIEW_INPUT, &args);
	s->sent = until;
	if (!s->silent_since_ms) {
		s->silent_since_ms = clock_now_ms();
		s->has_pinged = false;
	}
}

static void check_silence(struct stream *s)
{
	if (s->kaval->is_paused)
		s->silent_since_ms = 0;
	if (!s->silent_since_ms || clock_now_ms() < s->silent_since_ms + PING_MS)
		return;
	if (s->has_pinged) {
		stream_check_for_hang(s);
		return;
	}
	async_rpc_request(s->kaval, VERB_HELLO, NULL);
	s->has_pinged = true;
	s->hang_check = hang_check_begin();
	/* Over ssh, the ping may be queued behind a paste. */
	if (endpoint_min_timeout_ms(s->kaval->client.endpoint))
		s->hang_check.due_ms += (int64_t)s->sent / SLOW_NETWORK_BYTES_PER_MS;
}

void stream_leave(struct stream *s, bool awaits_detach)
{
	s->leave_by_ms = clock_now_ms() + LEAVE_MS;
	s->awaits_detach = awaits_detach;
	if (!s->has_shown_output)
		stream_set_covered(s, false);
}

static void step_leaving(struct stream *s)
{
	bool is_open = s->state == STREAM_OPEN;

	if (s->wait_text || clock_now_ms() >= s->leave_by_ms) {
		async_rpc_close(s->kaval);
		s->state = STREAM_LEFT;
	} else if (s->state != STREAM_IDLE && !stream_unconfirmed(s) &&
	           !(is_open && s->awaits_detach)) {
		if (async_rpc_is_open(s->kaval))
			async_rpc_request(s->kaval, VERB_VIEW_DETACH, NULL);
		else
			async_rpc_close(s->kaval);
		s->state = STREAM_LEFT;
	} else if (is_open && !s->detach_id && stream_unconfirmed(s) == s->sent) {
		s->detach_id = async_rpc_request(s->kaval, VERB_VIEW_DETACH, NULL);
	}
}

void stream_step(struct stream *s)
{
	take_messages(s);
	filter_input(s);
	/* While the window is behind we do not read, which makes kaval skip ahead. */
	window_flush(s->window);
	s->kaval->is_paused =
	        s->state == STREAM_OPEN && window_is_behind(s->window) && !s->leave_by_ms;
	compare_cursors(s);
	ask_for_owed_history(s);
	if (s->refresh_due_ms && !s->leave_by_ms && clock_now_ms() >= s->refresh_due_ms)
		ask_for_repaint(s);
	if (s->state == STREAM_OPEN && !s->is_nested && stream_is_nested(s))
		ask_for_repaint(s);
	if (s->state == STREAM_OPEN && !s->detach_id) {
		send_window_changes(s);
		send_input(s);
		check_silence(s);
	} else if (s->state < STREAM_OPEN) {
		stream_connect_step(s);
	}
	if (s->leave_by_ms && !stream_has_ended(s))
		step_leaving(s);
}

int64_t stream_due_ms(const struct stream *s)
{
	int64_t due_ms = s->leave_by_ms ? s->leave_by_ms : INT64_MAX;

	if (stream_has_ended(s))
		return 0;
	if (s->state != STREAM_OPEN)
		return MIN(due_ms, stream_connect_due_ms(s));
	if (s->detach_id)
		return due_ms;
	if (s->refresh_due_ms && !s->leave_by_ms)
		due_ms = MIN(due_ms, s->refresh_due_ms);
	if (s->history == HISTORY_OWED && !s->leave_by_ms)
		due_ms = MIN(due_ms, s->history_due_ms);
	if (s->window->resize_due_ms)
		due_ms = MIN(due_ms, s->window->resize_due_ms);
	if (s->silent_since_ms)
		due_ms = MIN(due_ms,
		             s->has_pinged ? s->hang_check.due_ms : s->silent_since_ms + PING_MS);
	return due_ms;
}
