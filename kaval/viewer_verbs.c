#include "kaval/viewer_verbs.h"

#include "kaval/call_list.h"
#include "kaval/input.h"
#include "kaval/suspend.h"
#include "kaval/takeover.h"
#include "kaval/viewer_hold.h"
#include "proto/keys/typed_line.h"
#include "proto/lib/clock.h"
#include "proto/verbs/viewer_tty_codec.h"

enum { CONTROL_Z = 0x1a };

static void read_size(struct viewer *v, value *args)
{
	int64_t cols = value_int(args, "cols", 0), rows = value_int(args, "rows", 0);

	v->cols = (unsigned)MIN(MAX(cols, SCREEN_COLS_MIN), SCREEN_COLS_MAX);
	v->rows = (unsigned)MIN(MAX(rows, SCREEN_ROWS_MIN), SCREEN_ROWS_MAX);
}

static void apply_facts(const struct viewer *v)
{
	emulator_set_facts(&v->terminal->emulator, &v->facts);
	output_publish(v->terminal);
}

/* The active viewer's real terminal sets the size, and the replies to colour queries. */
static void make_active(struct viewer *v)
{
	struct terminal *t = v->terminal;

	if (!(v->client->rights & RIGHT_INPUT) || terminal_has_ended(t))
		return;
	if (t->active_viewer != v)
		apply_facts(v);
	t->active_viewer = v;
	t->active_token = v->token;
	output_resize(t, v->cols, v->rows, NULL);
}

static void resume_input(struct viewer *v, value *args, struct pack *out)
{
	const struct store *store = v->terminal->store;
	const struct store_receipt *receipt = receipt_find(store, v->token);
	int64_t age_ms = value_int(args, "retryAfterMs", -1);

	v->typed = v->acknowledged =
	        receipt ? receipt->bytes : (uint64_t)value_int(args, "typed", 0);
	pack_int(out, "typed", (int64_t)v->typed);
	if (!receipt && age_ms >= 0 && receipt_may_be_lost(store, age_ms))
		pack_bool(out, "unconfirmed", true);
}

/* Close a reconnecting viewer's old connection, which may only be stalled. Keys that are stuck in
 * it are sent again on the new one, so they must never arrive. */
static void close_old_connection(struct terminal *t, int64_t token)
{
	struct viewer *v, *next;

	TAILQ_FOREACH_SAFE(v, &t->viewers, entry, next) {
		if (!token || v->token != token)
			continue;
		peer_close(v->client->peer, NULL);
		viewer_free(v);
	}
}

/* In a loop, each viewer runs in a terminal and shows one in which a viewer runs. A viewer is known
 * by the mode that it sets or, if a multiplexer stands in between, by what it has said. */
static bool could_loop(struct terminal *shown, value *args)
{
	const struct terminal *t;
	const struct viewer *v;

	if (!value_bool(args, "nested"))
		return false;
	TAILQ_FOREACH(t, &terminals, entry)
		TAILQ_FOREACH(v, &t->viewers, entry)
			if (streq(v->within, shown->id))
				return true;
	return value_is(args, "within", shown->id) || vt_has_viewer(emulator_vt(&shown->emulator));
}

static void read_options(struct viewer *v, value *args)
{
	AUTO(freep) char *within = value_strdup(args, "within");

	id_copy(v->within, within ? within : "");
	v->token = value_int(args, "token", 0);
	v->shows = value_get(args, "offset") ? SHOWS_STREAM : SHOWS_NOTHING;
	v->offset = (uint64_t)value_int(args, "offset", 0);
	v->lines = (uint64_t)value_int(args, "lines", 0);
	v->max_lines = (uint64_t)value_int(args, "maxLines", INT64_MAX);
	v->is_mirror = value_bool(args, "mirror");
	v->keeps_scrollback = value_bool(args, "keepsScrollback");
	v->suspends = value_bool(args, "suspends");
	v->answers_pings = value_bool(args, "answersPings");
	v->switches = value_bool(args, "switches") && v->client->rights & RIGHT_INPUT;
	v->changes_host = value_bool(args, "changesHost");
}

