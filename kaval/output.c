#include "kaval/output.h"

#include <sys/ioctl.h>

#include "kaval/feed.h"
#include "kaval/input.h"
#include "kaval/keeper_link.h"
#include "kaval/parked.h"
#include "kaval/ring.h"
#include "kaval/spawn.h"
#include "kaval/store.h"
#include "kaval/viewer.h"
#include "proto/lib/clock.h"

enum {
	SYNC_BYTES = 64 * KIB,
	DRAIN_BYTES = MIB, /* more than a PTY holds */
	PUBLISH_MS = 250,  /* readers that need it sooner ask */
	STIR_MS = 15,
	SILENCE_MS = 900,
	FRAME_MS = 500,
	TYPING_MS = 250,
	YIELD_BYTES = 4 * KIB,
	YIELD_CPU_US = 500,
	YIELD_MS = 1,
	/* How long these wait for output that is slow to parse. A process that was killed gets less
	 * time than one that exited, as somebody is likely to be waiting for its end. */
	REQUEST_WAIT_MS = 250,
	SIGNALLED_WAIT_MS = 1000,
	EXITED_WAIT_MS = 3000,
	WAIT_PER_CPU_TIME = 10,
};

static_assert(DRAIN_BYTES + RING_READ_MAX < STORE_RING_SIZE, "skipped output fits the ring");

static const void *typed_in; /* only compared */
static int64_t typed_ms = INT64_MIN / 2;

static struct wait_start wait_begin(const struct terminal *t)
{
	return (struct wait_start){ clock_now_ms(), t->display.cpu_us };
}

/* The clock alone would give up on ordinary output after a suspend, or on a busy machine. So a part
 * of the time must have been spent on this terminal. */
static bool wait_is_over(const struct terminal *t, struct wait_start start, int64_t limit_ms)
{
	int64_t cpu_ms = (t->display.cpu_us - start.cpu_us) / 1000;

	return cpu_ms * WAIT_PER_CPU_TIME >= limit_ms &&
	       clock_now_ms() - start.clock_ms >= limit_ms;
}

static bool has_work(const struct terminal *t)
{
	const struct output *o = &t->output;

	return display_is_behind(&t->display) || o->unread || o->drain_until || o->resize.cols ||
	       o->sync.next || o->sync.draining || o->exit.is_draining || o->wants_publication ||
	       o->wants_paint;
}

static bool must_yield(const struct terminal *t, int64_t now_ms)
{
	return t != typed_in && now_ms - typed_ms <= TYPING_MS;
}

/* See that the terminal gets another turn if it needs one. */
static void schedule(struct terminal *t)
{
	if (!has_work(t) || t->output.task.queued || t->output.is_resting)
		return;
	int64_t rest_ms = pace_rest_ms(&t->display.pace);
	if (t->display.cpu_us - t->output.cpu_when_yielded_us >= YIELD_CPU_US) {
		t->output.cpu_when_yielded_us = t->display.cpu_us;
		if (must_yield(t, clock_now_ms()))
			rest_ms = MAX(rest_ms, YIELD_MS);
	}
	t->output.is_resting = rest_ms;
	if (rest_ms)
		timer_start(&t->output.rest_timer, rest_ms);
	else
		run_queue_add(&t->output.task);
}

static void on_rested(void *context)
{
	struct terminal *t = context;

	t->output.is_resting = false;
	run_queue_add(&t->output.task);
}

bool output_is_idle(const struct terminal *t)
{
	return !has_work(t) && !pace_rest_ms(&t->display.pace);
}

/* Whether a step that passes over the whole screen can be taken out of turn. */
static bool may_act_at_once(const struct terminal *t)
{
	return output_is_idle(t) && !pace_worker_is_busy();
}

static void publish_frame(struct terminal *t)
{
	t->output.wants_publication = false;
	if (display_publish_frame(&t->display))
		parked_answer(&t->output.sync.publishing);
	else
		timer_ensure(&t->output.frame_timer, FRAME_MS);
}

