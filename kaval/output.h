/* output.h: take a terminal's output from its PTY to its published screen, without holding up any
 * other terminal.
 *
 * A terminal is in one of three states:
 *
 *   idle      Output is read and parsed as it arrives, and requests are met at once.
 *   queued    It has more to do than one turn allows, and waits in the run queue for the next. The
 *             rest of its output stays in the ring, and its PTY is not read until that is parsed.
 *             Requests to resize, publish or paint are noted, and each turn meets them once.
 *   resting   It has had its share of time (pace.h), or a person is typing in another terminal. A
 *             timer makes it queued. */
#pragma once
#include "kaval/run_queue.h"
#include "proto/verbs/server.h"

struct terminal;

/* When a wait for the parser began, by the clock and by the display's CPU time. */
struct wait_start {
	int64_t clock_ms, cpu_us;
};

/* Embedded in its terminal, and private to output.c. */
struct output {
	struct io_event readable;
	struct timer rest_timer, yield_timer, publish_timer, frame_timer, stir_timer;
	struct task task;
	bool is_resting;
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
		/* Those that came too late for the present drain; that wait for it to end; and that
		 * wait for the end of a synchronized update. */
		struct call *next, *draining, *publishing;
		struct wait_start start;
	} sync;
	struct {
		bool is_draining;
		struct wait_start start;
	} exit;
	struct call *awaits;

	int64_t heard_ms;     /* when it last had output */
	uint64_t stir_offset; /* subscribers are told once this much is published */
};

/* The terminal's display is open. */
void output_start(struct terminal *t);
/* Harmless if it was never started. */
void output_stop(struct terminal *t);
/* The process has ended. Read the last output, then make the end known. If that takes further
 * turns, the last of them also announces the terminal, or closes it if it has been released. */
void output_finish(struct terminal *t);

bool output_is_idle(const struct terminal *t);
/* A person has typed here, and awaits the echo. */
void output_note_keystroke(const struct terminal *t);

/* Publish the screen, now or in the terminal's next turn. */
void output_publish(struct terminal *t);
/* Whether a viewer may be painted now. If not, viewers_update is called in the next turn. */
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
/* Answer the call once each terminal that is not resting has published what it has parsed. */
void output_sync_all(struct call *call);
/* Answer the call at the next output, or the end. */
void output_await(struct terminal *t, struct call *call);