/* The viewer's shell has written below the suspended program. Other viewers did not see that. */
static void follow_cursor(struct terminal *t, unsigned row)
{
	struct viewer *other;

	emulator_lower_cursor(&t->emulator, row);
	output_publish(t);
	TAILQ_FOREACH(other, &t->viewers, entry)
		other->shows = SHOWS_NOTHING;
}

void verb_view_attach(struct call *call)
{
	if (viewer_hold_defer_attach(call))
		return;
	struct terminal *t = call_terminal(call);
	if (!t)
		return;
	AUTO(pack_free) struct pack out = { 0 };
	bool take_size = value_bool(call->args, "takeSize");

	if (call->client->data) {
		call_fail(call, ERR_ATTACHED, "this connection is already a viewer");
		return;
	}
	close_old_connection(t, value_int(call->args, "token", 0));
	if (value_bool(call->args, "exclusive") && !TAILQ_EMPTY(&t->viewers)) {
		call_fail(call, ERR_ATTACHED, "terminal %.8s already has a viewer", t->id);
		return;
	}
	if (could_loop(t, call->args)) {
		call_fail(call, ERR_LOOP, "a viewer runs in terminal %.8s", t->id);
		return;
	}
	bool continues = take_size && call->client->rights & RIGHT_INPUT &&
	                 !value_bool(call->args, "mirror") && !terminal_has_ended(t);
	if (continues && value_get(call->args, "cursorRow"))
		follow_cursor(t, (unsigned)value_int(call->args, "cursorRow", 0));
	struct viewer *v = viewer_new(t, call->client);

	read_options(v, call->args);
	if (viewer_hold_is_respawning(t)) /* its offset may be one of the old terminal */
		v->shows = SHOWS_NOTHING;
	read_size(v, call->args);
	resume_input(v, call->args, &out);
	call_reply(call, &out);

	if (!t->active_viewer && v->token && v->token == t->active_token)
		t->active_viewer = v;
	if (take_size)
		make_active(v);
	if (continues)
		suspend_end(t);
	viewer_update(v);
}

static struct viewer *viewer_of(struct call *call)
{
	struct viewer *v = call->client->data;

	if (!v)
		call_fail(call, ERR_NOT_ATTACHED, "this connection is not a viewer");
	return v;
}

/* Update *line for the keys in data. Returns whether any of them came from a person. */
static bool track_keys(struct viewer *v, struct bytes data, struct store_line *line)
{
	struct keystroke stroke = { 0, v->terminal->store->ring.head, clock_now_ms() };
	bool human = false;

	while (data.len) {
		struct key_token token = tokenizer_next(&v->tokenizer, data);

		human |= key_token_is_human(token);
		typed_line_update(line, token, stroke);
		if (token.character == CONTROL_Z)
			suspend_note_key(v->terminal);
		data = bytes_skip(data, token.text.len);
	}
	return human;
}

/* Returns false, having closed the viewer's connection, if there is no room. */
static bool type_keys(struct viewer *v, struct bytes data)
{
	struct terminal *t = v->terminal;
	struct store_receipt receipt = { v->token, v->typed + data.len, t->store->ring.head, 0 };
	struct store_line line = input_line(t->store);
	bool human = track_keys(v, data, &line);

	if (human && t->suspend.is_suspended)
		suspend_end(t);
	if (human) {
		make_active(v);
		output_note_keystroke(t);
	}
	if (!input_add(t->store, data, human ? INPUT_HUMAN : INPUT_TERMINAL, receipt, &line)) {
		peer_close(v->client->peer, "it types past its window");
		return false;
	}
	v->typed = receipt.bytes;
	terminal_flush_input(t);
	if (human)
		call_list_reply(&t->input_waiters);
	return true;
}

static bool hold_keys(struct viewer *v, struct bytes data)
{
	if (v->held.len > VERB_VIEW_WINDOW) {
		peer_close(v->client->peer, "it types past its window");
		return false;
	}
	buf_add(&v->held, data.ptr, data.len);
	return true;
}