void output_publish(struct terminal *t)
{
	if (!t->display.changed || may_act_at_once(t)) {
		publish_frame(t);
		return;
	}
	t->output.wants_publication = true;
	schedule(t);
}

static void on_publish_due(void *context)
{
	output_publish(context);
}

static void on_frame_overdue(void *context)
{
	struct terminal *t = context;

	display_end_frame(&t->display);
	output_publish(t);
}

bool output_may_paint(struct terminal *t)
{
	struct output *o = &t->output;
	bool allowed = o->may_paint || may_act_at_once(t);

	o->may_paint = false;
	o->wants_paint |= !allowed;
	if (!allowed)
		schedule(t);
	return allowed;
}

static void on_stir_due(void *context)
{
	struct terminal *t = context;

	output_publish(t);
	if (t->display.published >= t->output.stir_offset)
		feed_stir(t);
	else
		timer_start(&t->output.stir_timer, STIR_MS);
}

/* After a delay, which keeps the subscribers' wakeups away from a key's echo and bounds them. */
static void notice_stirring(struct terminal *t)
{
	struct output *o = &t->output;
	int64_t last_ms = t->store->ring.last_monotonic_ms;
	bool broke_silence = last_ms - o->heard_ms >= SILENCE_MS;

	o->heard_ms = last_ms;
	if (broke_silence || (t->display.vt && vt_said_offset(t->display.vt) > o->stir_offset)) {
		o->stir_offset = t->display.parsed;
		timer_ensure(&o->stir_timer, STIR_MS);
	}
}

static void after_output(struct terminal *t)
{
	struct output *o = &t->output;

	viewers_update(t);
	terminal_flush_input(t);
	parked_answer(&o->awaits);
	notice_stirring(t);
	if (!t->display.awaits_frame_end) {
		timer_stop(&o->frame_timer);
		parked_answer(&o->sync.publishing);
	}
	if (t->display.changed)
		timer_ensure(&o->publish_timer, PUBLISH_MS);
}

/* While a person types, a flood elsewhere is read at a few megabytes a second. Its program then
 * waits for us, which leaves a core free for each of the five wakeups that an echo takes. */
static void yield_to_typist(struct terminal *t)
{
	struct output *o = &t->output;
	uint64_t head = t->store->ring.head;

	if (!must_yield(t, t->store->ring.last_monotonic_ms)) {
		o->offset_when_yielded = head;
	} else if (head - o->offset_when_yielded >= YIELD_BYTES) {
		o->offset_when_yielded = head;
		io_event_enable(&o->readable, false);
		timer_start(&o->yield_timer, YIELD_MS);
	}
}

static void on_yielded(void *context)
{
	struct terminal *t = context;

	io_event_enable(&t->output.readable, !terminal_has_ended(t));
}

void output_note_keystroke(const struct terminal *t)
{
	typed_in = t;
	typed_ms = clock_now_ms();
}

/* Ends a drain that is complete. */
static bool should_read(struct terminal *t)
{
	struct output *o = &t->output;

	if (o->unread ||
	    (t->store->ring.head < o->drain_until && ring_has_more(t->fds[KEEPER_FD_MASTER])))
		return true;
	o->drain_until = 0;
	return false;
}

/* A read is made only when all before it has been parsed. So a backlog is one read at most, and a
 * program whose output is slow to parse waits for the PTY, as it would on any terminal. */
static void read_and_parse(struct terminal *t, int64_t budget)
{
	while (budget > 0 && !display_is_behind(&t->display) && should_read(t)) {
		t->output.unread = ring_read(t->store, t->fds[KEEPER_FD_MASTER]);
		display_parse(&t->display, &budget);
	}
}

/* One read a turn, so that a flood holds up no other terminal for more than a few microseconds.
 * The watch is edge-triggered: a level-triggered one polls the master again, and polling an empty
 * master sleeps until the kernel's thread has refilled it. */
static void on_readable(void *context)
{
	struct terminal *t = context;
	/* If its output was slow last time, or its screen must be loaded, it may take long. */
	bool at_once =
	        !t->display.is_slow && (t->display.vt ? output_is_idle(t) : may_act_at_once(t));

	t->output.unread = true;
	if (at_once) {
		read_and_parse(t, DISPLAY_TURN_WORK);
		after_output(t);
		yield_to_typist(t);
	}
	schedule(t);
}

