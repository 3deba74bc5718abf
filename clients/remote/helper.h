/* helper.h: a program that a client starts. A thread reaps it, so its owner may walk away. */
#pragma once
#include <sys/types.h>

#include "proto/lib/buf.h"
#include "proto/lib/strv.h"

struct helper {
	pid_t pid;
	int pidfd;
	int ended; /* readable once it has been reaped */
	bool detached;
};
#define HELPER_NONE ((struct helper){ .pidfd = -1, .ended = -1 })

struct helper_plan {
	const char *program; /* found on PATH; NULL for argv[0] */
	char *const *argv;
	char *const *env; /* NULL for ours */
	int fds[3];       /* its stdin, stdout and stderr; -1 is /dev/null */
	bool detached;    /* in a session of its own, with no terminal */
};

/* Returns 0 or a negative errno. */
int helper_start(const struct helper_plan *plan, struct helper *out);
/* Once only. Returns the status as a shell gives it, or ends the program at the deadline and
 * returns -1. */
int helper_finish(struct helper *h, int64_t deadline_ms);
/* It runs on. Serves AUTO. */
void helper_leave(struct helper *h);

/* Run it, and append its stdout, which takes the place of plan.fds[1]. Returns as helper_finish
 * does, with status 127 if it cannot be started. */
int helper_ask(struct helper_plan plan, int64_t deadline_ms, struct buf *out);

/* A file for a program's output, which takes no more than 256 KiB and never makes it wait. */
int helper_sheet_new(void);
void helper_sheet_read(int sheet, struct buf *out);

/* Start a thread that takes no signals, and that nobody joins. Aborts if it cannot. */
void helper_thread(void *(*run)(void *context), void *context);
