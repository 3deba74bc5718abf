#include "kaval/output.h"

#include <sys/ioctl.h>

#include "kaval/call_list.h"
#include "kaval/input.h"
#include "kaval/ring.h"
#include "kaval/store_alloc.h"
#include "kaval/subscription.h"
#include "proto/lib/clock.h"

enum {
	SYNC_BYTES = 64 * KIB,
	DRAIN_BYTES = MIB, /* more than a PTY holds */
	PUBLISH_MS = 250,  /* readers that need it sooner call pty_sync */
	NOTIFY_MS = 15,
	SILENCE_MS = 900,
	FRAME_MS = 500,
	TYPING_MS = 250,
	YIELD_BYTES = 4 * KIB,
	YIELD_CPU_US = 500,
	YIELD_MS = 1,
	/* How long a request or an exit waits for output that is slow to parse. A killed process
	 * gets less time than one that exited, as somebody is likely to be waiting for its end. */
	REQUEST_WAIT_MS = 250,
	SIGNALLED_WAIT_MS = 1000,
	EXITED_WAIT_MS = 3000,
	WAIT_PER_CPU_TIME = 10,
};

static_assert(DRAIN_BYTES + RING_READ_MAX < STORE_RING_SIZE, "skipped output fits the ring");

static const struct output_events *events;
static const void *typed_in; /* the terminal of the latest key; never dereferenced */
static int64_t typed_ms = INT64_MIN / 2;

static struct wait_start wait_begin(const struct terminal *t)
{
	return (struct wait_start){ clock_now_ms(), t->emulator.cpu_us };
}

/* A timeout by the clock alone would cut off ordinary output after a suspend, or on a busy machine.
 * So at least a tenth of the limit must have been CPU time for this terminal. */
static bool has_timed_out(const struct terminal *t, struct wait_start start, int64_t limit_ms)
{
	int64_t cpu_ms = (t->emulator.cpu_us - start.cpu_us) / 1000;

	return cpu_ms * WAIT_PER_CPU_TIME >= limit_ms &&
	       clock_now_ms() - start.clock_ms >= limit_ms;
}

static bool has_work(const struct terminal *t)
{
	const struct output *o = &t->output;

	return emulator_is_behind(&t->emulator) || o->unread || o->drain_until || o->resize.cols ||
	       o->sync.next || o->sync.draining || o->exit.is_draining || o->wants_publication ||
	       o->wants_paint;
}

static bool must_yield(const struct terminal *t, int64_t now_ms)
{
	return t != typed_in && now_ms - typed_ms <= TYPING_MS;
}

/* Give the terminal another turn if it needs one. */
static void schedule(struct terminal *t)
{
	if (!has_work(t) || t->output.task.queued || t->output.is_throttled)
		return;
	int64_t pause_ms = backlog_pause_ms(&t->emulator.history, &t->output.pacing);
	int64_t delay_ms = cpu_budget_delay_ms(&t->emulator.cpu_budget);

	delay_ms = MAX(delay_ms, pause_ms);
	if (t->emulator.cpu_us - t->output.cpu_when_yielded_us >= YIELD_CPU_US) {
		t->output.cpu_when_yielded_us = t->emulator.cpu_us;
		if (must_yield(t, clock_now_ms()))
			delay_ms = MAX(delay_ms, YIELD_MS);
	}
	t->output.is_throttled = delay_ms;
	if (delay_ms)
		timer_start(&t->output.throttle_timer, delay_ms);
	else
		run_queue_add(&t->output.task);
}

static void on_throttle_over(void *context)
{
	struct terminal *t = context;

	t->output.is_throttled = false;
	run_queue_add(&t->output.task);
}

bool output_is_idle(const struct terminal *t)
{
	return !has_work(t) && !cpu_budget_delay_ms(&t->emulator.cpu_budget);
}

/* Whether a whole-screen step may run now, without going through the run queue. */
static bool may_act_at_once(const struct terminal *t)
{
	return output_is_idle(t) && !cpu_budget_worker_is_over();
}

static void publish_frame(struct terminal *t)
{
	t->output.wants_publication = false;
	if (emulator_publish_frame(&t->emulator))
		call_list_reply(&t->output.sync.publishing);
	else
		timer_ensure(&t->output.frame_timer, FRAME_MS);
}

