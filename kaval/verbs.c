#include "kaval/verbs.h"

#include "kaval/call_list.h"
#include "kaval/input.h"
#include "kaval/keeper_link.h"
#include "kaval/script_input.h"
#include "kaval/spawn.h"
#include "kaval/subscription.h"
#include "kaval/viewer.h"
#include "proto/keys/typed_line.h"
#include "proto/lib/clock.h"
#include "proto/verbs/viewer_tty_codec.h"

enum { CONTROL_Z = 0x1a };

/* These two fail the call and return NULL if there is no such terminal. */
static struct terminal *terminal_of(struct call *call)
{
	AUTO(freep) char *id = value_strdup(call->args, "id");
	struct terminal *t = terminal_find(id);

	if (t && t->announce_seq)
		return t;
	call_fail(call, ERR_UNKNOWN_TERMINAL, "kaval holds no terminal %.8s", id);
	return NULL;
}

static struct terminal *live_terminal_of(struct call *call)
{
	struct terminal *t = terminal_of(call);

	if (!t || !terminal_has_ended(t))
		return t;
	call_fail(call, ERR_NOT_ACTIVE, "terminal %.8s has exited", t->id);
	return NULL;
}

static void verb_write(struct call *call)
{
	struct terminal *t = terminal_of(call);

	if (t)
		script_input_write(t, call);
}

static void verb_unread(struct call *call)
{
	struct terminal *t = live_terminal_of(call);
	if (!t)
		return;
	AUTO(pack_free) struct pack out = { 0 };
	pack_int(&out, "bytes", (int64_t)script_input_unread(t));
	pack_bool(&out, "hidden", script_input_is_hidden(t));
	call_reply(call, &out);
}

static void verb_resize(struct call *call)
{
	struct terminal *t = live_terminal_of(call);
	if (!t)
		return;
	output_resize(t, (unsigned)value_int(call->args, "cols", 0),
	              (unsigned)value_int(call->args, "rows", 0), call);
}

static void verb_sync(struct call *call)
{
	struct terminal *t;

	if (!value_get(call->args, "id"))
		output_sync_all(call);
	else if ((t = terminal_of(call)))
		output_sync(t, call);
}

static void verb_await(struct call *call)
{
	struct terminal *t = terminal_of(call);
	if (!t)
		return;
	if (terminal_has_ended(t) ||
	    t->store->ring.head > (uint64_t)value_int(call->args, "offset", 0))
		call_reply(call, NULL);
	else
		output_await(t, call);
}

static void verb_keep(struct call *call)
{
	struct terminal *t = terminal_of(call);
	if (!t)
		return;
	unsigned keeps = (value_get(call->args, "offset") ? KEEP_OUTPUT : 0) |
	                 (value_get(call->args, "line") ? KEEP_LINES : 0) |
	                 (value_bool(call->args, "pace") ? KEEP_PACING : 0);

	output_keep(t, keeps, (uint64_t)value_int(call->args, "offset", 0),
	            (uint64_t)value_int(call->args, "line", 0));
	call_reply(call, NULL);
}

static void verb_await_input(struct call *call)
{
	struct terminal *t = live_terminal_of(call);
	if (!t)
		return;
	if (store_typed_inputs(t->store) != (uint64_t)value_int(call->args, "inputs", 0))
		call_reply(call, NULL);
	else
		call_list_add(&t->input_waiters, call);
}

static void verb_detach(struct call *call)
{
	struct terminal *t = terminal_of(call);
	if (!t)
		return;
	AUTO(pack_free) struct pack out = { 0 };
	pack_int(&out, "viewers", viewers_detach(t));
	call_reply(call, &out);
}

static void verb_release(struct call *call)
{
	struct terminal *t = terminal_of(call);
	if (!t)
		return;
	if (!terminal_has_ended(t)) {
		call_fail(call, ERR_STILL_RUNNING, "terminal %.8s has not ended", t->id);
		return;
	}
	keeper_link_release(t);
	call_reply(call, NULL);
}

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

static void verb_attach(struct call *call)
{
	struct terminal *t = terminal_of(call);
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
	struct viewer *v = viewer_new(t, call->client);
	v->token = value_int(call->args, "token", 0);
	v->shows = value_get(call->args, "offset") ? SHOWS_STREAM : SHOWS_NOTHING;
	v->offset = (uint64_t)value_int(call->args, "offset", 0);
	v->is_mirror = value_bool(call->args, "mirror");
	v->lines = (uint64_t)value_int(call->args, "lines", 0);
	read_size(v, call->args);
	resume_input(v, call->args, &out);
	call_reply(call, &out);

	if (take_size)
		make_active(v);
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
			terminal_continue_soon(v->terminal);
		data = bytes_skip(data, token.text.len);
	}
	return human;
}

static void viewer_input(struct call *call)
{
	struct viewer *v = viewer_of(call);
	if (!v)
		return;
	struct terminal *t = v->terminal;
	struct bytes data = value_bytes(call->args, "data");
	struct store_receipt receipt = { v->token, v->typed + data.len, t->store->ring.head, 0 };
	struct store_line line = input_line(t->store);
	bool human = track_keys(v, data, &line);

	if (human) {
		make_active(v);
		output_note_keystroke(t);
	}
	if (!input_add(t->store, data, human ? INPUT_HUMAN : INPUT_TERMINAL, receipt, &line)) {
		peer_close(v->client->peer, "it types past its window");
		call_fail(call, ERR_INPUT_FULL, "the program is not reading its input");
		return;
	}
	v->typed = receipt.bytes;
	terminal_flush_input(t);
	if (human)
		call_list_reply(&t->input_waiters);
	call_reply(call, NULL);
	viewer_update(v);
}

static void viewer_resize(struct call *call)
{
	struct viewer *v = viewer_of(call);
	if (!v)
		return;
	bool take_size = value_bool(call->args, "takeSize");
	unsigned cols = v->cols, rows = v->rows;

	read_size(v, call->args);
	call_reply(call, NULL);
	if (v->shows == SHOWS_PICTURES || (v->is_mirror && (v->cols != cols || v->rows != rows)))
		v->shows = SHOWS_NOTHING;
	if (take_size || !v->terminal->active_viewer || v->terminal->active_viewer == v)
		make_active(v);
	viewer_update(v);
}

static void viewer_facts(struct call *call)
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

verb_handler *const kaval_handlers[VERBS] = {
#define ROW(id, handler, ...) [id] = (handler),
#include "proto/verbs/rows/kaval.h"
#undef ROW
};
