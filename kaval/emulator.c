#include "kaval/emulator.h"

#include <inttypes.h>

#include "kaval/backlog.h"
#include "kaval/faults.h"
#include "kaval/input.h"
#include "kaval/ring.h"
#include "kaval/store_alloc.h"
#include "proto/lib/log.h"
#include "proto/screen/render.h"

enum {
	/* Publish after this much output, as the ring must hold all that follows the checkpoint. */
	CHECKPOINT_DUE = 512 * KIB,
	CHECKPOINT_OVERDUE = MIB,
	/* Or after this many blocks of history, as padi can log only what has been published. */
	CHECKPOINT_BLOCKS = 32,
	WITHHELD_MAX = 2048,
	REPLY_BACKLOG_MAX = 256 * KIB,
	FAULTS_TO_SKIP = 2,     /* then the output since the checkpoint is skipped */
	FAULTS_TO_RESET = 4,    /* then the checkpoint's screen is cleared too */
	LONG_PARSING_US = 1000, /* only a costly sequence makes one budget take this long */
	PRELUDE_WORK = 512 * EMULATOR_TURN_WORK,
};
static_assert(CHECKPOINT_OVERDUE + RING_READ_MAX < STORE_RING_SIZE, "replay needs its bytes");

static void on_reply(void *context, uint64_t end, struct bytes answer)
{
	struct emulator *e = context;

	/* A program that queries and never reads must leave room for its user's keys. */
	if (!input_queued(e->store))
		e->reply_backlog = 0;
	e->reply_backlog += answer.len;
	if (e->reply_backlog <= REPLY_BACKLOG_MAX)
		input_add_reply(e->store, end, answer);
}

static void on_withhold(void *context, uint64_t start, uint64_t end)
{
	struct emulator *e = context;

	e->withheld_end = end;
	if (e->withheld_count && e->withheld[e->withheld_count - 1].end == start) {
		e->withheld[e->withheld_count - 1].end = end;
		return;
	}
	if (e->withheld_count == WITHHELD_MAX) {
		e->withheld_count /= 2;
		e->withheld_from = e->withheld[e->withheld_count - 1].end;
		memcpy(e->withheld, e->withheld + e->withheld_count,
		       e->withheld_count * sizeof *e->withheld);
	}
	e->withheld = xrealloc(e->withheld, (e->withheld_count + 1) * sizeof *e->withheld);
	e->withheld[e->withheld_count++] = (struct output_range){ start, end };
}

static uint8_t *on_reserve(void *context, size_t max)
{
	return scrollback_reserve(&((struct emulator *)context)->history, max);
}

static void on_commit(void *context)
{
	scrollback_commit(&((struct emulator *)context)->history);
}

static bool on_pop(void *context, struct bytes *row)
{
	return scrollback_pop(&((struct emulator *)context)->history, row);
}

static void on_clear(void *context, bool in_frame)
{
	struct emulator *e = context;

	reprint_note_erasure(&e->reprint, e->history.lines, in_frame);
	scrollback_clear(&e->history);
}

static struct vt_host callbacks_of(struct emulator *e)
{
	return (struct vt_host){
		e, on_reply, on_withhold, on_reserve, on_commit, on_pop, on_clear
	};
}

static void start_blank(struct emulator *e)
{
	struct vt_host callbacks = callbacks_of(e);

	vt_free(e->vt);
	e->vt = vt_new(&callbacks, e->cols, e->rows, 0);
	vt_skip(e->vt, e->parsed);
	e->changed = true;
}

static void begin_step(struct emulator *e)
{
	e->step_began_us = cpu_budget_clock_us();
	faults_enter(e->store, WORK_WHOLE_SCREEN);
}

void emulator_end_step(struct emulator *e)
{
	int64_t took_us = cpu_budget_clock_us() - e->step_began_us;

	faults_leave();
	e->cpu_us += took_us;
	cpu_budget_charge(&e->cpu_budget, took_us);
}

struct vt *emulator_vt(struct emulator *e)
{
	if (e->vt)
		return e->vt;
	struct vt_host callbacks = callbacks_of(e);
	struct slot_view view;

	begin_step(e);
	if (store_view_slot(e->store, e->store->generation, &view) < 0 ||
	    vt_load(&callbacks, view.image, &e->vt) < 0) {
		log_line("%s: the saved screen is damaged; starting a blank one", e->store->id);
		start_blank(e);
	}
	emulator_end_step(e);
	return e->vt;
}

