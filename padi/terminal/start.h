/* start.h: give a record a process, for create and for wake. The record is written before the
 * spawn, so after a crash at any step padi knows the terminal that it finds. */
#pragma once
#include "padi/base/job.h"
#include "padi/terminal/terminal.h"

/* Fill the empty *out from a call's callerEnv, or from padi's own environment. */
void start_caller_environment(value *args, struct strv *out);
/* The process whose priority and limits the terminal gets. 0, for the daemons' own, if the call
 * gives no callerEnv. */
pid_t start_caller_pid(const struct call *call);
/* Write pty_spawn's arguments, all but cwd. Fills in r->inherited, and r->start_directory if it has
 * none. Returns whether the first prompt will be marked, or -1. */
int start_plan(struct record *r, const struct strv *caller, pid_t caller_pid, struct pack *spawn,
               struct error *err);

/* Moves *spawn. The member may be gone when done runs, and may have started although there is an
 * error. done never runs from inside this call. */
void start_terminal(struct terminal *t, struct pack *spawn, bool marks_prompt, job_done *done,
                    void *context);

/* If the shell has turned into another program without running its first command, that in words;
 * else NULL. The caller frees. */
char *start_explain_replacement(struct terminal *t);
