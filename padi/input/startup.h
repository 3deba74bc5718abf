/* input/startup.h: how far a new shell has got with the user's start-up files, which may take long,
 * ask a question, end the shell or replace it. */
#pragma once
#include "padi/input/input_snapshot.h"

/* Whether the terminal's shell has become another process, which lacks kolu's hook. */
bool startup_is_replaced(const struct terminal *t);
/* These two start a probe, whose result a later call gives, so callers poll them.
 *
 * Whether the hook has marked nothing yet, and the terminal rests at a question or in a program
 * that reads the keyboard. */
bool startup_awaits_input(const struct input_snapshot *v);
/* Whether a new shell is still at work on its start-up files, so that its prompt is worth waiting
 * for. */
bool startup_is_busy(const struct input_snapshot *v);

enum startup_outcome {
	STARTUP_BEGUN,   /* the first command runs, or has run */
	STARTUP_PENDING, /* it will, if the start-up files finish */
	STARTUP_FAILED,  /* it never will */
	STARTUP_UNKNOWN, /* the terminal has ended, and its marks are gone */
};

/* why is NULL if it has begun. */
typedef void startup_done(void *context, enum startup_outcome outcome, const char *why);
/* Wait a few seconds at most for the first command of a terminal with a shell to begin. The member
 * may be gone when done runs, which is never from inside this call. */
void startup_await_command(const struct record *r, startup_done *done, void *context);
