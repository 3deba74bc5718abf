/* viewer/window.h: the user's real terminal, in raw mode, and left as it was found. */
#pragma once
#include <signal.h>
#include <termios.h>

#include "clients/cli/viewer/keyboard.h"
#include "clients/cli/viewer/modes.h"
#include "proto/lib/error.h"

struct window {
	int out; /* non-blocking where that can be had without changing the caller's descriptor */
	int signals; /* a signalfd */
	struct termios found;
	sigset_t found_mask;
	unsigned cols, rows;

	struct modes modes;
	struct buf unwritten;
	size_t written; /* of unwritten */
	bool mirrors;   /* the main screen is the terminal's, no longer the user's own */
	bool dressed;   /* we have asked for reports, and saved the title */

	struct keyboard keyboard;
	struct buf typed; /* for the program; the owner takes from the front */
	int64_t probed_ms, flush_due_ms;
	bool wants_probe;

	/* What has happened. The owner clears the first two. */
	int64_t resize_due_ms; /* a burst of resizes counts once, at this time; else 0 */
	bool learned;          /* keyboard.probe.facts has news */
	int ended_by;          /* a signal, SIGHUP also for the end of input; else 0 */
};

/* Also sends the first probe. */
int window_open(struct window *w, struct error *err);
/* Undo every mode, then write farewell, which may be NULL. */
void window_restore(struct window *w, const char *farewell);
void window_close(struct window *w);

enum showing {
	SHOW_MORE,
	SHOW_REPAINT, /* which starts from default modes */
	SHOW_CLIPPED, /* the first of such pictures, which are kept out of the window's scrollback
	               */
};
void window_show(struct window *w, struct bytes data, enum showing showing);
/* Lay a note over the bottom right corner, moving nothing. */
void window_note(struct window *w, const char *text);
/* The same where the output has broken off, perhaps within a sequence or a synchronized update.
 * Only a repaint may follow. */
void window_interrupt(struct window *w, const char *text);
bool window_is_behind(const struct window *w);

/* Wait for the window, for events on other (-1 for none), or until the deadline, and do the
 * window's part. Returns other's events. */
short window_wait(struct window *w, int other, short events, int64_t deadline_ms);
