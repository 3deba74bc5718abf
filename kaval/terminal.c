#include "kaval/terminal.h"

#include <malloc.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <termios.h>

#include "kaval/feed.h"
#include "kaval/input.h"
#include "kaval/ring.h"
#include "kaval/store.h"
#include "kaval/viewer.h"
#include "proto/base/clock.h"
#include "proto/base/fd.h"
#include "proto/base/log.h"

enum {
	SYNC_BYTES = 64 * KIB,
	DRAIN_BYTES = MIB, /* more than a PTY holds */
	PUBLISH_MS = 250,  /* readers that need it sooner ask */
	STIR_MS = 15,
	SILENCE_MS = 900,
	FRAME_MS = 500,
	CONTINUE_MS = 500,
	TYPING_MS = 250,
	YIELD_BYTES = 4 * KIB,
	YIELD_MS = 1,
	TIDY_MS = 3000,
	QUIET_RING_BYTES = 256 * KIB,
	CANONICAL_LINE_MAX = 4095,
};

struct terminal_list terminals = TAILQ_HEAD_INITIALIZER(terminals);

static const void *typed_in; /* only compared */
static int64_t typed_ms = INT64_MIN / 2;

struct terminal *terminal_find(const char *id)
{
	struct terminal *t;

	TAILQ_FOREACH(t, &terminals, entry)
		if (streq(t->id, id))
			break;
	return t;
}

static void answer_all(struct call **list)
{
	while (*list) {
		struct call *call = *list;

		*list = call->data;
		call_reply(call, NULL);
	}
}

/* Also answers the calls of clients that have left, so that a silent terminal collects none. */
static void park(struct call **list, struct call *call)
{
	while (*list) {
		struct call *old = *list;

		if (old->client) {
			list = (struct call **)&old->data;
		} else {
			*list = old->data;
			call_reply(old, NULL);
		}
	}
	call->data = NULL;
	*list = call;
}

static void publish_frame(struct terminal *t)
{
	if (display_publish_frame(&t->display))
		answer_all(&t->syncs);
	else
		timer_ensure(&t->frame_timer, FRAME_MS);
}

static void on_publish_due(void *context)
{
	publish_frame(context);
}

static void on_frame_overdue(void *context)
{
	struct terminal *t = context;

	display_publish_anyway(&t->display);
	answer_all(&t->syncs);
}

static void on_heap_untidy(void *context UNUSED)
{
	malloc_trim(0);
}

static void on_tidy_due(void *context)
{
	static struct watch heap_timer;
	struct terminal *t = context;
	uint64_t head = t->store->ring.head;
	bool quiet = head == t->offset_when_tidied;

	/* In a flood, history is replaced faster than compressing it could pay. */
	if (head - t->offset_when_tidied < QUIET_RING_BYTES && display_tidy(&t->display, quiet)) {
		timer_start(&t->tidy_timer, 0);
		return;
	}
	t->offset_when_tidied = head;
	if (!quiet || t->display.changed) {
		publish_frame(t);
		timer_start(&t->tidy_timer, TIDY_MS);
		return;
	}
	ring_trim(t->store, QUIET_RING_BYTES);
	input_trim(t->store);
	if (!heap_timer.event)
		timer_init(&heap_timer, on_heap_untidy, NULL);
	timer_ensure(&heap_timer, PUBLISH_MS);
}

void terminal_touch(struct terminal *t)
{
	timer_ensure(&t->tidy_timer, TIDY_MS);
}

void terminal_flush_input(struct terminal *t)
{
	bool blocked = input_flush(t->store, t->fds[KEEPER_FD_STORE], t->fds[KEEPER_FD_MASTER]);

	if (blocked != t->write_blocked)
		watch_set(&t->writable, blocked);
	t->write_blocked = blocked;
	terminal_touch(t);
}

static void on_writable(void *context)
{
	terminal_flush_input(context);
	viewers_update(context);
}

