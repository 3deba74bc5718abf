#include "kaval/viewer.h"

#include "kaval/feed.h"
#include "kaval/input.h"
#include "proto/base/clock.h"
#include "proto/keys/line.h"
#include "proto/verbs/tty.h"

enum { CHUNK_BYTES = 32 * KIB, CLIPPED_FRAME_MS = 33, CONTROL_Z = 0x1a };
/* A mirror is flooded once output comes this fast over a period, or as much waits for it; and until
 * it has slowed to an eighth. A single burst is no flood. */
enum { FLOOD_BYTES_A_MS = 1000, FLOOD_PERIOD_MS = 400, FLOOD_FRAME_MS = 100 };

struct viewer {
	TAILQ_ENTRY(viewer) entry;
	struct terminal *terminal;
	struct client *client;
	unsigned cols, rows;
	uint64_t lines; /* of history that its terminal has been shown */

	enum { SHOWS_NOTHING, SHOWS_STREAM, SHOWS_CLIPPED } shows;
	uint64_t offset; /* the output that it has been sent, or whose result it has */
	struct {
		unsigned cols, rows; /* the terminal's, as last drawn */
		int64_t drawn_ms;
		struct buf modes;
		struct watch timer;
	} clipped;
	bool is_mirror;
	struct {
		bool is_on;
		uint64_t offset; /* how far it had been served when the period began */
		int64_t began_ms;
	} flood;

	int64_t token;
	uint64_t typed, acknowledged;
	struct tokenizer tokenizer;
	struct facts facts;
};

static void viewer_free(struct viewer *v)
{
	struct terminal *t = v->terminal;

	if (t->typist == v)
		t->typist = NULL;
	TAILQ_REMOVE(&t->viewers, v, entry);
	t->store->viewers--;
	feed_stir(t);
	v->client->data = NULL;
	watch_free(&v->clipped.timer);
	buf_free(&v->clipped.modes);
	free(v);
}

static void send_output(struct viewer *v, struct bytes data, bool repaint)
{
	AUTO(pack_free) struct pack out = { 0 };

	/* Holding back the acknowledgement is what slows a paste that the program is not reading.
	 */
	if (input_queued(v->terminal->store) < VERB_INPUT_MAX)
		v->acknowledged = v->typed;
	pack_bin(&out, "data", data);
	if (v->shows == SHOWS_STREAM)
		pack_int(&out, "offset", (int64_t)v->offset);
	pack_int(&out, "lines", (int64_t)v->lines);
	pack_int(&out, "typed", (int64_t)v->acknowledged);
	if (repaint)
		pack_bool(&out, "repaint", true);
	peer_notify(v->client->peer, "output", &out, -1);
}

static void repaint(struct viewer *v)
{
	struct display *d = &v->terminal->display;
	const struct scrollback *h = &d->history;
	AUTO(buf_free) struct buf history = { 0 }, out = { 0 };
	uint64_t kept = v->is_mirror ? 0 : MIN(v->lines, h->lines_ever);

	store_read_history(d->store, h->blocks, h->count, h->lines_ever - kept, &history);
	vt_paint(display_vt(d), buf_bytes(&history), &out);
	v->shows = SHOWS_STREAM;
	v->offset = vt_boundary(d->vt);
	v->lines = h->lines_ever;
	send_output(v, buf_bytes(&out), true);
}

static void stream(struct viewer *v, bool all)
{
	struct display *d = &v->terminal->display;
	uint64_t boundary = vt_boundary(display_vt(d)), oldest = display_oldest(d);
	AUTO(buf_free) struct buf out = { 0 };

	/* Inside a sequence too long for the ring there is nothing to show until it ends. */
	if (v->shows != SHOWS_STREAM || v->offset > boundary ||
	    (v->offset < oldest && (boundary >= oldest || all)))
		repaint(v);
	while (v->offset >= oldest && v->offset < boundary &&
	       (all || !peer_busy(v->client->peer))) {
		uint64_t end = MIN(boundary, v->offset + CHUNK_BYTES);

		out.len = 0;
		display_output(d, v->offset, end, &out);
		v->offset = end;
		if (end == boundary)
			v->lines = d->history.lines_ever;
		send_output(v, buf_bytes(&out), false);
	}
}

