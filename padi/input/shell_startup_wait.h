/* shell_startup_wait.h: how far a new shell has got with the user's start-up files, which may take
 * long, ask a question, end the shell or replace it. */
#pragma once
#include "padi/input/input_snapshot.h"

/* Whether the terminal's shell has become another process, which lacks kolu's hook. */
bool startup_is_replaced(const struct terminal *t);
/* The next two start a probe of /proc, whose result a later call gives, so callers poll them.
 *
 * Whether the hook has marked nothing yet, and a program is waiting for the keyboard. */
bool startup_awaits_input(const struct input_snapshot *snap);
/* Whether a new shell is still at work on its start-up files, so that its prompt is worth waiting
 * for. */
bool startup_is_busy(const struct input_snapshot *snap);

enum startup_outcome {
	STARTUP_BEGUN,   /* the first command runs, or has run */
	STARTUP_PENDING, /* it will, if the start-up files finish */
	STARTUP_FAILED,  /* it never will */
	STARTUP_UNKNOWN, /* the terminal has ended, and its marks are gone */
};

/* why is NULL if it has begun. */
typedef void startup_done(void *context, enum startup_outcome outcome, const char *why);
/* Wait a few seconds at most for the first command of a terminal with a shell to begin. done never
 * runs from inside this call, and the terminal may be gone by then. */
void startup_await_command(const struct record *r, startup_done *done, void *context);
