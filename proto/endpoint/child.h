/* child.h: run a command to its end. It blocks, so padi does it only inside job_spawn.
 * It gets a session of its own, and so no terminal to ask questions on; default signals and limits;
 * and none of our descriptors. */
#pragma once
#include <sys/types.h>

#include "proto/lib/buf.h"
#include "proto/lib/strv.h"

struct child_request {
	const char *const *argv; /* ends in NULL; the program is looked for on env's PATH */
	const struct strv *env;  /* NULL for ours */
	const char *directory;   /* NULL for / */
	const int *input;        /* a descriptor; NULL for /dev/null */
	const mode_t *umask;     /* NULL for 022 */
	int64_t timeout_ms;
	size_t output_max;
	bool ends_with_us; /* it gets SIGTERM if we end first, as nobody would time it out */
};

/* Zero-initialised is empty. */
struct child_result {
	int status; /* as a shell gives it: 128 plus the number of a fatal signal */
	struct buf out;
	struct buf err; /* its last few KiB */
};

void child_result_free(struct child_result *r);

/* Returns 0 if it ran to its end, whatever its status; what it has left running is not waited for.
 * Else a negative errno: -ENOENT if there is no such program, -ENOTDIR if the directory cannot be
 * entered, and -ETIMEDOUT or -EFBIG (more than output_max) after its process group has been ended.
 * *result is replaced, and holds the output so far in every case. */
int child_run(const struct child_request *request, struct child_result *result);
