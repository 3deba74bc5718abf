/* refresh_plan.h: how a running agent is to be restarted, and the reasons not to touch it.
 *
 * An agent that the terminal's shell has started is ended alone, and its command is typed at that
 * shell's prompt. One that is the terminal's own program is *respawned*: the terminal gets a new
 * root process, with the environment of the old one. */
#pragma once
#include "padi/base/job.h"
#include "padi/terminal/terminal.h"

struct refresh_plan {
	struct process process; /* the agent's */
	bool is_respawn;
	struct strv env; /* of the process whose command started the agent */
	mode_t umask;
};

/* Fill the empty *plan, which must last until done has run. The terminal must have an agent that
 * the record can resume. With is_updated, the new program is tried first. done gets the reason if
 * the agent must be left alone, and never runs from inside this call. */
void refresh_plan_make(struct terminal *t, bool is_updated, struct refresh_plan *plan,
                       job_done *done, void *context);
/* Append the names of the plan's variables that a process lacks. This blocks. */
void refresh_plan_list_lost(const struct refresh_plan *plan, pid_t pid, struct strv *names);
void refresh_plan_free(struct refresh_plan *plan);