static void draw_clipped(struct viewer *v, bool at_once)
{
	struct display *d = &v->terminal->display;
	bool first = v->shows != SHOWS_CLIPPED;
	int64_t since_ms = clock_now_ms() - v->clipped.drawn_ms;
	int64_t frame_ms = v->flood.is_on ? FLOOD_FRAME_MS : CLIPPED_FRAME_MS;

	if (!first && v->offset == d->parsed && v->clipped.cols == d->cols &&
	    v->clipped.rows == d->rows)
		return;
	struct vt *vt = display_vt(d);
	if (!first && !at_once && (since_ms < frame_ms || vt_in_frame(vt))) {
		timer_ensure(&v->clipped.timer, CLIPPED_FRAME_MS);
		return;
	}
	AUTO(buf_free) struct buf out = { 0 };
	vt_paint_modes(vt, &out);
	/* Setting a mode again is not free: some terminals answer the focus mode each time. */
	if (!first && bytes_equal(buf_bytes(&out), buf_bytes(&v->clipped.modes))) {
		out.len = 0;
	} else {
		v->clipped.modes.len = 0;
		buf_add(&v->clipped.modes, out.ptr, out.len);
	}
	vt_paint_clipped(vt, v->cols, v->rows, &out);
	v->shows = SHOWS_CLIPPED;
	v->offset = d->parsed;
	v->clipped.cols = d->cols;
	v->clipped.rows = d->rows;
	v->clipped.drawn_ms = clock_now_ms();
	send_output(v, buf_bytes(&out), first);
}

static bool is_flooded(struct viewer *v)
{
	uint64_t parsed = v->terminal->display.parsed;
	int64_t period_ms = clock_now_ms() - v->flood.began_ms;

	if (v->is_mirror && period_ms >= FLOOD_PERIOD_MS) {
		uint64_t rate = (parsed - MIN(v->flood.offset, parsed)) / (uint64_t)period_ms;

		v->flood.is_on = rate >= FLOOD_BYTES_A_MS / (v->flood.is_on ? 8 : 1);
		v->flood.offset = v->flood.is_on || v->shows != SHOWS_STREAM ? parsed : v->offset;
		v->flood.began_ms += period_ms;
	}
	if (v->flood.is_on)
		timer_ensure(&v->clipped.timer, CLIPPED_FRAME_MS);
	return v->flood.is_on;
}

static void update(struct viewer *v)
{
	struct terminal *t = v->terminal;
	bool ended = terminal_has_ended(t);

	if (!ended && peer_busy(v->client->peer))
		return;
	if (v->cols == t->display.cols && v->rows == t->display.rows && (ended || !is_flooded(v)))
		stream(v, ended);
	else
		draw_clipped(v, ended);
	terminal_touch(t);
	if (ended) {
		AUTO(pack_free) struct pack out = { 0 };

		pack_ending(&out, "exit", t->store->ending);
		peer_notify(v->client->peer, "exited", &out, -1);
		viewer_free(v);
	} else if (v->typed - v->acknowledged >= VERB_VIEW_WINDOW / 2 &&
	           input_queued(t->store) < VERB_INPUT_MAX) {
		send_output(v, bytes_of(""), false);
	}
}

static void on_frame_due(void *context)
{
	update(context);
}

void viewers_update(struct terminal *t)
{
	struct viewer *v, *next;

	TAILQ_FOREACH_SAFE(v, &t->viewers, entry, next)
		update(v);
}

void viewers_warn_unguarded(const struct terminal *t)
{
	const struct viewer *v;

	TAILQ_FOREACH(v, &t->viewers, entry)
		if (!peer_busy(v->client->peer))
			peer_notify(v->client->peer, "unguarded", NULL, -1);
}

unsigned viewers_detach(struct terminal *t)
{
	unsigned count = t->store->viewers;
	struct viewer *v, *next;

	TAILQ_FOREACH_SAFE(v, &t->viewers, entry, next) {
		peer_notify(v->client->peer, "detached", NULL, -1);
		viewer_free(v);
	}
	return count;
}

void viewer_drained(struct client *client)
{
	if (client->data)
		update(client->data);
}

void viewer_left(struct client *client)
{
	if (client->data)
		viewer_free(client->data);
}

static void read_size(struct viewer *v, value *args)
{
	int64_t cols = value_int(args, "cols", 0), rows = value_int(args, "rows", 0);

	v->cols = (unsigned)MIN(MAX(cols, SCREEN_COLS_MIN), SCREEN_COLS_MAX);
	v->rows = (unsigned)MIN(MAX(rows, SCREEN_ROWS_MIN), SCREEN_ROWS_MAX);
}

