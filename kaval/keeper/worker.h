/* worker.h: keep one worker running. Crash, restart and upgrade take the same path: a worker ends,
 * and the next is started and sent every terminal. A worker that crashes before it is ready, or
 * within its first second, is restarted after a back-off. An upgrade goes through these steps:
 *
 *   STOPPING_OLD  The old worker has been sent SIGTERM. Its exit leads to TRYING_NEW.
 *   TRYING_NEW    The new build runs with --trial. Its READY commits the upgrade; its exit leads
 *                 to ROLLING_BACK.
 *   ROLLING_BACK  The old build is started again. Its READY or its exit reports the failure.
 *
 * If the first worker of a committed upgrade crashes within a second, the old build returns too. */
#pragma once
#include "proto/endpoint/root.h"

struct worker_events {
	void (*ready)(void);
	/* An upgrade is over. failure is NULL if the new build serves. */
	void (*upgraded)(const char *failure);
	/* The worker has nothing to serve, and asks that all stop. */
	void (*idle)(void);
	/* The worker's program could not be opened. */
	void (*missing)(int errno_value);
	/* The worker has passed on padi's program. The handler takes the descriptor. */
	void (*padi_program)(int fd);
};

/* Adopt the worker that holds the root's lock, else start one from first_program (a descriptor,
 * which is taken; a negative errno if there is none). */
void worker_begin(const struct root *state_root, int first_program,
                  const struct worker_events *handlers);
/* Takes the program that workers ran under an earlier keeper, and uses it unless this keeper
 * has started a worker, or has read the program of one that it adopted. */
void worker_offer_program(int offered);

/* Call it when padi has refilled the keeper, which the first worker's start waits for. */
void worker_on_refill(void);

/* If the connection is from the adopted worker, take it. */
void worker_claim(int *socket);
bool worker_is_ready(void);
/* The program that the next worker will be started from. The descriptor is borrowed. */
int worker_program(void);

/* Either fails at once, or calls handlers->upgraded later. */
int worker_upgrade(const char *directory, struct error *err);
bool worker_is_upgrading(void);
/* End the worker, and block until it has exited. */
void worker_end(void);
