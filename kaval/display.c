#include "kaval/display.h"

#include <inttypes.h>
#include <signal.h>

#include "kaval/input.h"
#include "kaval/ring.h"
#include "kaval/store.h"
#include "proto/base/log.h"

enum {
	/* The ring must always hold all that follows the published screen. */
	CHECKPOINT_DUE = 512 * KIB,
	CHECKPOINT_OVERDUE = MIB,
	WITHHELD_MAX = 2048,
	REPLY_BACKLOG_MAX = 256 * KIB,
	FAULTS_TO_SKIP = 2,  /* then the output since the checkpoint is passed over */
	FAULTS_TO_RESET = 4, /* then the checkpoint itself is given up */
};
static_assert(CHECKPOINT_OVERDUE + RING_READ_MAX < STORE_RING_SIZE, "replay needs its bytes");

static struct store *volatile parsing;
static struct sigaction previous_actions[NSIG];

static void on_fault(int signo, siginfo_t *info, void *context UNUSED)
{
	if (parsing)
		parsing->faults++;
	sigaction(signo, &previous_actions[signo], NULL);
	if (info->si_code <= 0) /* a real fault happens again by itself */
		raise(signo);
}

void display_count_faults(void)
{
	static const int faults[] = { SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT };
	struct sigaction action = { .sa_sigaction = on_fault, .sa_flags = SA_SIGINFO };

	for (size_t i = 0; i < COUNT(faults); i++)
		sigaction(faults[i], &action, &previous_actions[faults[i]]);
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

struct vt *display_vt(struct display *d)
{
	if (d->vt)
		return d->vt;
	struct vt_host host = host_of(d);
	struct slot_view view;
	if (store_view_slot(d->store, d->store->generation, &view) < 0 ||
	    vt_load(&host, view.image, &d->vt) < 0) {
		log_line("%s: the saved screen is damaged; starting a blank one", d->store->id);
		start_blank(d);
	}
	return d->vt;
}

/* Write the idle slot, then flip. */
static void publish(struct display *d)
{
	uint64_t next = d->store->generation + 1;
	struct store_slot *slot = (void *)store_at(d->store, store_slot_at(next));
	struct store_block *blocks = (void *)(slot + 1);
	struct vt *vt = display_vt(d);

	*slot = (struct store_slot){
		.offset = d->parsed,
		.withheld_end = d->withheld_end,
		.lines_ever = d->history.lines_ever,
		.block_count = (uint32_t)d->history.count,
	};
	for (size_t i = 0; i < d->history.count; i++)
		blocks[i] = d->history.blocks[i];
	slot->image_len = (uint32_t)vt_save(vt, (uint8_t *)(blocks + d->history.count));
	d->store->generation = next;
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

void display_publish_anyway(struct display *d)
{
	if (!d->changed)
		return;
	vt_end_frame(display_vt(d));
	publish(d);
}

void display_catch_up(struct display *d)
{
	uint64_t head = d->store->ring.head;

	parsing = d->store;
	while (d->parsed < head) {
		d->parsed += vt_feed(display_vt(d), ring_span(d->store, d->parsed, head),
		                     d->awaits_frame_end);
		d->changed = true;
		if (d->parsed - d->published >= CHECKPOINT_OVERDUE)
			publish(d);
		else if (d->awaits_frame_end || d->parsed - d->published >= CHECKPOINT_DUE)
			display_publish_frame(d);
	}
	parsing = NULL;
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
	vt_feed(display_vt(&d), prelude, false);
	vt_skip(d.vt, offset - prelude.len); /* unsigned, so right whichever is greater */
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

/* Say so on the screen. The notice is no part of the output, so it takes the place of some. */
static void pass_over_output(struct display *d)
{
	uint64_t lost = d->store->ring.head - d->parsed;
	AUTO(freep)
	char *notice = xasprintf("\r\n[kolu: skipped %" PRIu64
	                         " bytes of output that crashed its emulator]\r\n",
	                         lost);

	log_line("%s: skipping %" PRIu64 " bytes that crashed the emulator", d->store->id, lost);
	parsing = d->store;
	if (d->store->faults >= FAULTS_TO_RESET)
		start_blank(d);
	vt_skip(display_vt(d), 0);
	vt_feed(d->vt, bytes_of(notice), false);
	vt_skip(d->vt, lost - strlen(notice)); /* unsigned, so right even if the notice is longer */
	d->parsed = d->withheld_from = d->withheld_end = d->store->ring.head;
	publish(d);
	parsing = NULL;
}

void display_open(struct display *d, struct store *store)
{
	struct slot_view view = { 0 };
	struct screen_head head = { .cols = 80, .rows = 24 };

	store_view_slot(store, store->generation, &view);
	screen_head_read(view.image, &head);
	*d = (struct display){ .store = store, .cols = head.cols, .rows = head.rows };
	d->parsed = d->published = view.slot.offset;
	d->withheld_from = d->withheld_end = view.slot.withheld_end;
	if (!scrollback_open(&d->history, store, &view))
		log_line("%s: the history is damaged; starting an empty one", store->id);
	if (store->faults >= FAULTS_TO_SKIP)
		pass_over_output(d);
	display_catch_up(d);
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

/* Neither of these two is in the ring, so a replay would miss them. */
void display_resize(struct display *d, unsigned cols, unsigned rows)
{
	vt_resize(display_vt(d), cols, rows);
	d->cols = cols;
	d->rows = rows;
	publish(d);
}

void display_learn(struct display *d, const struct facts *facts)
{
	vt_learn(display_vt(d), facts);
	publish(d);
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