static void set_pty_size(const struct terminal *t, unsigned cols, unsigned rows)
{
	struct winsize size = { .ws_row = rows, .ws_col = cols };

	ioctl(t->fds[KEEPER_FD_MASTER], TIOCSWINSZ, &size);
}

/* Returns whether that changed anything. */
static bool resize_screen(struct terminal *t)
{
	struct output *o = &t->output;
	bool differs = o->resize.cols != t->display.cols || o->resize.rows != t->display.rows;

	if (differs) {
		display_resize(&t->display, o->resize.cols, o->resize.rows);
		timer_ensure(&o->stir_timer, STIR_MS);
	}
	o->resize.cols = o->resize.rows = 0;
	parked_answer(&o->resize.calls);
	return differs;
}

void output_resize(struct terminal *t, unsigned cols, unsigned rows, struct call *call)
{
	struct output *o = &t->output;
	bool at_once = may_act_at_once(t);

	if (!o->resize.cols && cols == t->display.cols && rows == t->display.rows) {
		if (call)
			call_reply(call, NULL);
		return;
	}
	if (!o->resize.cols)
		o->resize.start = wait_begin(t);
	o->resize.cols = cols;
	o->resize.rows = rows;
	if (call)
		parked_add(&o->resize.calls, call);
	set_pty_size(t, cols, rows);
	if (at_once && resize_screen(t))
		after_output(t);
	schedule(t);
}

bool output_will_resize_to(const struct terminal *t, unsigned cols, unsigned rows)
{
	return t->output.resize.cols == cols && t->output.resize.rows == rows;
}

static void begin_syncs(struct terminal *t)
{
	struct output *o = &t->output;

	if (o->sync.draining || !o->sync.next)
		return;
	parked_move(&o->sync.next, &o->sync.draining);
	o->sync.start = wait_begin(t);
	if (!terminal_has_ended(t) && !o->exit.is_draining)
		o->drain_until = t->store->ring.head + SYNC_BYTES;
}

static void end_syncs(struct terminal *t)
{
	struct output *o = &t->output;

	if (!o->sync.draining ||
	    (o->drain_until && !wait_is_over(t, o->sync.start, REQUEST_WAIT_MS)))
		return;
	/* The caller must not take the time for which we have not been reading for silence. */
	if (o->drain_until)
		ring_note_activity(t->store);
	if (!o->exit.is_draining)
		o->drain_until = 0;
	parked_move(&o->sync.draining, &o->sync.publishing);
	o->wants_publication = true;
}

/* The bytes still go into the ring, for those who read the raw output. */
static void skip_last_output(struct terminal *t)
{
	/* The ring has room for this much after a publication. */
	display_publish_anyway(&t->display);
	t->output.drain_until = t->display.parsed + DRAIN_BYTES;
	for (t->output.unread = false; should_read(t);)
		ring_read(t->store, t->fds[KEEPER_FD_MASTER]);
	display_skip_last_output(&t->display);
}

static void end_if_drained(struct terminal *t)
{
	struct output *o = &t->output;
	int64_t limit_ms = t->ending.kind == ENDING_CODE ? EXITED_WAIT_MS : SIGNALLED_WAIT_MS;

	if (!o->exit.is_draining || (o->drain_until && !wait_is_over(t, o->exit.start, limit_ms)))
		return;
	if (o->drain_until)
		skip_last_output(t);
	if (o->resize.cols)
		resize_screen(t);
	display_publish_anyway(&t->display);
	t->store->ending.value = t->ending.value;
	IN_ORDER();
	t->store->ending.kind = t->ending.kind;
	o->exit.is_draining = o->unread = false;
	parked_move(&o->sync.next, &o->sync.draining);
	io_event_enable(&o->readable, false);
	input_discard(t->store);
	terminal_tell_of_input(t);
}

