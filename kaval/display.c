#include "kaval/display.h"

#include <inttypes.h>

#include "kaval/guard.h"
#include "kaval/input.h"
#include "kaval/ring.h"
#include "kaval/store.h"
#include "proto/lib/log.h"
#include "proto/screen/render.h"

enum {
	/* The ring must always hold all that follows the published screen. */
	CHECKPOINT_DUE = 512 * KIB,
	CHECKPOINT_OVERDUE = MIB,
	WITHHELD_MAX = 2048,
	REPLY_BACKLOG_MAX = 256 * KIB,
	FAULTS_TO_SKIP = 2,     /* then the output since the checkpoint is passed over */
	FAULTS_TO_RESET = 4,    /* then the checkpoint itself is given up */
	LONG_PARSING_US = 1000, /* it takes one costly sequence to make a budget last this long */
	PRELUDE_WORK = 512 * DISPLAY_TURN_WORK,
};
static_assert(CHECKPOINT_OVERDUE + RING_READ_MAX < STORE_RING_SIZE, "replay needs its bytes");

void display_count_faults(void)
{
	guard_start();
}

static void on_reply(void *context, uint64_t end, struct bytes answer)
{
	struct display *d = context;

	/* A program that asks and never reads must leave room for its user's keys. */
	if (!input_queued(d->store))
		d->reply_backlog = 0;
	d->reply_backlog += answer.len;
	if (d->reply_backlog <= REPLY_BACKLOG_MAX)
		input_add_reply(d->store, end, answer);
}

static void on_withhold(void *context, uint64_t start, uint64_t end)
{
	struct display *d = context;

	d->withheld_end = end;
	if (d->withheld_count && d->withheld[d->withheld_count - 1].end == start) {
		d->withheld[d->withheld_count - 1].end = end;
		return;
	}
	if (d->withheld_count == WITHHELD_MAX) {
		d->withheld_count /= 2;
		d->withheld_from = d->withheld[d->withheld_count - 1].end;
		memcpy(d->withheld, d->withheld + d->withheld_count,
		       d->withheld_count * sizeof *d->withheld);
	}
	d->withheld = xrealloc(d->withheld, (d->withheld_count + 1) * sizeof *d->withheld);
	d->withheld[d->withheld_count++] = (struct range){ start, end };
}

static uint8_t *on_reserve(void *context, size_t max)
{
	return scrollback_reserve(&((struct display *)context)->history, max);
}

static void on_commit(void *context)
{
	scrollback_commit(&((struct display *)context)->history);
}

static bool on_pop(void *context, struct bytes *row)
{
	return scrollback_pop(&((struct display *)context)->history, row);
}

static void on_clear(void *context)
{
	scrollback_clear(&((struct display *)context)->history);
}

static struct vt_host host_of(struct display *d)
{
	return (struct vt_host){
		d, on_reply, on_withhold, on_reserve, on_commit, on_pop, on_clear
	};
}

static void start_blank(struct display *d)
{
	struct vt_host host = host_of(d);

	vt_free(d->vt);
	d->vt = vt_new(&host, d->cols, d->rows, 0);
	vt_skip(d->vt, d->parsed);
	d->changed = true;
}

static void begin_step(struct display *d)
{
	d->step_began_us = pace_cpu_us();
	guard_enter(d->store, GUARD_WHOLE_SCREEN);
}

void display_end_step(struct display *d)
{
	int64_t took_us = pace_cpu_us() - d->step_began_us;

	guard_leave();
	d->cpu_us += took_us;
	pace_charge(&d->pace, took_us);
}

struct vt *display_vt(struct display *d)
{
	if (d->vt)
		return d->vt;
	struct vt_host host = host_of(d);
	struct slot_view view;

	begin_step(d);
	if (store_view_slot(d->store, d->store->generation, &view) < 0 ||
	    vt_load(&host, view.image, &d->vt) < 0) {
		log_line("%s: the saved screen is damaged; starting a blank one", d->store->id);
		start_blank(d);
	}
	display_end_step(d);
	return d->vt;
}

struct vt *display_begin_step(struct display *d)
{
	display_vt(d);
	begin_step(d);
	return d->vt;
}

/* Write the idle slot, then flip. */
static void publish(struct display *d)
{
	uint64_t next = d->store->generation + 1;
	struct store_slot *slot = (void *)store_at(d->store, store_slot_at(next));
	struct store_block *blocks = (void *)(slot + 1);
	struct vt *vt = display_begin_step(d);

	*slot = (struct store_slot){
		.offset = d->parsed,
		.withheld_end = d->withheld_end,
		.lines_ever = d->history.lines_ever,
		.block_count = (uint32_t)d->history.count,
	};
	for (size_t i = 0; i < d->history.count; i++)
		blocks[i] = d->history.blocks[i];
	slot->image_len = (uint32_t)vt_save(vt, (uint8_t *)(blocks + d->history.count));
	display_end_step(d);
	d->store->generation = next;
	/* Only getting past all that the faults may have come from clears them. */
	if (d->parsed > d->published && d->parsed >= d->replay_end)
		d->store->faults = 0;
	scrollback_published(&d->history);
	d->published = d->parsed;
	d->changed = d->awaits_frame_end = false;
}

