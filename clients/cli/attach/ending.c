/* What a session (state.h) does when a stream ends by itself. */
#include "clients/cli/attach/state.h"
#include "clients/cli/viewer/picture.h"
#include "clients/common/sanitize.h"
#include "proto/lib/clock.h"

enum { ACKNOWLEDGE_MS = 2000, CONTINUE_MS = 2000, EXIT_UNKNOWN = 1 };

struct awaited_reply {
	bool has_come;
	struct message message;
	struct error error;
};

static void on_reply(void *context, struct message *reply, const struct error *err)
{
	struct awaited_reply *a = context;

	a->has_come = true;
	a->message = *reply;
	*reply = (struct message){ 0 };
	if (err)
		a->error = *err;
}

/* Call a verb on the current terminal. *out starts zeroed, and its error says if that failed. */
static void call_and_wait(struct session *s, enum verb_id verb, struct pack *args, int timeout_ms,
                          struct awaited_reply *out)
{
	struct host *h = s->current.host;
	int64_t deadline_ms =
	        clock_now_ms() + MAX(timeout_ms, endpoint_min_timeout_ms(h->endpoint));

	pack_str(args, "id", s->current.id);
	padi_link_call(&h->padi, verb, args, on_reply, out);
	while (!out->has_come && !s->window.ended_by && clock_left_ms(deadline_ms)) {
		session_wait(s, deadline_ms);
		fleet_step(&s->fleet, NULL);
	}
	padi_link_cancel(&h->padi, out);
	if (!out->has_come)
		error_set(&out->error, ERR_UNANSWERED, "padi does not answer");
}

/* The caller frees. */
static char *describe_exit(struct exit_info exit_info)
{
	if (exit_info.kind == EXIT_BY_CODE)
		return xasprintf("exited with status %d", exit_info.value);
	if (exit_info.kind == EXIT_BY_SIGNAL)
		return xasprintf("ended by signal %d", exit_info.value);
	return xstrdup("ended");
}

/* Returns false if the window went away first. */
static bool await_key(struct window *w)
{
	struct tokenizer tokenizer = { 0 };

	for (w->typed.len = 0; !w->ended_by; w->typed.len = 0) {
		window_wait_alone(w, INT64_MAX);
		for (struct bytes rest = buf_bytes(&w->typed); rest.len;) {
			struct key_token token = tokenizer_next(&tokenizer, rest);

			if (token.kind == TOKEN_KEY || token.kind == TOKEN_PASTE ||
			    token.kind == TOKEN_PARTIAL)
				return true;
			rest = bytes_skip(rest, token.text.len);
		}
	}
	return false;
}

static void detach(struct session *s)
{
	navigate_to(s, (struct destination){ .kind = SHOWS_NOTHING });
}

/* Tell padi that the exit has been seen. If that fails, the last screen is only shown once more. */
static void finish_with_status(struct session *s)
{
	struct exit_info exit_info = s->stream.exit_info;
	struct awaited_reply reply = { 0 };

	if (!s->is_current_read_only)
		call_and_wait(s, VERB_ACKNOWLEDGE, &(struct pack){ 0 }, ACKNOWLEDGE_MS, &reply);
	if (value_is(reply.message.body, "state", "parked")) {
		AUTO(freep)
		char *line = xasprintf("\r\n[%.8s is parked; `%s restore` brings it back]\r\n",
		                       s->current.id, endpoint_kolu(s->current.host->endpoint));

		window_restore(&s->window, line);
	}
	message_free(&reply.message);
	s->status = exit_info.kind == EXIT_BY_CODE     ? exit_info.value
	            : exit_info.kind == EXIT_BY_SIGNAL ? 128 + exit_info.value
	                                               : EXIT_UNKNOWN;
	s->is_over = true;
}

static void finish_exited(struct session *s)
{
	struct window *w = &s->window;
	struct exit_info exit_info = s->stream.exit_info;
	AUTO(freep) char *how = describe_exit(exit_info);
	AUTO(freep) char *message = xasprintf("\r\n[%.8s %s]\r\n", s->current.id, how);
	bool is_run = s->options.is_run, is_signalled = exit_info.kind == EXIT_BY_SIGNAL;

	/* The screen would vanish before anyone had read it. */
	if (is_run && w->modes.alternate) {
		AUTO(freep) char *label = xasprintf(" %s: press a key ", how);

		picture_label(w, label);
		if (!await_key(w)) {
			detach(s);
			return;
		}
	}
	s->dies_of_interrupt =
	        is_run && is_signalled && exit_info.value == SIGINT && s->was_interrupt_key;
	window_restore(w, is_signalled && !is_run ? message : NULL);
	finish_with_status(s);
}