static void on_stir_due(void *context)
{
	struct terminal *t = context;

	publish_frame(t);
	if (t->display.published >= t->stir_offset)
		feed_stir(t);
	else
		timer_start(&t->stir_timer, STIR_MS);
}

/* After a delay, which keeps the subscribers' wakeups away from a key's echo and bounds them. */
static void notice_stirring(struct terminal *t)
{
	int64_t last_ms = t->store->ring.last_monotonic_ms;
	bool broke_silence = last_ms - t->heard_ms >= SILENCE_MS;

	t->heard_ms = last_ms;
	if (broke_silence || (t->display.vt && vt_said_offset(t->display.vt) > t->stir_offset)) {
		t->stir_offset = t->display.parsed;
		timer_ensure(&t->stir_timer, STIR_MS);
	}
}

static void after_output(struct terminal *t)
{
	viewers_update(t);
	terminal_flush_input(t);
	answer_all(&t->awaits);
	notice_stirring(t);
	if (!t->display.awaits_frame_end) {
		watch_set(&t->frame_timer, false);
		answer_all(&t->syncs);
	}
	if (t->display.changed)
		timer_ensure(&t->publish_timer, PUBLISH_MS);
}

/* While a person types, a flood elsewhere is read at a few megabytes a second. Its program then
 * waits for us, which leaves a core free for each of the five wakeups that an echo takes. */
static void yield_to_typist(struct terminal *t)
{
	uint64_t head = t->store->ring.head;

	if (t == typed_in || t->store->ring.last_monotonic_ms - typed_ms > TYPING_MS) {
		t->offset_when_rested = head;
	} else if (head - t->offset_when_rested >= YIELD_BYTES) {
		t->offset_when_rested = head;
		watch_set(&t->readable, false);
		timer_start(&t->rest_timer, YIELD_MS);
	}
}

static void on_rested(void *context)
{
	struct terminal *t = context;

	watch_set(&t->readable, !terminal_has_ended(t));
}

static void on_continue_due(void *context)
{
	const struct terminal *t = context;

	process_signal(t->fds[KEEPER_FD_PROCESS], SIGCONT);
}

void terminal_continue_soon(struct terminal *t)
{
	timer_start(&t->continue_timer, CONTINUE_MS);
}

void terminal_note_keystroke(const struct terminal *t)
{
	typed_in = t;
	typed_ms = clock_now_ms();
}

/* One read a turn, so that a flood holds up no other terminal for more than a few microseconds.
 * The watch is edge-triggered: a level-triggered one polls the master again, and polling an empty
 * master sleeps until the kernel's thread has refilled it. */
static void on_readable(void *context)
{
	struct terminal *t = context;

	for (bool more = true; more;) {
		more = ring_read(t->store, t->fds[KEEPER_FD_MASTER]);
		display_catch_up(&t->display);
	}
	after_output(t);
	yield_to_typist(t);
}

/* Read what has been written so far, up to a bound: a program could go on forever. */
static void drain(struct terminal *t, size_t max)
{
	uint64_t until = t->store->ring.head + max;

	while (t->store->ring.head < until && ring_has_more(t->fds[KEEPER_FD_MASTER])) {
		ring_read(t->store, t->fds[KEEPER_FD_MASTER]);
		display_catch_up(&t->display);
	}
}

static void apply_size(const struct terminal *t)
{
	struct winsize size = { .ws_row = t->display.rows, .ws_col = t->display.cols };

	ioctl(t->fds[KEEPER_FD_MASTER], TIOCSWINSZ, &size);
}

void terminal_resize(struct terminal *t, unsigned cols, unsigned rows)
{
	if (cols == t->display.cols && rows == t->display.rows)
		return;
	display_resize(&t->display, cols, rows);
	apply_size(t);
	after_output(t);
	timer_ensure(&t->stir_timer, STIR_MS);
}