bool display_publish_frame(struct display *d)
{
	if (d->changed && vt_in_frame(display_vt(d)))
		d->awaits_frame_end = true;
	else if (d->changed)
		publish(d);
	return !d->awaits_frame_end;
}

void display_end_frame(struct display *d)
{
	if (d->changed)
		vt_end_frame(display_vt(d));
}

void display_publish_anyway(struct display *d)
{
	display_end_frame(d);
	display_publish_frame(d);
}

uint64_t display_hash(struct display *d)
{
	struct slot_view view = { 0 };

	if (d->hashed_generation != d->store->generation) {
		store_view_slot(d->store, d->store->generation, &view);
		d->hash = screen_hash(view.image);
		d->hashed_generation = d->store->generation;
	}
	return d->hash;
}

/* Reading the CPU clock takes a system call, so output is timed only once it has proved slow. */
static size_t feed(struct display *d, struct bytes output, int64_t *budget)
{
	struct vt *vt = display_vt(d);
	int64_t began_us = d->is_slow ? pace_cpu_us() : 0;

	guard_enter(d->store, GUARD_PARSING);
	size_t taken = vt_feed(vt, output, d->awaits_frame_end, budget);
	guard_leave();
	if (d->is_slow) {
		int64_t took_us = pace_cpu_us() - began_us;

		d->cpu_us += took_us;
		if (took_us > LONG_PARSING_US)
			pace_charge(&d->pace, took_us);
	}
	d->is_slow = *budget <= 0;
	return taken;
}

/* A worker reads only when it has parsed all before, so a fault most likely came from its last
 * read. A checkpoint just before that read keeps the earlier output from being skipped with it.
 * Returns 0 if none is wanted. */
static uint64_t checkpoint_before_fault(const struct display *d)
{
	bool wanted = d->store->faults && d->parsed + RING_READ_MAX < d->replay_end;

	return wanted ? d->replay_end - RING_READ_MAX : 0;
}

void display_parse(struct display *d, int64_t *budget)
{
	while (*budget > 0 && display_is_behind(d)) {
		uint64_t stop = checkpoint_before_fault(d);

		d->parsed +=
		        feed(d, ring_span(d->store, d->parsed, stop ? stop : d->store->ring.head),
		             budget);
		d->changed = true;
		if (d->parsed == stop || d->parsed - d->published >= CHECKPOINT_OVERDUE)
			publish(d);
		else if (d->awaits_frame_end || d->parsed - d->published >= CHECKPOINT_DUE)
			display_publish_frame(d);
	}
}

/* A notice is no part of the output, so it takes the place of some: of n bytes, which may be none.
 * Side margins could make it slow and hard to read. */
static void print_notice(struct display *d, const char *text, uint64_t n)
{
	AUTO(freep) char *notice = xasprintf("\33[?69l\r\n[kolu: %s]\r\n", text);
	struct vt *vt = display_vt(d);

	guard_enter(d->store, GUARD_PARSING);
	vt_skip(vt, 0);
	vt_feed(vt, bytes_of(notice), false, NULL);
	vt_skip(vt, n - strlen(notice)); /* unsigned, so right even if the notice is longer */
	guard_leave();
}

void display_format(struct store *store, unsigned cols, unsigned rows, unsigned start_row,
                    const struct facts *facts)
{
	struct display d = { .store = store };
	struct vt_host host = host_of(&d);

	store->start_row = MIN(start_row, rows - 1);
	d.vt = vt_new(&host, cols, rows, store->start_row);
	vt_learn(d.vt, facts);
	publish(&d);
	display_close(&d);
}

void display_seed(struct store *store, struct bytes prelude, uint64_t offset)
{
	struct display d;

	display_open(&d, store);
	store->input.state.replied_through = UINT64_MAX; /* nobody is asking */
	size_t taken = vt_feed(display_vt(&d), prelude, false, &(int64_t){ PRELUDE_WORK });
	if (taken < prelude.len)
		print_notice(&d, "the rest of the earlier output was too slow to draw", 0);
	vt_skip(d.vt, offset - taken); /* unsigned, so right whichever is greater */
	store->ring.head = store->ring.tail = store->input.state.replied_through = offset;
	d.parsed = d.withheld_end = offset;
	publish(&d);
	display_close(&d);
}

