/* stall.h: what a client does while daemons keep it waiting. It has them check each other, so that
 * one that hangs is replaced (proto/endpoint/watchdog.h). If one stays stopped all the same, no
 * other can replace it, and the client continues it. */
#pragma once
#include "proto/endpoint/root.h"

enum {
	STALL_FIRST_MS = 1500,
	STALL_AGAIN_MS = 3500,
	STALL_HEALED_MS = 20000, /* by then, waiting longer will not help */
};

struct stall {
	int64_t due_ms;
	struct {
		pid_t pid;
		int stopped_steps; /* in a row */
	} daemons[DAEMONS];
};

/* When the wait begins. */
struct stall stall_begin(void);
/* Call it at due_ms, or as often as you like. Returns whether it was due. The root may be one that
 * has not been opened. */
bool stall_step(struct stall *s, const struct root *root);

/* As in "waiting for kaval, which does not answer", from a short probe of each daemon. The caller
 * frees. NULL if all answer. */
char *stall_describe(struct root *root);