/* The typist's real terminal sets the size and answers for colours. */
static void make_typist(struct viewer *v)
{
	struct terminal *t = v->terminal;

	if (!(v->client->rights & RIGHT_INPUT) || terminal_has_ended(t))
		return;
	if (t->typist != v)
		display_learn(&t->display, &v->facts);
	t->typist = v;
	terminal_resize(t, v->cols, v->rows);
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

/* Its old connection may only have been cut off. Keys that were stuck in it are sent again on the
 * new one, so they must never arrive. */
static void drop_predecessor(struct terminal *t, int64_t token)
{
	struct viewer *v, *next;

	TAILQ_FOREACH_SAFE(v, &t->viewers, entry, next) {
		if (!token || v->token != token)
			continue;
		peer_close(v->client->peer, NULL);
		viewer_free(v);
	}
}

void viewer_attach(struct terminal *t, struct call *call)
{
	AUTO(pack_free) struct pack out = { 0 };
	bool take_size = value_bool(call->args, "takeSize");

	if (call->client->data) {
		call_fail(call, "attached", "this connection is already a viewer");
		return;
	}
	drop_predecessor(t, value_int(call->args, "token", 0));
	if (value_bool(call->args, "exclusive") && !TAILQ_EMPTY(&t->viewers)) {
		call_fail(call, "attached", "terminal %.8s already has a viewer", t->id);
		return;
	}
	struct viewer *v = xcalloc(1, sizeof *v);
	v->terminal = t;
	v->client = call->client;
	v->token = value_int(call->args, "token", 0);
	v->shows = value_get(call->args, "offset") ? SHOWS_STREAM : SHOWS_NOTHING;
	v->offset = (uint64_t)value_int(call->args, "offset", 0);
	v->flood.offset = t->display.parsed;
	v->flood.began_ms = clock_now_ms();
	v->is_mirror = value_bool(call->args, "mirror");
	v->lines = (uint64_t)value_int(call->args, "lines", 0);
	read_size(v, call->args);
	timer_init(&v->clipped.timer, on_frame_due, v);
	v->client->data = v;
	TAILQ_INSERT_TAIL(&t->viewers, v, entry);
	t->store->viewers++;
	feed_stir(t);
	resume_input(v, call->args, &out);
	call_reply(call, &out);

	if (take_size)
		make_typist(v);
	update(v);
}

static struct viewer *viewer_of(struct call *call)
{
	struct viewer *v = call->client->data;

	if (!v)
		call_fail(call, "not-attached", "this connection is not a viewer");
	return v;
}

/* Returns whether a person is behind the input. */
static bool take_note(struct viewer *v, struct bytes data, struct store_line *line)
{
	struct keystroke stroke = { 0, v->terminal->store->ring.head, clock_now_ms() };
	bool human = false;

	while (data.len) {
		struct token token = token_next(&v->tokenizer, data);

		human |= token_is_human(token);
		line_follow(line, token, stroke);
		if (token.character == CONTROL_Z)
			terminal_continue_soon(v->terminal);
		data = bytes_skip(data, token.text.len);
	}
	return human;
}

void viewer_input(struct call *call)
{
	struct viewer *v = viewer_of(call);
	if (!v)
		return;
	struct terminal *t = v->terminal;
	struct bytes data = value_bytes(call->args, "data");
	struct store_receipt receipt = { v->token, v->typed + data.len, t->store->ring.head, 0 };
	struct store_line line = input_line(t->store);
	bool human = take_note(v, data, &line);

	if (human) {
		make_typist(v);
		terminal_note_keystroke(t);
	}
	if (!input_type(t->store, data, human ? INPUT_HUMAN : INPUT_TERMINAL, receipt, &line)) {
		peer_close(v->client->peer, "it types past its window");
		call_fail(call, "input-full", "the program is not reading its input");
		return;
	}
	v->typed = receipt.bytes;
	terminal_flush_input(t);
	if (human)
		terminal_tell_of_input(t);
	call_reply(call, NULL);
	update(v);
}

void viewer_resize(struct call *call)
{
	struct viewer *v = viewer_of(call);
	if (!v)
		return;
	bool take_size = value_bool(call->args, "takeSize");
	unsigned cols = v->cols, rows = v->rows;

	read_size(v, call->args);
	call_reply(call, NULL);
	if (v->shows == SHOWS_CLIPPED || (v->is_mirror && (v->cols != cols || v->rows != rows)))
		v->shows = SHOWS_NOTHING;
	if (take_size || !v->terminal->typist || v->terminal->typist == v)
		make_typist(v);
	update(v);
}

void viewer_facts(struct call *call)
{
	struct viewer *v = viewer_of(call);
	if (!v)
		return;
	v->facts = value_facts(call->args, "facts");
	if (!v->terminal->typist || v->terminal->typist == v)
		display_learn(&v->terminal->display, &v->facts);
	terminal_touch(v->terminal);
	call_reply(call, NULL);
}