struct vt *emulator_begin_step(struct emulator *e)
{
	emulator_vt(e);
	begin_step(e);
	return e->vt;
}

/* Write the slot that is not in use, then switch to it. */
static void publish(struct emulator *e)
{
	uint64_t next = e->store->generation + 1;
	struct store_slot *slot = (void *)store_at(e->store, store_slot_at(next));
	struct store_block *blocks = (void *)(slot + 1);
	struct vt *vt = emulator_begin_step(e);

	*slot = (struct store_slot){
		.offset = e->parsed,
		.withheld_end = e->withheld_end,
		.lines_ever = e->history.lines_ever,
		.block_count = (uint32_t)e->history.count,
	};
	for (size_t i = 0; i < e->history.count; i++)
		blocks[i] = e->history.blocks[i];
	slot->image_len = (uint32_t)vt_save(vt, (uint8_t *)(blocks + e->history.count));
	emulator_end_step(e);
	scrollback_will_publish(&e->history);
	e->store->generation = next;
	/* The faults are cleared only after all output that could have caused them is published. */
	if (e->parsed > e->published && e->parsed >= e->replay_end)
		e->store->faults = 0;
	scrollback_published(&e->history);
	e->published = e->parsed;
	e->changed = e->awaits_frame_end = false;
}

bool emulator_publish_frame(struct emulator *e)
{
	if (e->changed && vt_in_frame(emulator_vt(e)))
		e->awaits_frame_end = true;
	else if (e->changed)
		publish(e);
	return !e->awaits_frame_end;
}

void emulator_end_frame(struct emulator *e)
{
	if (e->changed)
		vt_end_frame(emulator_vt(e));
}

void emulator_force_publish(struct emulator *e)
{
	emulator_end_frame(e);
	emulator_publish_frame(e);
}

uint64_t emulator_hash(struct emulator *e)
{
	struct slot_view view = { 0 };

	if (e->hashed_generation != e->store->generation) {
		store_view_slot(e->store, e->store->generation, &view);
		e->hash = screen_hash(view.image);
		e->hashed_generation = e->store->generation;
	}
	return e->hash;
}

/* Reading the CPU clock takes a system call, so output is timed only once it has proved slow. */
static size_t parse_span(struct emulator *e, struct bytes output, int64_t *budget)
{
	struct vt *vt = emulator_vt(e);
	int64_t began_us = e->is_slow ? cpu_budget_clock_us() : 0;

	faults_enter(e->store, WORK_PARSING);
	size_t taken = vt_feed(vt, output, e->awaits_frame_end, budget);
	faults_leave();
	if (e->is_slow) {
		int64_t took_us = cpu_budget_clock_us() - began_us;

		e->cpu_us += took_us;
		if (took_us > LONG_PARSING_US)
			cpu_budget_charge(&e->cpu_budget, took_us);
	}
	e->is_slow = *budget <= 0;
	return taken;
}

/* A worker reads only when it has parsed all earlier output, so a fault most likely came from its
 * last read. A checkpoint just before that read keeps the earlier output from being skipped with
 * it. Returns the offset for that checkpoint, or 0 for none. */
static uint64_t checkpoint_before_fault(const struct emulator *e)
{
	bool wanted = e->store->faults && e->parsed + RING_READ_MAX < e->replay_end;

	return wanted ? e->replay_end - RING_READ_MAX : 0;
}

void emulator_parse(struct emulator *e, int64_t *budget)
{
	while (*budget > 0 && emulator_is_behind(e)) {
		uint64_t stop = checkpoint_before_fault(e);

		e->parsed += parse_span(
		        e, ring_span(e->store, e->parsed, stop ? stop : e->store->ring.head),
		        budget);
		e->changed = true;
		reprint_note_output(&e->reprint, vt_boundary(e->vt), e->history.lines_ever);
		if (e->parsed == stop || e->parsed - e->published >= CHECKPOINT_OVERDUE)
			publish(e);
		else if (e->awaits_frame_end || e->parsed - e->published >= CHECKPOINT_DUE ||
		         e->history.new_blocks >= CHECKPOINT_BLOCKS)
			emulator_publish_frame(e);
	}
}

/* Draw a notice in place of n bytes of output, which may be 0, so that offsets stay right. Side
 * margins are turned off, as they could make the notice slow to draw and hard to read. */