bool terminal_would_truncate(const struct terminal *t, struct bytes data)
{
	struct termios tty;
	size_t line = 0;

	if (data.len <= CANONICAL_LINE_MAX || tcgetattr(t->fds[KEEPER_FD_MASTER], &tty) < 0 ||
	    !(tty.c_lflag & ICANON))
		return false;
	for (size_t i = 0; i < data.len && line <= CANONICAL_LINE_MAX; i++) {
		uint8_t c = data.ptr[i];
		bool ends = c == '\n' || (c == '\r' && tty.c_iflag & ICRNL) || c == tty.c_cc[VEOF];

		line = ends ? 0 : line + 1;
	}
	return line > CANONICAL_LINE_MAX;
}

void terminal_sync(struct terminal *t, struct call *call)
{
	if (!terminal_has_ended(t)) {
		drain(t, SYNC_BYTES);
		on_readable(t);
	}
	park(&t->syncs, call);
	publish_frame(t);
}

void terminal_await(struct terminal *t, struct call *call)
{
	park(&t->awaits, call);
}

void terminal_await_input(struct terminal *t, struct call *call)
{
	park(&t->input_awaits, call);
}

void terminal_tell_of_input(struct terminal *t)
{
	answer_all(&t->input_awaits);
}

void terminal_finish(struct terminal *t)
{
	if (t->ending.kind == ENDING_NONE || terminal_has_ended(t))
		return;
	drain(t, DRAIN_BYTES);
	display_publish_anyway(&t->display);
	t->store->ending.value = t->ending.value;
	IN_ORDER();
	t->store->ending.kind = t->ending.kind;
	watch_set(&t->readable, false);
	input_discard(t->store);
	terminal_tell_of_input(t);
	after_output(t);
}

struct terminal *terminal_new(const struct keeper_packet *packet,
                              int fds[static KEEPER_TERMINAL_FDS])
{
	struct terminal *t = xcalloc(1, sizeof *t);

	id_copy(t->id, packet->id);
	t->process = packet->process;
	for (int i = 0; i < KEEPER_TERMINAL_FDS; i++)
		t->fds[i] = fd_take(&fds[i]);
	TAILQ_INIT(&t->viewers);
	TAILQ_INSERT_TAIL(&terminals, t, entry);

	if (store_map(t->fds[KEEPER_FD_STORE], true, &t->store) < 0 ||
	    !display_is_readable(t->store)) {
		log_line("%s: this build cannot read its screen store", t->id);
		store_unmap(t->store);
		t->store = NULL;
	}
	return t;
}

void terminal_start(struct terminal *t)
{
	t->started = true;
	watch_init(&t->readable, t->fds[KEEPER_FD_MASTER], EV_READ | EV_ET, on_readable, t);
	watch_init(&t->writable, t->fds[KEEPER_FD_MASTER], EV_WRITE | EV_ET, on_writable, t);
	timer_init(&t->publish_timer, on_publish_due, t);
	timer_init(&t->frame_timer, on_frame_overdue, t);
	timer_init(&t->continue_timer, on_continue_due, t);
	timer_init(&t->rest_timer, on_rested, t);
	timer_init(&t->tidy_timer, on_tidy_due, t);

	timer_init(&t->stir_timer, on_stir_due, t);

	t->heard_ms = t->store->ring.last_monotonic_ms;
	t->store->viewers = 0;
	ring_recover(t->store);
	input_recover(t->store);
	display_open(&t->display, t->store);
	apply_size(t); /* the last worker may have been killed halfway through a resize */
	watch_set(&t->readable, !terminal_has_ended(t));
	after_output(t);
}

void terminal_free(struct terminal *t)
{
	struct watch *watches[] = { &t->readable,       &t->writable,   &t->publish_timer,
		                    &t->frame_timer,    &t->tidy_timer, &t->rest_timer,
		                    &t->continue_timer, &t->stir_timer };

	for (size_t i = 0; i < COUNT(watches); i++)
		watch_free(watches[i]);
	display_close(&t->display);
	store_unmap(t->store);
	for (int i = 0; i < KEEPER_TERMINAL_FDS; i++)
		closep(&t->fds[i]);
	TAILQ_REMOVE(&terminals, t, entry);
	free(t);
}
