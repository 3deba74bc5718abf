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
	/* There is no program for a worker, for that cause. */
	void (*impossible)(int errno_value);
};

/* Adopt the worker that holds the root's lock, else start one from first_program (a descriptor,
 * which is taken; a negative errno if there is none). */
void worker_begin(const struct root *state_root, int first_program,
                  const struct worker_events *handlers);
/* The program that workers ran under an earlier keeper. Takes it, and uses it if we have had no
 * worker yet. */
void worker_offer_program(int offered);

/* padi has passed on its terminals, for which the first worker waits. */
void worker_reconsider(void);

/* If the connection is from the adopted worker, take it. */
void worker_claim(int *socket);
bool worker_is_ready(void);
/* False while an adopted worker may hold the only copy of a terminal. */
bool worker_has_handed_over(void);
/* The build that the next worker will be. */
int worker_program(void);

/* Fails at once, or ends in handlers->upgraded. */
int worker_upgrade(const char *directory, struct error *err);
bool worker_is_upgrading(void);
/* End the worker, and wait for that. */
void worker_end(void);
