/* handover.h: replace the keeper's own program by execve, so that it stays the shells' parent. */
#pragma once
#include "proto/endpoint/root.h"

/* Try the new program as a child, then become it. Returns only on failure, with nothing changed. */
int handover_exec(const struct root *root, const char *directory, struct error *err);

/* The new program's side of the trial. Returns the exit status. */
int handover_trial(void);

/* The new program's side of the real thing: hold the terminals again. */
int handover_resume(int fd, struct root *root_out, int *worker_program_out, struct error *err);
