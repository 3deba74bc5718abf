#include "kaval/viewer.h"

#include "kaval/input.h"
#include "kaval/subscription.h"
#include "kaval/viewer_hold.h"
#include "proto/lib/clock.h"

enum { CHUNK_BYTES = 32 * KIB, PICTURE_FRAME_MS = 33 };
/* A mirror is flooded once output comes this fast over one period, or as much is waiting for it. It
 * stays so until the rate has fallen to an eighth. A single burst is no flood. */
enum { FLOOD_BYTES_PER_MS = 1000, FLOOD_PERIOD_MS = 400, FLOOD_FRAME_MS = 100 };

void viewer_free(struct viewer *v)
{
	struct terminal *t = v->terminal;

	if (t->active_viewer == v)
		t->active_viewer = NULL;
	TAILQ_REMOVE(&t->viewers, v, entry);
	t->store->viewers--;
	subscription_notify(t);
	v->client->data = NULL;
	timer_free(&v->picture.timer);
	buf_free(&v->picture.modes);
	buf_free(&v->held);
	free(v);
}

void viewer_dismiss(struct viewer *v, const char *method, struct pack *params)
{
	peer_notify(v->client->peer, method, params, -1);
	viewer_free(v);
}

enum output_kind { OUTPUT_MORE, OUTPUT_REPAINT, OUTPUT_RESIZED };

static void send_output(struct viewer *v, struct bytes data, enum output_kind kind)
{
	AUTO(pack_free) struct pack out = { 0 };

	/* Delaying the acknowledgement is what slows a paste that the program is not reading. */
	if (input_queued(v->terminal->store) < VERB_INPUT_MAX)
		v->acknowledged = v->typed;
	pack_bin(&out, "data", data);
	if (v->shows == SHOWS_STREAM)
		pack_int(&out, "offset", (int64_t)v->offset);
	pack_int(&out, "lines", (int64_t)v->lines);
	pack_int(&out, "typed", (int64_t)v->acknowledged);
	if (kind == OUTPUT_REPAINT)
		pack_bool(&out, "repaint", true);
	if (kind == OUTPUT_RESIZED)
		pack_int(&out, "cursorRow", vt_cursor_row(v->terminal->emulator.vt));
	peer_notify(v->client->peer, "output", &out, -1);
}

/* The first line of history that the viewer lacks, and wants. */
static uint64_t first_wanted_line(const struct viewer *v)
{
	const struct emulator *e = &v->terminal->emulator;
	uint64_t end = e->history.lines_ever, first = v->is_mirror ? 0 : v->lines;

	if (v->keeps_scrollback && v->lines)
		first = MAX(first, e->reprint.end_line);
	return MIN(MAX(first, end - MIN(end, v->max_lines)), end);
}

static void repaint(struct viewer *v)
{
	struct emulator *e = &v->terminal->emulator;
	const struct scrollback *h = &e->history;
	AUTO(buf_free) struct buf history = { 0 }, out = { 0 };
	uint64_t wanted = h->lines_ever - first_wanted_line(v);

	const struct vt *vt = emulator_begin_step(e);
	/* The history may end with the first rows of a line that goes on in the screen. A viewer
	 * that has all the whole lines has those rows too. */
	if (v->max_lines && (wanted || !v->lines || v->is_mirror))
		store_read_history(e->store, h->blocks, h->count, wanted, &history);
	v->max_lines = UINT64_MAX;
	v->has_resized = false;
	vt_paint(vt, buf_bytes(&history), &out);
	v->shows = SHOWS_STREAM;
	v->offset = vt_boundary(e->vt);
	v->lines = h->lines_ever;
	send_output(v, buf_bytes(&out), OUTPUT_REPAINT);
	emulator_end_step(e);
}

static void stream(struct viewer *v, bool all)
{
	struct emulator *e = &v->terminal->emulator;
	uint64_t boundary = vt_boundary(emulator_vt(e)), oldest = emulator_oldest_offset(e);
	AUTO(buf_free) struct buf out = { 0 };

	/* A repaint takes the place of output that would erase the window's scrollback. */
	if (v->keeps_scrollback && v->offset < e->reprint.erased_offset) {
		v->shows = SHOWS_NOTHING;
		if (!all && reprint_left_ms(&e->reprint)) {
			timer_ensure(&v->picture.timer, reprint_left_ms(&e->reprint));
			return;
		}
	}
	/* Inside a sequence too long for the ring there is nothing to show until it ends. */
	if (v->shows != SHOWS_STREAM || v->offset > boundary ||
	    (v->offset < oldest && (boundary >= oldest || all))) {
		if (!all && !output_may_paint(v->terminal))
			return;
		repaint(v);
	}
	while (v->offset >= oldest && v->offset < boundary &&
	       (all || !peer_busy(v->client->peer))) {
		uint64_t end = MIN(boundary, v->offset + CHUNK_BYTES);

		out.len = 0;
		emulator_copy_output(e, v->offset, end, &out);
		v->offset = end;
		if (end == boundary)
			v->lines = e->history.lines_ever;
		send_output(v, buf_bytes(&out), OUTPUT_MORE);
	}
	/* Its window has moved rows between the screen and the scrollback, as we have. */
	if (v->has_resized && v->offset == boundary) {
		v->lines = e->history.lines_ever;
		send_output(v, bytes_of(""), OUTPUT_RESIZED);
		v->has_resized = false;
	}
}