static void add_last_screen(struct session *s, struct buf *out)
{
	struct awaited_reply reply = { 0 };
	AUTO(buf_free) struct buf text = { 0 };
	struct pack args = { 0 };

	pack_bool(&args, "ansi", true);
	pack_bool(&args, "join", true);
	pack_int(&args, "tail", INT32_MAX);
	call_and_wait(s, VERB_SNAPSHOT, &args, RPC_ANSWER_MS, &reply);
	sanitize_add(&text, reply.error.kind ? bytes_of(reply.error.message)
	                                     : value_bytes(reply.message.body, "text"));
	message_free(&reply.message);
	for (size_t i = 0; i < text.len; i++) {
		if (text.ptr[i] == '\n')
			buf_byte(out, '\r');
		buf_byte(out, text.ptr[i]);
	}
	if (text.len)
		buf_puts(out, "\r\n");
}

/* The terminal ended while we were not attached, so its screen comes from padi. */
static void finish_ended(struct session *s)
{
	bool holds = s->options.is_run && !s->stream.options.from_start;
	AUTO(freep) char *how = describe_exit(s->stream.exit_info);
	AUTO(buf_free) struct buf out = { 0 };

	add_last_screen(s, &out);
	if (holds)
		buf_printf(&out, "\33[7m %s: press a key \33[m", how);
	picture_erase(&s->window, false);
	window_restore(&s->window, buf_str(&out));
	if (holds && !await_key(&s->window)) {
		detach(s);
		return;
	}
	window_restore(&s->window, holds ? "\r\33[K" : NULL);
	finish_with_status(s);
}

static void finish_failed(struct session *s)
{
	picture_uncover(&s->window);
	window_restore(&s->window, s->stream.attached_once ? "\r\n\33[J" : NULL);
	s->error = s->stream.error;
	s->status = -1;
	s->is_over = true;
}

/* Its terminal will answer our query when it wakes up, and the user's shell must not get that. */
static void finish_evicted(struct session *s)
{
	struct window *w = &s->window;

	while (w->keyboard.probe.unanswered && w->keyboard.probe.has_answered && !w->ended_by) {
		w->typed.len = 0;
		window_wait_alone(w, INT64_MAX);
	}
	detach(s);
	window_restore(w, "[another window has taken it over]\r\n");
}

/* After `bg` the program runs on unseen, and the window shows its output at `fg`. */
static void continue_in_background(struct session *s)
{
	AUTO(rpc_close)
	struct rpc_client kaval =
	        rpc_new_passive(s->current.host->endpoint, DAEMON_KAVAL, CONTINUE_MS);
	struct error ignored;

	rpc_call_on(&kaval, VERB_PTY_CONTINUE, s->current.id, NULL, &ignored);
}

static void suspend(struct session *s)
{
	struct window *w = &s->window;
	bool can_carry_on = modes_are_plain(&w->modes) && s->stream.offset >= 0;

	picture_uncover(w);
	/* Closing this connection lets the same `kolu run` in another window find the terminal. */
	padi_link_disconnect(&s->current.host->padi);
	window_suspend(w);
	if (w->ended_by || window_is_in_background())
		continue_in_background(s);
	window_resume(w);
	if (w->ended_by) {
		s->status = 128 + w->ended_by;
		s->is_over = true;
		return;
	}
	window_await_probe(w);
	/* The rows above the cursor are the shell's now. */
	w->shows_terminal = false;
	w->own_rows = w->keyboard.probe.cursor_row;
	stream_resume(&s->stream, can_carry_on ? (int)w->own_rows : -1);
}

/* The window lives on. It goes to no other terminal by itself, as the user may still be typing. */
static void leave_for_fleet(struct session *s)
{
	AUTO(freep) char *name = fleet_describe(&s->fleet, &s->current);
	AUTO(freep) char *how = describe_exit(s->stream.exit_info);
	AUTO(freep)
	char *text = s->stream.state == STREAM_FAILED
	                     ? xasprintf("%s: %s", name, s->stream.error.message)
	                     : xasprintf("%s %s", name, how);
	bool is_failure = s->stream.state == STREAM_FAILED;
	size_t unconfirmed = stream_lost_input(&s->stream);
	struct place gone = s->current;

	navigate_to_fleet(s, place_find(&s->previous) ? &s->previous : &gone, false);
	AUTO(freep)
	char *both = xasprintf("%s%s%s", text, unconfirmed ? "; " : "",
	                       unconfirmed ? s->view.message : "");

	fleet_view_say(&s->view, is_failure, both);
	fleet_view_ignore_keys(&s->view, true);
	/* Leaving the view returns to the terminal before. */
	s->current = s->previous;
	s->previous = (struct place){ 0 };
	s->is_current_read_only = s->options.read_only;
	s->is_current_starting = false;
}

void ending_handle(struct session *s)
{
	enum stream_state state = s->stream.state;
	bool is_last = s->options.is_run ? session_is_at_own_run(s) : !s->has_switched;

	if (state == STREAM_DETACHED)
		detach(s);
	else if (state == STREAM_EVICTED)
		finish_evicted(s);
	else if (state == STREAM_SUSPENDED)
		suspend(s);
	else if (!is_last)
		leave_for_fleet(s);
	else if (state == STREAM_EXITED)
		finish_exited(s);
	else if (state == STREAM_ENDED)
		finish_ended(s);
	else
		finish_failed(s);
}
