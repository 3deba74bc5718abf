/* handover.h: replace the keeper's own program by execve, so that it stays the shells' parent. */
#pragma once
#include "proto/endpoint/root.h"

/* Test the new program as a child, then exec it. Returns only on failure, with nothing changed. */
int handover_exec(const struct root *root, const char *directory, struct error *err);

/* Run by the new program in that test. Returns the exit status. */
int handover_trial(void);

/* Run by the new program after the exec: take the terminals from the handover file, fd. */
int handover_resume(int fd, struct root *root_out, int *worker_program_out, struct error *err);