static void draw_picture(struct viewer *v, bool at_once)
{
	struct emulator *e = &v->terminal->emulator;
	bool first = v->shows != SHOWS_PICTURES;
	int64_t since_ms = clock_now_ms() - v->picture.drawn_ms;
	int64_t frame_ms = v->flood.is_on ? FLOOD_FRAME_MS : PICTURE_FRAME_MS;

	if (!first && v->offset == e->parsed && v->picture.cols == e->cols &&
	    v->picture.rows == e->rows)
		return;
	struct vt *vt = emulator_vt(e);
	if (!first && !at_once && (since_ms < frame_ms || vt_in_frame(vt))) {
		timer_ensure(&v->picture.timer, PICTURE_FRAME_MS);
		return;
	}
	if (!at_once && !output_may_paint(v->terminal))
		return;
	AUTO(buf_free) struct buf out = { 0 };
	emulator_begin_step(e);
	vt_paint_modes(vt, &out);
	/* Setting a mode again is not free: some terminals answer the focus mode each time. */
	if (!first && bytes_equal(buf_bytes(&out), buf_bytes(&v->picture.modes))) {
		out.len = 0;
	} else {
		v->picture.modes.len = 0;
		buf_add(&v->picture.modes, out.ptr, out.len);
	}
	vt_paint_clipped(vt, v->cols, v->rows, &out);
	v->shows = SHOWS_PICTURES;
	v->offset = e->parsed;
	v->picture.cols = e->cols;
	v->picture.rows = e->rows;
	v->picture.drawn_ms = clock_now_ms();
	send_output(v, buf_bytes(&out), first ? OUTPUT_REPAINT : OUTPUT_MORE);
	emulator_end_step(e);
}

static bool is_flooded(struct viewer *v)
{
	uint64_t parsed = v->terminal->emulator.parsed;
	int64_t period_ms = clock_now_ms() - v->flood.began_ms;

	if (v->is_mirror && period_ms >= FLOOD_PERIOD_MS) {
		uint64_t rate = (parsed - MIN(v->flood.offset, parsed)) / (uint64_t)period_ms;

		v->flood.is_on = rate >= FLOOD_BYTES_PER_MS / (v->flood.is_on ? 8 : 1);
		v->flood.offset = v->flood.is_on || v->shows != SHOWS_STREAM ? parsed : v->offset;
		v->flood.began_ms += period_ms;
	}
	if (v->flood.is_on)
		timer_ensure(&v->picture.timer, PICTURE_FRAME_MS);
	return v->flood.is_on;
}

/* Whether the viewer is ahead of the screen: a resize to its size is pending, or the replay has not
 * reached what an earlier worker showed it. */
static bool is_ahead(const struct viewer *v)
{
	const struct emulator *e = &v->terminal->emulator;

	if (e->parsed < e->replay_end &&
	    (v->offset > e->parsed || v->lines > e->history.lines_ever))
		return true;
	return output_will_resize_to(v->terminal, v->cols, v->rows) &&
	       (v->cols != e->cols || v->rows != e->rows);
}

static void show(struct viewer *v, bool all)
{
	const struct emulator *e = &v->terminal->emulator;

	if (v->cols == e->cols && v->rows == e->rows && (all || !is_flooded(v)))
		stream(v, all);
	else
		draw_picture(v, all);
}

void viewer_acknowledge(struct viewer *v)
{
	if (v->acknowledged != v->typed)
		send_output(v, bytes_of(""), OUTPUT_MORE);
}

void viewer_flush(struct viewer *v)
{
	show(v, true);
}

void viewer_update(struct viewer *v)
{
	struct terminal *t = v->terminal;
	bool ended = terminal_has_ended(t);

	if (viewer_hold_is_outgoing(t)) {
		if (ended) {
			peer_close(v->client->peer, NULL);
			viewer_free(v);
		}
		return;
	}
	if (!ended && (peer_busy(v->client->peer) || is_ahead(v)))
		return;
	show(v, ended);
	terminal_schedule_compaction(t);
	if (ended) {
		AUTO(pack_free) struct pack out = { 0 };

		pack_exit(&out, "exit", t->store->exit_info);
		viewer_dismiss(v, "exited", &out);
	} else if (v->typed - v->acknowledged >= VERB_VIEW_WINDOW / 2 &&
	           input_queued(t->store) < VERB_INPUT_MAX) {
		send_output(v, bytes_of(""), OUTPUT_MORE);
	}
}

static void on_frame_due(void *context)
{
	viewer_update(context);
}

struct viewer *viewer_new(struct terminal *t, struct client *client)
{
	struct viewer *v = xcalloc(1, sizeof *v);

	v->terminal = t;
	v->client = client;
	v->max_lines = UINT64_MAX;
	v->flood.offset = t->emulator.parsed;
	v->flood.began_ms = clock_now_ms();
	timer_init(&v->picture.timer, on_frame_due, v);
	client->data = v;
	TAILQ_INSERT_TAIL(&t->viewers, v, entry);
	t->store->viewers++;
	subscription_notify(t);
	return v;
}

void viewers_update(struct terminal *t)
{
	struct viewer *v, *next;

	TAILQ_FOREACH_SAFE(v, &t->viewers, entry, next)
		viewer_update(v);
}

void viewers_move_first_to_end(struct terminal *t)
{
	struct viewer *first = TAILQ_FIRST(&t->viewers);

	if (!first)
		return;
	TAILQ_REMOVE(&t->viewers, first, entry);
	TAILQ_INSERT_TAIL(&t->viewers, first, entry);
}

unsigned viewers_detach(struct terminal *t)
{
	unsigned count = t->store->viewers;
	struct viewer *v, *next;

	TAILQ_FOREACH_SAFE(v, &t->viewers, entry, next)
		viewer_dismiss(v, "detached", NULL);
	return count;
}