bool display_is_readable(const struct store *store)
{
	struct slot_view view;
	struct screen_head head;

	return store_view_slot(store, store->generation, &view) == 0 &&
	       screen_head_read(view.image, &head) == 0;
}

bool display_is_loadable(struct store *store)
{
	AUTO(display_close) struct display d = { .store = store };
	struct vt_host host = host_of(&d);
	struct slot_view view;

	return store_view_slot(store, store->generation, &view) == 0 &&
	       scrollback_open(&d.history, store, &view) && vt_load(&host, view.image, &d.vt) == 0;
}

static void skip_to_head(struct display *d, const char *notice)
{
	log_line("%s: %s", d->store->id, notice);
	print_notice(d, notice, d->store->ring.head - d->parsed);
	d->parsed = d->withheld_from = d->withheld_end = d->store->ring.head;
	publish(d);
}

void display_skip_last_output(struct display *d)
{
	uint64_t lost = d->store->ring.head - d->parsed;
	AUTO(freep)
	char *notice =
	        xasprintf("skipped the last %" PRIu64 " bytes of output, which were too slow "
	                  "to draw",
	                  lost);

	if (lost)
		skip_to_head(d, notice);
}

/* With no output to blame, it was the screen that could not be loaded, resized or painted. */
static void skip_faulty_output(struct display *d)
{
	uint64_t lost = d->store->ring.head - d->parsed;
	AUTO(freep)
	char *notice = xasprintf("skipped %" PRIu64 " bytes of output that crashed or hung its "
	                         "emulator",
	                         lost);

	if (!lost || d->store->faults >= FAULTS_TO_RESET)
		start_blank(d);
	skip_to_head(d, lost ? notice : "cleared a screen that crashed or hung its emulator");
	d->store->faults = 0;
}

void display_open(struct display *d, struct store *store)
{
	struct slot_view view = { 0 };
	struct screen_head head = { .cols = 80, .rows = 24 };

	store_view_slot(store, store->generation, &view);
	screen_head_read(view.image, &head);
	*d = (struct display){ .store = store, .cols = head.cols, .rows = head.rows };
	d->parsed = d->published = view.slot.offset;
	d->replay_end = store->ring.head;
	d->withheld_from = d->withheld_end = view.slot.withheld_end;
	if (!scrollback_open(&d->history, store, &view))
		log_line("%s: the history is damaged; starting an empty one", store->id);
	if (store->faults >= FAULTS_TO_SKIP)
		skip_faulty_output(d);
}

static void forget_withheld(struct display *d)
{
	free(d->withheld);
	d->withheld = NULL;
	d->withheld_count = 0;
	d->withheld_from = d->withheld_end;
}

void display_close(struct display *d)
{
	vt_free(d->vt);
	d->vt = NULL;
	scrollback_close(&d->history);
	forget_withheld(d);
}

void display_resize(struct display *d, unsigned cols, unsigned rows)
{
	vt_resize(display_begin_step(d), cols, rows);
	scrollback_end_pops(&d->history);
	display_end_step(d);
	d->cols = cols;
	d->rows = rows;
	publish(d);
}

void display_learn(struct display *d, const struct facts *facts)
{
	vt_learn(display_vt(d), facts);
	d->changed = true;
}

uint64_t display_oldest(const struct display *d)
{
	return MAX(d->withheld_from, d->store->ring.tail);
}

void display_output(const struct display *d, uint64_t from, uint64_t to, struct buf *out)
{
	size_t next = d->withheld_count;

	while (next > 0 && d->withheld[next - 1].end > from)
		next--;
	while (from < to) {
		struct range gap =
		        next < d->withheld_count ? d->withheld[next] : (struct range){ to, to };

		if (gap.start <= from) {
			from = gap.end;
			next++;
			continue;
		}
		struct bytes span = ring_span(d->store, from, MIN(to, gap.start));
		buf_add(out, span.ptr, span.len);
		from += span.len;
	}
}

static void trim_slots(struct display *d)
{
	size_t used = store_slot_at(d->store->generation);
	size_t idle = store_slot_at(d->store->generation + 1);
	struct slot_view view;

	if (store_view_slot(d->store, d->store->generation, &view) == 0)
		store_punch(d->store,
		            (size_t)(view.image.ptr + view.image.len - store_at(d->store, 0)),
		            used + STORE_SLOT_SIZE);
	store_punch(d->store, idle, idle + STORE_SLOT_SIZE);
}

bool display_tidy(struct display *d, bool quiet)
{
	if (scrollback_compress_one(&d->history)) {
		d->changed = true;
		return true;
	}
	if (!display_publish_frame(d))
		return false;
	scrollback_trim(&d->history);
	if (quiet) {
		trim_slots(d);
		forget_withheld(d);
		vt_free(d->vt);
		d->vt = NULL;
	}
	return false;
}