static void print_notice(struct emulator *e, const char *text, uint64_t n)
{
	AUTO(freep) char *notice = xasprintf("\33[?69l\r\n[kolu: %s]\r\n", text);
	struct vt *vt = emulator_vt(e);

	faults_enter(e->store, WORK_PARSING);
	vt_skip(vt, 0);
	vt_feed(vt, bytes_of(notice), false, NULL);
	vt_skip(vt, n - strlen(notice)); /* unsigned, so right even if the notice is longer */
	faults_leave();
}

void emulator_format(struct store *store, unsigned cols, unsigned rows, unsigned start_row,
                     const struct facts *facts)
{
	struct emulator e = { .store = store, .history.store = store };
	struct vt_host callbacks = callbacks_of(&e);

	store->start_row = MIN(start_row, rows - 1);
	e.vt = vt_new(&callbacks, cols, rows, store->start_row);
	vt_learn(e.vt, facts);
	publish(&e);
	emulator_close(&e);
}

/* Returns how many bytes were drawn. */
static size_t draw_prelude(struct emulator *e, struct bytes text)
{
	size_t taken = vt_feed(emulator_vt(e), text, false, &(int64_t){ PRELUDE_WORK });

	if (taken < text.len)
		print_notice(e, "the rest of the earlier output was too slow to draw", 0);
	return taken;
}

/* The cursor must be at the start of the row below the last line. */
static size_t scroll_all_into_history(struct emulator *e)
{
	AUTO(buf_free) struct buf text = { 0 };

	for (unsigned y = 1; y < e->rows; y++)
		buf_byte(&text, '\n');
	buf_puts(&text, "\33[H");
	return vt_feed(e->vt, buf_bytes(&text), false, NULL);
}

static uint64_t count_lines(struct bytes text)
{
	uint64_t lines = 0;

	for (; text.len; lines++)
		bytes_take_line(&text);
	return lines;
}

void emulator_seed(struct store *store, const struct emulator_seed *seed)
{
	struct emulator e;
	uint64_t offset = seed->offset, taken = 0;

	emulator_open(&e, store);
	store->input.state.replied_through = UINT64_MAX; /* answer no query in the prelude */
	if (seed->settled.len) {
		taken += draw_prelude(&e, seed->settled);
		taken += scroll_all_into_history(&e);
	}
	/* A very long line may have been split once more, or the drawing cut short. */
	bool is_line_for_line = e.history.lines_ever == count_lines(seed->settled);

	scrollback_renumber(&e.history, seed->line, is_line_for_line && !seed->follows_gap);
	e.history.cleared = MIN(seed->cleared_line, seed->line);
	taken += draw_prelude(&e, seed->rest);
	vt_skip(e.vt, offset - taken); /* unsigned, so right whichever is greater */
	store->ring.head = store->ring.tail = store->input.state.replied_through = offset;
	store_time_mark(store, 0)->offset = offset;
	e.parsed = e.withheld_end = offset;
	publish(&e);
	emulator_close(&e);
}

bool emulator_is_readable(const struct store *store)
{
	struct slot_view view;
	struct screen_head head;

	return store_view_slot(store, store->generation, &view) == 0 &&
	       screen_head_read(view.image, &head) == 0;
}

bool emulator_is_loadable(struct store *store)
{
	AUTO(emulator_close) struct emulator e = { .store = store };
	struct vt_host callbacks = callbacks_of(&e);
	struct slot_view view;

	return store_view_slot(store, store->generation, &view) == 0 &&
	       scrollback_open(&e.history, store, &view) &&
	       vt_load(&callbacks, view.image, &e.vt) == 0;
}

static void skip_to_head(struct emulator *e, const char *notice)
{
	log_line("%s: %s", e->store->id, notice);
	print_notice(e, notice, e->store->ring.head - e->parsed);
	e->parsed = e->withheld_from = e->withheld_end = e->store->ring.head;
	publish(e);
}

void emulator_skip_last_output(struct emulator *e)
{
	uint64_t lost = e->store->ring.head - e->parsed;
	AUTO(freep)
	char *notice = xasprintf(
	        "skipped the last %" PRIu64 " bytes of output, which were too slow to draw", lost);

	if (lost)
		skip_to_head(e, notice);
}