/* One budget of parsing, and at most one each of the steps that cannot be cut short. */
static void take_turn(struct terminal *t)
{
	struct output *o = &t->output;
	int64_t budget = DISPLAY_TURN_WORK;

	begin_syncs(t);
	display_parse(&t->display, &budget);
	if (o->resize.cols &&
	    (!display_is_behind(&t->display) || wait_is_over(t, o->resize.start, REQUEST_WAIT_MS)))
		resize_screen(t);
	read_and_parse(t, budget);
	end_if_drained(t);
	end_syncs(t);
	if (o->wants_publication)
		publish_frame(t);
	if (o->wants_paint)
		viewers_rotate(t);
	o->wants_paint = false;
	o->may_paint = true;
	after_output(t);
	o->may_paint = false;
	schedule(t);
}

static void on_turn(void *context)
{
	struct terminal *t = context;
	bool had_ended = terminal_has_ended(t);

	if (pace_rest_ms(&t->display.pace)) {
		schedule(t);
		return;
	}
	take_turn(t);
	if (had_ended || !terminal_has_ended(t))
		return;
	if (t->store->released)
		keeper_link_release(t);
	else if (!spawn_is_pending(t->id))
		feed_announce(t);
}

void output_sync(struct terminal *t, struct call *call)
{
	bool at_once = may_act_at_once(t);

	parked_add(&t->output.sync.next, call);
	if (at_once)
		take_turn(t);
	else
		schedule(t);
}

static void on_all_synced(void *context)
{
	struct call *call = context;

	free(call->data);
	call_reply(call, NULL);
}

void output_sync_all(struct call *call)
{
	struct terminal *t;
	bool any_queued = false;

	TAILQ_FOREACH(t, &terminals, entry) {
		if (!t->started)
			continue;
		output_publish(t);
		t->output.wants_publication |= display_is_behind(&t->display);
		any_queued |= t->output.task.queued;
	}
	if (!any_queued) {
		call_reply(call, NULL);
		return;
	}
	struct task *last = call->data = xcalloc(1, sizeof *last);
	*last = (struct task){ .fn = on_all_synced, .context = call };
	run_queue_add(last);
}

void output_await(struct terminal *t, struct call *call)
{
	parked_add(&t->output.awaits, call);
}

void output_finish(struct terminal *t)
{
	struct output *o = &t->output;
	bool at_once = output_is_idle(t);

	if (o->exit.is_draining)
		return;
	o->exit.is_draining = true;
	o->exit.start = wait_begin(t);
	o->drain_until = t->store->ring.head + DRAIN_BYTES;
	if (at_once)
		take_turn(t);
	else
		schedule(t);
}

void output_start(struct terminal *t)
{
	struct output *o = &t->output;

	io_event_init(&o->readable, t->fds[KEEPER_FD_MASTER], EV_READ | EV_ET, on_readable, t);
	timer_init(&o->rest_timer, on_rested, t);
	timer_init(&o->yield_timer, on_yielded, t);
	timer_init(&o->publish_timer, on_publish_due, t);
	timer_init(&o->frame_timer, on_frame_overdue, t);
	timer_init(&o->stir_timer, on_stir_due, t);
	o->task = (struct task){ .fn = on_turn, .context = t };
	o->heard_ms = t->store->ring.last_monotonic_ms;

	/* The last worker may have been killed halfway through a resize. */
	set_pty_size(t, t->display.cols, t->display.rows);
	io_event_enable(&o->readable, !terminal_has_ended(t));
	after_output(t);
	schedule(t);
}

void output_stop(struct terminal *t)
{
	struct output *o = &t->output;
	struct timer *timers[] = { &o->rest_timer, &o->yield_timer, &o->publish_timer,
		                   &o->frame_timer, &o->stir_timer };
	struct call **calls[] = { &o->sync.publishing, &o->sync.draining, &o->sync.next };

	io_event_free(&o->readable);
	for (size_t i = 0; i < COUNT(timers); i++)
		timer_free(timers[i]);
	for (size_t i = 0; i < COUNT(calls); i++)
		parked_answer(calls[i]);
	run_queue_remove(&o->task);
}
