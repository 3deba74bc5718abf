/* child.h: run another program, with default signals and the original descriptor limit. Calls
 * block, so padi makes them only inside job_spawn. An exit status is given as a shell gives it: 128
 * plus the number of a fatal signal. */
#pragma once
#include <sys/types.h>

#include "proto/lib/buf.h"
#include "proto/lib/strv.h"

enum child_mode {
	/* It gets its own session, and so no terminal to prompt on, and none of our descriptors.
	 * The program is looked for in the absolute entries of env's PATH. */
	CHILD_ISOLATED,
	/* It starts as from a shell: found on our PATH, with our directory, umask and terminal. */
	CHILD_FOREGROUND,
	CHILD_BACKGROUND, /* the same, but in its own session */
};

struct child_request {
	const char *const *argv; /* ends in NULL */
	const char *program;     /* NULL for argv[0] */
	const struct strv *env;  /* NULL for ours */
	enum child_mode mode;
	const char *directory; /* of an isolated child; NULL for / */
	const mode_t *umask;   /* of an isolated child; NULL for 022 */
	bool ends_with_us;     /* it gets SIGTERM if we end first, as nobody would time it out */
	/* Only for child_run. */
	const int *input; /* a descriptor; NULL for /dev/null */
	int64_t timeout_ms;
	size_t output_max;
};

/* Zero-initialised is empty. */
struct child_result {
	int status;
	struct buf out;
	struct buf err; /* its last few KiB */
};

void child_result_free(struct child_result *r);

/* Run the program and collect its output. Returns 0 if it ran to its end, whatever its status;
 * processes that it left behind are not waited for. Otherwise returns a negative errno: -ENOENT if
 * there is no such program, -ENOTDIR if the directory cannot be entered, and -ETIMEDOUT or -EFBIG
 * (more than output_max) after killing it. *result is replaced, and always holds the output so
 * far. */
int child_run(const struct child_request *request, struct child_result *result);

/* A child that runs alongside its caller. Zero-initialised is none. */
struct child {
	pid_t pid; /* 0 once it has been reaped */
	int pidfd;
	bool leads_group;
};

/* stdio is its stdin, stdout and stderr, where -1 is /dev/null. Returns 0 or a negative errno. */
int child_start(const struct child_request *request, const int stdio[static 3], struct child *out);
/* Returns its exit status. At the deadline, kills it and returns -1. */
int child_wait(struct child *c, int64_t deadline_ms);
/* Let it run on; a thread reaps it. Serves AUTO. */
void child_release(struct child *c);

/* A memfd that captures the first 256 KiB of a child's output. Unlike a pipe it never blocks the
 * child, and does not kill a process that writes after we have gone. */
int child_capture_new(void);
void child_capture_read(int capture, struct buf *out);