/* If there is no output to skip, the faults came from loading, resizing or painting the screen. */
static void skip_faulty_output(struct emulator *e)
{
	uint64_t lost = e->store->ring.head - e->parsed;
	AUTO(freep)
	char *notice = xasprintf("skipped %" PRIu64 " bytes of output that crashed or hung its "
	                         "emulator",
	                         lost);

	if (!lost || e->store->faults >= FAULTS_TO_RESET)
		start_blank(e);
	skip_to_head(e, lost ? notice : "cleared a screen that crashed or hung its emulator");
	e->store->faults = 0;
}

void emulator_open(struct emulator *e, struct store *store)
{
	struct slot_view view = { 0 };
	struct screen_head head = { .cols = 80, .rows = 24 };

	store_view_slot(store, store->generation, &view);
	screen_head_read(view.image, &head);
	*e = (struct emulator){ .store = store, .cols = head.cols, .rows = head.rows };
	e->parsed = e->published = e->reprint.erased_offset = view.slot.offset;
	e->replay_end = store->ring.head;
	e->withheld_from = e->withheld_end = view.slot.withheld_end;
	if (!scrollback_open(&e->history, store, &view))
		log_line("%s: the history is damaged; starting an empty one", store->id);
	ring_note_size(store, e->cols, e->rows);
	backlog_make_room(store, vt_image_max(e->cols, e->rows));
	if (store->faults >= FAULTS_TO_SKIP)
		skip_faulty_output(e);
}

static void forget_withheld(struct emulator *e)
{
	free(e->withheld);
	e->withheld = NULL;
	e->withheld_count = 0;
	e->withheld_from = e->withheld_end;
}

void emulator_close(struct emulator *e)
{
	vt_free(e->vt);
	e->vt = NULL;
	scrollback_close(&e->history);
	forget_withheld(e);
}

void emulator_resize(struct emulator *e, unsigned cols, unsigned rows)
{
	vt_resize(emulator_begin_step(e), cols, rows);
	scrollback_end_pops(&e->history);
	emulator_end_step(e);
	backlog_make_room(e->store, MAX(vt_image_max(e->cols, e->rows), vt_image_max(cols, rows)));
	e->cols = cols;
	e->rows = rows;
	reprint_note_resize(&e->reprint);
	publish(e);
	backlog_make_room(e->store, vt_image_max(cols, rows));
	ring_note_size(e->store, cols, rows);
}

void emulator_set_facts(struct emulator *e, const struct facts *facts)
{
	vt_learn(emulator_vt(e), facts);
	e->changed = true;
}

void emulator_lower_cursor(struct emulator *e, unsigned row)
{
	vt_lower_cursor(emulator_vt(e), row);
	e->changed = true;
}

uint64_t emulator_oldest_offset(const struct emulator *e)
{
	return MAX(e->withheld_from, e->store->ring.tail);
}

void emulator_copy_output(const struct emulator *e, uint64_t from, uint64_t to, struct buf *out)
{
	size_t next = e->withheld_count;

	while (next > 0 && e->withheld[next - 1].end > from)
		next--;
	while (from < to) {
		struct output_range gap = next < e->withheld_count
		                                  ? e->withheld[next]
		                                  : (struct output_range){ to, to };

		if (gap.start <= from) {
			from = gap.end;
			next++;
			continue;
		}
		struct bytes span = ring_span(e->store, from, MIN(to, gap.start));
		buf_add(out, span.ptr, span.len);
		from += span.len;
	}
}

static size_t slot_end(const struct store *store, uint64_t generation)
{
	return MIN(store_slot_at(generation) + STORE_SLOT_SIZE,
	           backlog_has_overflowed(store) ? STORE_OVERFLOW_AT : STORE_SIZE);
}

static void trim_slots(struct store *store)
{
	uint64_t used = store->generation, idle = used + 1;
	struct slot_view view;

	if (store_view_slot(store, used, &view) == 0)
		store_punch(store, (size_t)(view.image.ptr + view.image.len - store_at(store, 0)),
		            slot_end(store, used));
	store_punch(store, store_slot_at(idle), slot_end(store, idle));
}

bool emulator_compact(struct emulator *e, bool quiet)
{
	if (scrollback_drop_old(&e->history) || scrollback_compress_one(&e->history)) {
		e->changed = true;
		return true;
	}
	if (!emulator_publish_frame(e))
		return false;
	scrollback_trim(&e->history);
	if (quiet) {
		trim_slots(e->store);
		forget_withheld(e);
		vt_free(e->vt);
		e->vt = NULL;
	}
	return false;
}
