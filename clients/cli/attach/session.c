#include "clients/cli/attach/state.h"
#include "clients/remote/ssh_command.h"
#include "proto/lib/clock.h"
#include "proto/lib/utf8.h"
#include "proto/screen/screen.h"
#include "proto/verbs/viewer_tty_codec.h"

enum {
	UNCONFIRMED_MAX = 8 * MIB, /* beyond this, a paste waits in the user's terminal */
	LAST_CALLS_MS = 300,
};
#define LAST_ACTIONS_MS clock_env_ms("KOLU_TEST_LAST_ACTIONS_MS", 10000)

struct session *session_open(struct invocation *in, const struct session_options *options,
                             struct error *err)
{
	struct session *s = xcalloc(1, sizeof *s);
	struct chord key = options->control_key.code || !options->is_run ? options->control_key
	                                                                 : options->attach_key;
	struct buf name = { 0 };

	*s = (struct session){ .in = in, .options = *options };
	if (window_open(&s->window, options->control_key.code, err) < 0) {
		free(s);
		return NULL;
	}
	if (key.code) {
		chord_format(key, &name);
		s->key_name = buf_str(&name);
	}
	sent_history_load(&s->sent);
	return s;
}

void session_close(struct session *s)
{
	bool dies_of_interrupt = s->dies_of_interrupt;

	window_close(&s->window);
	sent_history_save(&s->sent);
	sent_history_free(&s->sent);
	control_key_free(&s->keys);
	free(s->key_name);
	free(s);
	/* A shell breaks out of a loop only if its child really dies of SIGINT. */
	if (dies_of_interrupt && signal(SIGINT, SIG_DFL) != SIG_ERR)
		raise(SIGINT);
}

void session_describe(struct session *s, struct pack *args)
{
	struct window *w = &s->window;
	const struct probe *probe = &w->keyboard.probe;

	window_await_probe(w);
	pack_int(args, "cols", MIN(MAX(w->cols, SCREEN_COLS_MIN), SCREEN_COLS_MAX));
	pack_int(args, "rows", MIN(w->rows, SCREEN_ROWS_MAX));
	pack_int(args, "startRow", MIN(probe->cursor_row, SCREEN_ROWS_MAX));
	pack_facts(args, "facts", &probe->facts);
	pack_termios(args, "tty", &w->saved_termios);
}

/* `kolu attach` has been run in the terminal that is shown. */
static void follow_switch_request(struct session *s)
{
	AUTO(message_free) struct message request = s->stream.switch_request;
	AUTO(freep)
	char *id = value_strdup(request.body, "to"), *host = value_strdup(request.body, "host");
	struct destination to = { id ? SHOWS_TERMINAL : SHOWS_FLEET, s->current,
		                  .prefers_needing = true,
		                  .read_only = value_bool(request.body, "readOnly") };
	struct error ignored;

	s->stream.switch_request = (struct message){ 0 };
	if ((id && !id_valid(bytes_of(id))) ||
	    (host && (!s->stream.options.changes_host || ssh_check_host(host, &ignored) < 0)))
		return;
	if (host)
		to.place = place_of(fleet_ssh_host(&s->fleet, host), "");
	if (id)
		id_copy(to.place.id, id);
	navigate_to(s, to);
}

/* Returns whether the window has moved on, so that another step is due at once. */
static bool step_terminal(struct session *s)
{
	stream_step(&s->stream);
	if (s->stream.switch_request.zone && !s->is_leaving)
		follow_switch_request(s);
	else if (!stream_has_ended(&s->stream))
		return false;
	else if (s->is_leaving)
		navigate_arrive(s);
	else
		ending_handle(s);
	return true;
}

/* While the window is behind, a view is drawn later, and once. */
static void step_view(struct session *s)
{
	struct window *w = &s->window;
	bool is_fleet = s->shows == SHOWS_FLEET;
	bool is_stale = s->frame.cols != w->cols || s->frame.rows != w->rows || w->resize_due_ms ||
	                s->frame.is_light != probe_is_light(&w->keyboard.probe);

	if (is_fleet)
		fleet_view_step(&s->view);
	window_flush(w);
	if (!is_stale && !(is_fleet ? s->view.needs_drawing : s->pager.needs_drawing))
		return;
	if (window_is_behind(w) && !w->typed.len)
		return;
	if (w->resize_due_ms)
		frame_forget(&s->frame);
	w->resize_due_ms = 0;
	frame_begin(&s->frame, w);
	if (is_fleet)
		fleet_view_draw(&s->view, &s->frame);
	else
		pager_draw(&s->pager, &s->frame);
	frame_end(&s->frame, w);
}