/* They count as taken, so that the viewer does not send them again. */
static void drop_keys(struct viewer *v, struct bytes data, struct buf *dropped)
{
	struct store *store = v->terminal->store;

	v->typed += data.len;
	input_add(store, bytes_of(""), INPUT_TERMINAL,
	          (struct store_receipt){ v->token, v->typed, store->ring.head, 0 }, &store->line);
	while (data.len) {
		struct key_token token = tokenizer_next(&v->tokenizer, data);

		if (key_token_is_human(token))
			buf_add(dropped, token.text.ptr, token.text.len);
		data = bytes_skip(data, token.text.len);
	}
}

void viewer_end_hold(struct viewer *v, struct buf *dropped)
{
	AUTO(buf_free) struct buf held = v->held;

	v->held = (struct buf){ 0 };
	if (held.len && dropped)
		drop_keys(v, buf_bytes(&held), dropped);
	else if (held.len && !type_keys(v, buf_bytes(&held)))
		return;
	viewer_update(v);
}

void verb_view_input(struct call *call)
{
	struct viewer *v = viewer_of(call);
	if (!v)
		return;
	struct bytes data = value_bytes(call->args, "data");

	if (!(viewer_hold_is_on(v->terminal) ? hold_keys : type_keys)(v, data)) {
		call_fail(call, ERR_INPUT_FULL, "the program is not reading its input");
		return;
	}
	call_reply(call, NULL);
	viewer_update(v);
}

void verb_view_resize(struct call *call)
{
	struct viewer *v = viewer_of(call);
	if (!v)
		return;
	bool take_size = value_bool(call->args, "takeSize");
	unsigned cols = v->cols, rows = v->rows;

	read_size(v, call->args);
	call_reply(call, NULL);
	v->has_resized = !v->is_mirror;
	if (v->shows == SHOWS_PICTURES || (v->is_mirror && (v->cols != cols || v->rows != rows)))
		v->shows = SHOWS_NOTHING;
	if (take_size || !v->terminal->active_viewer || v->terminal->active_viewer == v)
		make_active(v);
	viewer_update(v);
}

void verb_view_facts(struct call *call)
{
	struct viewer *v = viewer_of(call);
	if (!v)
		return;
	v->facts = value_facts(call->args, "facts");
	if (!v->terminal->active_viewer || v->terminal->active_viewer == v)
		apply_facts(v);
	terminal_schedule_compaction(v->terminal);
	call_reply(call, NULL);
}

void verb_view_detach(struct call *call)
{
	if (call->client->data)
		viewer_free(call->client->data);
	call_reply(call, NULL);
}

void verb_view_pong(struct call *call)
{
	struct viewer *v = viewer_of(call);
	if (!v)
		return;
	v->is_pinged = false;
	takeover_cancel(v->terminal);
	call_reply(call, NULL);
}

void verb_view_evict(struct call *call)
{
	struct terminal *t = call_live_terminal(call);

	if (t)
		takeover_begin(t, call);
}

/* The typist's window or, if nobody has typed since kaval started, the only one. */
static struct viewer *window_to_switch(const struct terminal *t)
{
	struct viewer *v, *found = NULL;

	if (t->active_viewer)
		return t->active_viewer->switches ? t->active_viewer : NULL;
	TAILQ_FOREACH(v, &t->viewers, entry) {
		if (v->switches && found)
			return NULL;
		found = v->switches ? v : found;
	}
	return found;
}

void verb_view_switch(struct call *call)
{
	struct terminal *t = call_live_terminal(call);
	if (!t)
		return;
	AUTO(pack_free) struct pack out = { 0 }, target = { 0 };
	struct viewer *v = window_to_switch(t);
	bool switches = v && value_int(call->args, "session", 0) == t->process.pid &&
	                (v->changes_host || !value_get(call->args, "host"));

	for (const char *const *key = WORDS("to", "host", "readOnly"); *key; key++)
		pack_value(&target, *key, value_get(call->args, *key));
	if (switches)
		peer_notify(v->client->peer, "switch", &target, -1);
	pack_bool(&out, "switched", switches);
	call_reply(call, &out);
}
