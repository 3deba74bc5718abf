/* logged_terminal.h: a bare terminal with a log in a real folder, and a model of both: all that was
 * printed. It does padi's part without an event loop. Every call aborts if it fails. */
#pragma once
#include "padi/log/history.h"
#include "padi/log/writer.h"
#include "test/support/bare_terminal.h"

/* Make a temporary folder the state root, and remove it. They fit cmocka's group fixtures. */
int log_root_make(void **state);
int log_root_remove(void **state);
/* Make a log forget all that is not in its files, as in a new padi. */
void log_reload(struct log *log);

struct logged_terminal {
	struct bare_terminal bare;
	struct log *log;
	struct log_budget budget; /* ample at first */

	struct buf output;
	struct buf text;      /* the logical lines without styles, each ended by '\n' */
	struct buf line_ends; /* a size_t for each, in text */
	uint64_t cleared;     /* the lines before this were erased */
};

/* Each has a new id. Closing removes its files. */
void logged_open(struct logged_terminal *t, unsigned cols, unsigned rows);
void logged_close(struct logged_terminal *t);

/* The text must not end with a space. colour is an SGR parameter, or 0 for none. */
void logged_print_line(struct logged_terminal *t, struct bytes text, unsigned colour);
/* Random letters. With len 0, each line is its number instead, and fits on a row. */
void logged_print_lines(struct logged_terminal *t, size_t count, size_t len);
/* Print a line so long that kaval splits it, and settle it. The model takes over the splits. */
void logged_print_split_line(struct logged_terminal *t, size_t len);
/* Erase the history, with CSI 3 J. */
void logged_clear(struct logged_terminal *t);

uint64_t logged_line_count(const struct logged_terminal *t);
/* The model's text of the lines [from, to). */
struct bytes logged_lines(const struct logged_terminal *t, uint64_t from, uint64_t to);

/* Copy what is published to the log, and tell the store how far that has got. */
struct log_state logged_copy(struct logged_terminal *t, enum log_amount amount);
/* Publish first. */
struct log_state logged_publish_and_copy(struct logged_terminal *t, enum log_amount amount);
/* Publish, and write the screen's file, with what the log lacks. */
void logged_save(struct logged_terminal *t);
/* Go on in a new store, from the saved screen and the log. The last line must not be blank. */
void logged_wake(struct logged_terminal *t, unsigned cols, unsigned rows);

/* Both are loaded, and the caller frees them. The first publishes the screen. */
struct log_source logged_live_source(struct logged_terminal *t);
struct log_source logged_saved_source(const struct logged_terminal *t);

/* Check that the last read's lines are the model's lines of the same numbers. */
void logged_check_lines(const struct logged_terminal *t, const struct history *h);

/* What a reader of everything was told is gone. */
struct missing {
	uint64_t count; /* of bytes or lines */
	size_t gaps;
};
/* These page through a source, and check all that they get against the model, and that exactly the
 * gaps are reported. The history is read in both directions, which must agree. */
struct missing logged_check_output(const struct logged_terminal *t,
                                   const struct log_source *source);
struct missing logged_check_history(const struct logged_terminal *t,
                                    const struct log_source *source);