void output_publish(struct terminal *t)
{
	if (!t->emulator.changed || may_act_at_once(t)) {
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

	emulator_end_frame(&t->emulator);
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

static void on_notify_due(void *context)
{
	struct terminal *t = context;

	output_publish(t);
	if (t->emulator.published >= t->output.notify_offset)
		subscription_notify(t);
	else
		timer_start(&t->output.notify_timer, NOTIFY_MS);
}

/* Notify subscribers when output follows a silence, or the program has reported a title, a mark or
 * a status. The delay limits their wakeups, and keeps those away from a key's echo. */
static void schedule_notify(struct terminal *t)
{
	struct output *o = &t->output;
	int64_t last_ms = t->store->ring.last_monotonic_ms;
	bool broke_silence = last_ms - o->last_output_ms >= SILENCE_MS;

	o->last_output_ms = last_ms;
	if (broke_silence ||
	    (t->emulator.vt && vt_metadata_offset(t->emulator.vt) > o->notify_offset)) {
		o->notify_offset = t->emulator.parsed;
		timer_ensure(&o->notify_timer, NOTIFY_MS);
	}
}

/* At most once for each publication. A notification that padi misses is made up for by the next. */
static void announce_backlog(struct terminal *t)
{
	if (t->output.announced_generation == t->store->generation)
		return;
	t->output.announced_generation = t->store->generation;
	if (backlog_is_due(&t->emulator.history))
		subscription_notify_backlog(t);
}

static void after_output(struct terminal *t)
{
	struct output *o = &t->output;

	events->update_viewers(t);
	terminal_flush_input(t);
	call_list_reply(&o->waiters);
	schedule_notify(t);
	announce_backlog(t);
	if (!t->emulator.awaits_frame_end) {
		timer_stop(&o->frame_timer);
		call_list_reply(&o->sync.publishing);
	}
	if (t->emulator.changed)
		timer_ensure(&o->publish_timer, PUBLISH_MS);
}

/* While a person types, a flood elsewhere is read at a few megabytes a second. Its program then
 * waits for us, which leaves a core free for each of the five wakeups that an echo takes. */
static void yield_to_typing(struct terminal *t)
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

/* Also ends a drain that has emptied the PTY or reached its limit. */
static bool should_read(struct terminal *t)
{
	struct output *o = &t->output;

	if (o->unread ||
	    (t->store->ring.head < o->drain_until && ring_has_more(t->fds[KEEPER_FD_MASTER])))
		return true;
	o->drain_until = 0;
	return false;
}

/* A read is made only when all before it has been parsed. So one read at most is unparsed, and a
 * program whose output is slow to parse waits for the PTY, as it would on any terminal. */
static void read_and_parse(struct terminal *t, int64_t budget)
{
	while (budget > 0 && !emulator_is_behind(&t->emulator) && should_read(t)) {
		t->output.unread = ring_read(t->store, t->fds[KEEPER_FD_MASTER]);
		emulator_parse(&t->emulator, &budget);
	}
}

/* One read per turn, so that a flood holds up no other terminal for more than a few microseconds.
 * The event is edge-triggered: a level-triggered one polls the master again, and polling an empty
 * master sleeps until the kernel's thread has refilled it. */
static void on_readable(void *context)
{
	struct terminal *t = context;
	/* Output that was slow last time, or that needs the screen loaded first, may take long. */
	bool at_once = !t->emulator.is_slow &&
	               (t->emulator.vt ? output_is_idle(t) : may_act_at_once(t)) &&
	               !backlog_is_pacing(&t->emulator.history, &t->output.pacing);

	t->output.unread = true;
	if (at_once) {
		read_and_parse(t, EMULATOR_TURN_WORK);
		after_output(t);
		yield_to_typing(t);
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
	bool differs = o->resize.cols != t->emulator.cols || o->resize.rows != t->emulator.rows;

	if (differs) {
		emulator_resize(&t->emulator, o->resize.cols, o->resize.rows);
		timer_ensure(&o->notify_timer, NOTIFY_MS);
	}
	o->resize.cols = o->resize.rows = 0;
	call_list_reply(&o->resize.calls);
	return differs;
}

void output_resize(struct terminal *t, unsigned cols, unsigned rows, struct call *call)
{
	struct output *o = &t->output;
	bool at_once = may_act_at_once(t);

	if (!o->resize.cols && cols == t->emulator.cols && rows == t->emulator.rows) {
		if (call)
			call_reply(call, NULL);
		return;
	}
	if (!o->resize.cols)
		o->resize.start = wait_begin(t);
	o->resize.cols = cols;
	o->resize.rows = rows;
	if (call)
		call_list_add(&o->resize.calls, call);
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
	call_list_move(&o->sync.next, &o->sync.draining);
	o->sync.start = wait_begin(t);
	if (!terminal_has_ended(t) && !o->exit.is_draining)
		o->drain_until = t->store->ring.head + SYNC_BYTES;
}

static void end_syncs(struct terminal *t)
{
	struct output *o = &t->output;

	if (!o->sync.draining ||
	    (o->drain_until && !has_timed_out(t, o->sync.start, REQUEST_WAIT_MS)))
		return;
	/* After a timeout, output is pending. The caller must not take the gap for silence. */
	if (o->drain_until)
		ring_note_activity(t->store);
	if (!o->exit.is_draining)
		o->drain_until = 0;
	call_list_move(&o->sync.draining, &o->sync.publishing);
	o->wants_publication = true;
}

/* The bytes still go into the ring, for those who read the raw output. */
static void skip_last_output(struct terminal *t)
{
	/* The ring has room for this much after a publication. */
	emulator_force_publish(&t->emulator);
	t->output.drain_until = t->emulator.parsed + DRAIN_BYTES;
	for (t->output.unread = false; should_read(t);)
		ring_read(t->store, t->fds[KEEPER_FD_MASTER]);
	emulator_skip_last_output(&t->emulator);
}

static void end_if_drained(struct terminal *t)
{
	struct output *o = &t->output;
	int64_t limit_ms = t->exit_info.kind == EXIT_BY_CODE ? EXITED_WAIT_MS : SIGNALLED_WAIT_MS;

	if (!o->exit.is_draining || (o->drain_until && !has_timed_out(t, o->exit.start, limit_ms)))
		return;
	if (o->drain_until)
		skip_last_output(t);
	if (o->resize.cols)
		resize_screen(t);
	emulator_force_publish(&t->emulator);
	t->store->exit_info.value = t->exit_info.value;
	IN_ORDER();
	t->store->exit_info.kind = t->exit_info.kind;
	o->exit.is_draining = o->unread = false;
	call_list_move(&o->sync.next, &o->sync.draining);
	io_event_enable(&o->readable, false);
	input_discard(t->store);
	call_list_reply(&t->input_waiters);
}

/* One budget of parsing, and at most one resize, one publication and one paint. */
static void take_turn(struct terminal *t)
{
	struct output *o = &t->output;
	int64_t budget = EMULATOR_TURN_WORK;

	begin_syncs(t);
	emulator_parse(&t->emulator, &budget);
	if (o->resize.cols && (!emulator_is_behind(&t->emulator) ||
	                       has_timed_out(t, o->resize.start, REQUEST_WAIT_MS)))
		resize_screen(t);
	read_and_parse(t, budget);
	end_if_drained(t);
	end_syncs(t);
	if (o->wants_publication)
		publish_frame(t);
	if (o->wants_paint)
		events->paint_was_put_off(t);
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

	if (cpu_budget_delay_ms(&t->emulator.cpu_budget)) {
		schedule(t);
		return;
	}
	take_turn(t);
	if (!had_ended && terminal_has_ended(t))
		events->ended(t);
}

void output_sync(struct terminal *t, struct call *call)
{
	bool at_once = may_act_at_once(t);

	call_list_add(&t->output.sync.next, call);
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
		t->output.wants_publication |= emulator_is_behind(&t->emulator);
		any_queued |= t->output.task.queued;
	}
	if (!any_queued) {
		call_reply(call, NULL);
		return;
	}
	struct queued_task *last = call->data = xcalloc(1, sizeof *last);
	*last = (struct queued_task){ .fn = on_all_synced, .context = call };
	run_queue_add(last);
}

void output_await(struct terminal *t, struct call *call)
{
	call_list_add(&t->output.waiters, call);
}

void output_keep(struct terminal *t, unsigned keeps, uint64_t offset, uint64_t line)
{
	backlog_set(t->store, keeps, offset, line);
	t->output.pacing = (struct pacing){ 0 };
	if (t->emulator.history.lines > STORE_HISTORY_LINES)
		terminal_schedule_compaction(t);
}

void output_finish(struct terminal *t)
{
	struct output *o = &t->output;
	bool at_once = output_is_idle(t);

	if (t->exit_info.kind == EXIT_NONE || terminal_has_ended(t) || o->exit.is_draining)
		return;
	o->exit.is_draining = true;
	o->exit.start = wait_begin(t);
	o->drain_until = t->store->ring.head + DRAIN_BYTES;
	if (at_once)
		take_turn(t);
	else
		schedule(t);
}

void output_init(const struct output_events *handlers)
{
	events = handlers;
}

void output_start(struct terminal *t)
{
	struct output *o = &t->output;

	io_event_init(&o->readable, t->fds[KEEPER_FD_MASTER], EV_READ | EV_ET, on_readable, t);
	timer_init(&o->throttle_timer, on_throttle_over, t);
	timer_init(&o->yield_timer, on_yielded, t);
	timer_init(&o->publish_timer, on_publish_due, t);
	timer_init(&o->frame_timer, on_frame_overdue, t);
	timer_init(&o->notify_timer, on_notify_due, t);
	o->task = (struct queued_task){ .fn = on_turn, .context = t };
	o->last_output_ms = t->store->ring.last_monotonic_ms;

	/* The last worker may have been killed halfway through a resize. */
	set_pty_size(t, t->emulator.cols, t->emulator.rows);
	io_event_enable(&o->readable, !terminal_has_ended(t));
	after_output(t);
	schedule(t);
}

void output_stop(struct terminal *t)
{
	struct output *o = &t->output;
	struct timer *timers[] = { &o->throttle_timer, &o->yield_timer, &o->publish_timer,
		                   &o->frame_timer, &o->notify_timer };
	struct call **calls[] = { &o->sync.publishing, &o->sync.draining, &o->sync.next };

	io_event_free(&o->readable);
	for (size_t i = 0; i < COUNT(timers); i++)
		timer_free(timers[i]);
	for (size_t i = 0; i < COUNT(calls); i++)
		call_list_reply(calls[i]);
	run_queue_remove(&o->task);
}
