/* window.h: the user's real terminal, which is put in raw mode and later restored. Output is
 * buffered, so a slow terminal never blocks the viewer. picture.h draws in it. */
#pragma once
#include <poll.h>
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
	bool is_raw;
	unsigned cols, rows;

	struct modes modes; /* as programs and views have set them */
	unsigned own_modes; /* enum own_mode: those that we keep on whatever they do */
	bool has_saved_title;
	struct buf unwritten;
	size_t written;      /* how much of unwritten has been written */
	struct buf inserted; /* our own sequences, until the program is between two of its own */

	struct keyboard keyboard;
	struct buf typed;   /* whole tokens; the owner takes from the front */
	bool is_input_full; /* the owner can take no more, so a paste waits in the terminal */
	int64_t probed_ms, flush_due_ms;

	/* For picture.c. */
	bool shows_terminal;  /* the main screen no longer shows just the user's shell */
	bool is_synchronized; /* we have begun a synchronized update */
	unsigned own_rows;    /* at most so many rows at the top are still the user's own */
	unsigned pulled_rows; /* and so many more may have come back from the scrollback, as it grew
	                       */
	unsigned covered_rows; /* at the bottom, by a note */
	char *heading;         /* to put above the next repaint; may be NULL */

	/* Events for the owner, which clears the first two. */
	int64_t resize_due_ms;     /* when to report a resize (debounced); else 0 */
	bool has_new_probe_result; /* keyboard.probe.facts is to be sent to kaval */
	int ended_by;              /* a signal, SIGHUP also for the end of input; else 0 */
};

/* Also sends the first probe. reads_keys is as for window_set_reads_keys. */
int window_open(struct window *w, bool reads_keys, struct error *err);
/* Undo every mode, ours too, and then write message, which may be NULL. */
void window_restore(struct window *w, const char *message);
void window_close(struct window *w);

/* Whether kolu reads the keys: for a control key, or for a view of its own. Pastes are then marked.
 */
void window_set_reads_keys(struct window *w, bool reads_keys);
/* Queue output. The modes that it sets are undone later. */
void window_write(struct window *w, struct bytes data);
/* Undo the modes that programs and views have set. */
void window_undo_modes(struct window *w);
/* Have the title put back at the end. */
void window_save_title(struct window *w);
void window_set_title(struct window *w, const char *title);
/* Nothing is drawn. */
void window_notify(struct window *w, const char *title, const char *body);
/* Ask where the cursor is, which every terminal answers. keyboard.probe.unanswered counts it. */
void window_ping(struct window *w);
/* Write what the terminal takes now. It is behind if that was not all. */
void window_flush(struct window *w);
bool window_is_behind(const struct window *w);

enum { WINDOW_POLL_FDS = 3 };
/* Write what the terminal takes, and poll until the deadline. The first WINDOW_POLL_FDS entries are
 * filled in and handled here; the others are the caller's. */
void window_wait(struct window *w, struct pollfd *polled, size_t count, int64_t deadline_ms);
/* The same for the window alone. */
void window_wait_alone(struct window *w, int64_t deadline_ms);
/* Wait a moment for the terminal to answer the probe. */
void window_await_probe(struct window *w);

/* Give the terminal back to the user's shell, and stop as at Ctrl+Z until we are continued. */
void window_suspend(struct window *w);
bool window_is_in_background(void);
/* Stay stopped while in the background, and then take the terminal again, unless ended_by is set.
 */
void window_resume(struct window *w);