static int64_t next_due_ms(const struct session *s)
{
	int64_t due_ms = notes_due_ms(s);

	if (s->window.typed.len && !s->is_leaving)
		due_ms = MIN(due_ms, s->hold_until_ms);
	if (s->shows == SHOWS_TERMINAL)
		return MIN(due_ms, stream_due_ms(&s->stream));
	return s->shows == SHOWS_FLEET ? MIN(due_ms, fleet_view_due_ms(&s->view)) : due_ms;
}

/* Keys are taken before anything that has arrived with them, so they act on what the user saw. */
static void step(struct session *s)
{
	bool has_moved = false;

	keys_step(s);
	if (s->window.ended_by && !s->is_over && !(s->is_leaving && s->next.kind == SHOWS_NOTHING))
		navigate_to(s, (struct destination){ .kind = SHOWS_NOTHING });
	if (s->is_over)
		return;
	fleet_step(&s->fleet, s->shows == SHOWS_TERMINAL ? s->stream.kaval : NULL);
	const struct overview *current = place_find(&s->current);

	s->is_current_starting &= !current || !current->is_active;
	while (s->shows == SHOWS_TERMINAL && !s->is_over && step_terminal(s))
		has_moved = true;
	if (s->is_over)
		return;
	notes_step(s);
	if (s->shows != SHOWS_TERMINAL)
		step_view(s);
	s->window.is_input_full =
	        s->shows == SHOWS_TERMINAL && stream_unconfirmed(&s->stream) > UNCONFIRMED_MAX;
	session_wait(s, has_moved || keys_are_ready(s) ? 0 : next_due_ms(s));
}

static bool has_calls_left(const struct session *s)
{
	for (size_t i = 0; i < s->fleet.count; i++)
		if (padi_link_is_busy(&s->fleet.hosts[i]->padi))
			return true;
	return false;
}

static void await_calls(struct session *s, int64_t deadline_ms)
{
	while (has_calls_left(s) && !s->window.ended_by && clock_left_ms(deadline_ms) &&
	       !strchr(buf_str(&s->window.typed), CONTROL('c'))) {
		session_wait(s, deadline_ms);
		fleet_step(&s->fleet, NULL);
	}
}

/* padi may drop a call whose client has gone, and nobody else would hear of a failure. */
static void finish_calls(struct session *s)
{
	int64_t began_ms = clock_now_ms();

	fleet_view_say(&s->view, false, NULL);
	await_calls(s, began_ms + LAST_CALLS_MS);
	if (s->view.actions && !s->window.ended_by) {
		window_restore(&s->window, "kolu: waiting for what you asked for in the fleet "
		                           "view; Ctrl+C stops waiting\r\n");
		await_calls(s, began_ms + LAST_ACTIONS_MS);
	}
	if (s->view.actions)
		fleet_view_say(&s->view, true,
		               "what you asked for in the fleet view has not finished");
	if (!s->view.is_failure)
		return;
	AUTO(buf_free) struct buf text = { 0 };

	buf_puts(&text, "kolu: ");
	utf8_printable(&text, bytes_of(s->view.message));
	buf_puts(&text, "\r\n");
	window_restore(&s->window, buf_str(&text));
}

int session_run(struct session *s, const struct session_start *start, struct error *err)
{
	fleet_open(&s->fleet, &s->in->padi);
	fleet_view_init(&s->view, &s->fleet, s->options.read_only, s->key_name);
	s->is_over = false;
	/* The reply says whether this window is itself a kolu terminal, which ssh would hide. */
	if (start->id && getenv("SSH_TTY"))
		window_await_probe(&s->window);
	navigate_begin(s, start);
	if (start->notice)
		notes_tell(s, start->notice);
	while (!s->is_over)
		step(s);
	if (s->shows == SHOWS_TERMINAL) {
		sent_history_set(&s->sent, s->current.id, stream_lines_had(&s->stream));
		stream_free(&s->stream);
	}
	s->shows = SHOWS_NOTHING;
	finish_calls(s);
	notes_dismiss(s);
	strv_free(&s->note);
	alerts_free(&s->alerts);
	frame_forget(&s->frame);
	fleet_view_free(&s->view);
	fleet_close(&s->fleet);
	*err = s->error;
	return s->status;
}
