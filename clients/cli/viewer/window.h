/* window.h: the user's real terminal, which is put in raw mode and later restored. Output is
 * buffered, so a slow terminal never blocks the viewer. */
#pragma once
#include <signal.h>
#include <termios.h>

#include "clients/cli/viewer/keyboard.h"
#include "clients/cli/viewer/modes.h"
#include "proto/lib/error.h"

struct window {
	int out;     /* stdout, reopened as non-blocking if that is possible */
	int signals; /* a signalfd */
	struct termios saved_termios;
	sigset_t saved_mask;
	unsigned cols, rows;

	struct modes modes;
	struct buf unwritten;
	size_t written;      /* how much of unwritten has been written */
	bool shows_terminal; /* the main screen no longer shows the user's shell */
	bool is_initialized; /* we have enabled theme reports, and saved the title */

	struct keyboard keyboard;
	struct buf typed; /* for the program; the owner takes from the front */
	int64_t probed_ms, flush_due_ms;
	bool wants_probe;

	/* Events for the owner, which clears the first two. */
	int64_t resize_due_ms;     /* when to report a resize (debounced); else 0 */
	bool has_new_probe_result; /* keyboard.probe.facts is to be sent to kaval */
	int ended_by;              /* a signal, SIGHUP also for the end of input; else 0 */
};

/* Also sends the first probe. */
int window_open(struct window *w, struct error *err);
/* Undo every mode, then write message, which may be NULL. */
void window_restore(struct window *w, const char *message);
void window_close(struct window *w);

enum output_kind {
	SHOW_MORE,
	SHOW_REPAINT, /* starts from default modes */
	SHOW_CLIPPED, /* the first clipped repaint; these stay out of the scrollback */
};
void window_show(struct window *w, struct bytes data, enum output_kind kind);
/* Draw a note over the bottom right corner, without moving the cursor. */
void window_note(struct window *w, const char *text);
/* The same after the output has broken off, perhaps within a sequence or a synchronized update.
 * The output cannot be resumed after this; the caller must get a repaint. */
void window_interrupt(struct window *w, const char *text);
bool window_is_behind(const struct window *w);

/* Poll the window and the descriptor `other` (-1 for none) until the deadline. Handles the window's
 * events, and returns those of `other`. */
short window_wait(struct window *w, int other, short events, int64_t deadline_ms);
