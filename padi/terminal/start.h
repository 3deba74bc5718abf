/* start.h: give a record a process, for a create or a wake. The record is written before the spawn,
 * so after a crash at any step padi knows the terminal that it finds. */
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
/* Moves *spawn. When done runs the terminal may be gone, and it may have started although there is
 * an error. done never runs from inside this call. */
void start_terminal(struct terminal *t, struct pack *spawn, bool marks_prompt, job_done *done,
                    void *context);

/* A create has three steps. start_add moves *r into the table, in place of any terminal with its id
 * that never started; name may be NULL. start_first is start_terminal in the start directory, or in
 * a worktree that has been made meanwhile. start_finish follows, whatever the outcome. */
struct terminal *start_add(struct record *r, const char *name);
void start_first(struct terminal *t, const char *worktree, struct pack *spawn, bool marks_prompt,
                 job_done *done, void *context);
void start_finish(struct terminal *t);

/* What a new process must do before it gets scripted input. padi/input decides when it has. */
enum start_stage { START_AWAITS_COMMAND, START_AWAITS_PROMPT, START_READY };
enum start_stage start_stage(const struct terminal *t);
void start_set_ready(struct terminal *t);

/* If the shell has become another program without running its first command, a message that says
 * so; else NULL. The caller frees. */
char *start_explain_replacement(struct terminal *t);
