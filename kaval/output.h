/* output.h: take a terminal's output from its PTY to its published screen, without holding up any
 * other terminal. A terminal is in one of three states:
 *
 *   idle       Output is read and parsed as it arrives, and requests are served at once. Work
 *              that does not fit into one turn of the loop makes the terminal queued.
 *   queued     It waits in the run queue for its next turn. Unparsed output stays in the ring, and
 *              the PTY is not read until that is parsed. Requests to resize, publish or paint are
 *              merged, and each turn serves them once. With no work left, it is idle again.
 *   throttled  It has work, but has used up its CPU budget (cpu_budget.h), is being paced
 *              (backlog.h), or is slow to parse while a person types in another terminal. A timer
 *              makes it queued.
 *
 * A *drain* reads the PTY until it is empty. A sync and an exit each begin with one. */
#pragma once
#include "kaval/backlog.h"
#include "kaval/run_queue.h"
#include "proto/verbs/server.h"

struct terminal;

/* When a wait for the parser began, by the clock and by the emulator's CPU time. */
struct wait_start {
	int64_t clock_ms, cpu_us;
};

/* Embedded in its terminal, and private to output.c. */
struct output {
	struct io_event readable;
	struct timer throttle_timer, yield_timer, publish_timer, frame_timer, notify_timer;
	struct queued_task task;
	bool is_throttled;
	bool unread;          /* the PTY has signalled output that has not been read */
	uint64_t drain_until; /* if not 0, read until the PTY is empty, up to this offset */
	uint64_t offset_when_yielded;
	int64_t cpu_when_yielded_us;
	bool wants_publication, wants_paint;
	bool may_paint; /* its turn has come, and has not been used for a paint yet */

	struct {
		unsigned cols, rows; /* 0 unless the screen has yet to follow the PTY */
		struct wait_start start;
		struct call *calls;
	} resize;
	struct {
		/* Calls that wait for the next drain, for the present one, and for the end of a
		 * synchronized update. */
		struct call *next, *draining, *publishing;
		struct wait_start start;
	} sync;
	struct {
		bool is_draining;
		struct wait_start start;
	} exit;
	struct call *waiters;

	int64_t last_output_ms;
	struct pacing pacing;
	uint64_t announced_generation; /* the store's, when the backlog was last checked */
	uint64_t notify_offset;        /* subscribers are notified once this offset is published */
};

struct output_events {
	/* The screen may have changed, or a paint that was put off is now allowed. */
	void (*update_viewers)(struct terminal *t);
	/* A turn has time for one paint, so the handler lets another viewer go first. */
	void (*paint_was_put_off)(struct terminal *t);
	/* The exit has been recorded, after output_finish returned. The handler may free t. */
	void (*ended)(struct terminal *t);
};

void output_init(const struct output_events *handlers);
/* The terminal's emulator must be open. */
void output_start(struct terminal *t);
/* Harmless if it was never started. */
void output_stop(struct terminal *t);
/* If the process has ended, drain its output and then record the exit in the store. If that takes
 * further turns, the last of them calls output_events.ended. */
void output_finish(struct terminal *t);

/* As backlog_set. padi has made progress. */
void output_keep(struct terminal *t, unsigned keeps, uint64_t offset, uint64_t line);

bool output_is_idle(const struct terminal *t);
/* A person has typed here, and awaits the echo. */
void output_note_keystroke(const struct terminal *t);

/* Publish the screen, now or in the terminal's next turn. */
void output_publish(struct terminal *t);
/* Whether a viewer may be painted now. If not, update_viewers is called in the next turn. */
bool output_may_paint(struct terminal *t);
/* The PTY gets the size at once. The screen gets it after the output that has been read, and then
 * call, which may be NULL, is answered. The same size again does nothing, as each SIGWINCH makes a
 * program redraw. */
void output_resize(struct terminal *t, unsigned cols, unsigned rows, struct call *call);
/* Whether the screen is about to take this size. */
bool output_will_resize_to(const struct terminal *t, unsigned cols, unsigned rows);

/* Answer the call once the store shows all the output so far; or, if that is slow to parse, after a
 * quarter of a second, with as much as has been. */
void output_sync(struct terminal *t, struct call *call);
/* Answer the call once each terminal that is not throttled has published what it has parsed. */
void output_sync_all(struct call *call);
/* Answer the call at the next output, or the end. */
void output_await(struct terminal *t, struct call *call);
