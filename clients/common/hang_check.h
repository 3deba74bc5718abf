/* hang_check.h: what a client does while a reply is late. It asks the daemons to check each other,
 * so that one that hangs is replaced (proto/endpoint/watchdog.h). If a daemon stays stopped all the
 * same, then no other is able to replace it, and the client sends it SIGCONT. */
#pragma once
#include "proto/endpoint/root.h"

enum {
	HANG_CHECK_FIRST_MS = 1500,
	HANG_CHECK_AGAIN_MS = 3500,
	HANG_CHECK_DONE_MS = 20000, /* by then, any daemon that hung has been replaced */
};

struct hang_check {
	int64_t due_ms;
	struct {
		pid_t pid;
		int stopped_steps; /* checks in a row that found it stopped */
	} daemons[DAEMONS];
};

/* Call it when the wait begins. */
struct hang_check hang_check_begin(void);
/* Run a check if one is due, and return whether it was. The root need not have been opened. */
bool hang_check_step(struct hang_check *h, const struct root *root);

/* Probe each daemon briefly, and return text such as "waiting for kaval, which does not answer".
 * The caller frees. NULL if all answer. */
char *hang_check_describe(struct root *root);
