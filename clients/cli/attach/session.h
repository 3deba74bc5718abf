/* session.h: one window's life under `kolu attach` or `kolu run`.
 *
 * At any moment the window shows a terminal, the fleet view or the pager. To go elsewhere from a
 * terminal it first *leaves*: the keys that were typed for that terminal are confirmed, and later
 * ones wait. So each key reaches what was on the screen when it was typed.
 *
 *   session   the loop
 *   keys      hands out the input, and runs the commands of the control key
 *   travel    goes from one thing to the next
 *   ending    what follows a stream's end
 *   notes     what is drawn over a terminal, and notifications */
#pragma once
#include "clients/common/command.h"
#include "proto/keys/chord.h"

struct session_options {
	bool is_run; /* the window is to behave as the program's own terminal would */
	bool read_only;
	struct chord control_key; /* may be no key */
	/* For `run`: the control key while `kolu attach` inside has it show something else. */
	struct chord attach_key;
	bool notifies;
};

/* What a session begins with. */
struct session_start {
	const char *id;     /* NULL for the fleet view */
	bool exclusive;     /* fail with ERR_ATTACHED if it has another viewer */
	bool from_start;    /* the terminal was made for this window */
	const char *notice; /* to show at first; may be NULL */
};

struct session;

/* Takes over the terminal on stdin and stdout. NULL on failure. */
struct session *session_open(struct invocation *in, const struct session_options *options,
                             struct error *err);
/* Restores the terminal to the state in which it was found. */
void session_close(struct session *s);

/* Add the window's size, cursor row, colours and tty settings to lifecycle_create's arguments. */
void session_describe(struct session *s, struct pack *args);
/* Takes over in->padi's connection. Returns the exit status, or -1. */
int session_run(struct session *s, const struct session_start *start, struct error *err);
