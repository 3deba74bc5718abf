/* worker.h: keep one worker alive. Crash, restart and upgrade are the same path: a worker ends,
 * and the next is started and given every terminal. */
#pragma once
#include "proto/endpoint/root.h"

struct worker_events {
	void (*ready)(void);
	/* An upgrade is over, and a worker serves: the new one if failure is NULL. */
	void (*upgraded)(const char *failure);
	/* The worker has nothing to serve, and asks that all stop. */
	void (*idle)(void);
};

/* Adopt the worker that holds the root's lock, else start one from first_program (a descriptor,
 * which is taken; negative if there is none). */
int worker_begin(const struct root *state_root, int first_program,
                 const struct worker_events *handlers, struct error *err);

/* If the connection is from the adopted worker, take it. */
bool worker_claim(int *socket);
bool worker_is_ready(void);
/* False while an adopted worker may hold the only copy of a terminal. */
bool worker_has_handed_over(void);
/* The build that the next worker will be. */
int worker_program(void);

/* Fails at once, or ends in handlers->upgraded. */
int worker_upgrade(const char *directory, struct error *err);
bool worker_is_upgrading(void);
/* Kill a worker that has not answered the three checks before this one. */
void worker_check(void);
/* End the worker, and wait for that. */
void worker_end(void);
