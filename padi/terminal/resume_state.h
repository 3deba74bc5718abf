/* resume_state.h: keep a running terminal's directory and agent up to date in its record, ready for
 * a wake. A shutdown would leave no time to do that. */
#pragma once
#include "padi/terminal/terminal.h"

/* How long an ended agent or program is remembered: in a shutdown it may end just before its shell.
 */
enum { RESUME_GRACE_MS = 3000 };

/* Call it after the sensors have run. An agent that has ended for no known reason is forgotten
 * after a grace period, or at once if `now` is set. Returns after how long to call again, or 0. */
int64_t resume_state_update(struct terminal *t, bool now);
/* Tell the agent sensor of a command that kolu runs in the terminal, which may be NULL. It is the
 * first command to end after that output offset. */
void resume_state_expect_command(struct terminal *t, const char *command, uint64_t after_offset);
/* The same, for a command that starts the saved agent again in a shell that has run others. */
void resume_state_expect_restart(struct terminal *t, const char *command, uint64_t after_offset);

/* What padi/turns has found of the saved agent's end. A crashed agent is not forgotten, and one
 * whose end is still to be judged only if `now` is set. */
enum agent_exit { AGENT_EXIT_ASKED, AGENT_EXIT_UNJUDGED, AGENT_EXIT_CRASHED };
void resume_state_set_exit(struct terminal *t, enum agent_exit how);
bool resume_state_has_crashed(const struct terminal *t);

/* padi is being shut down, so from now on an agent that ends is taken to have been killed too. */
void resume_state_keep_agents(void);
bool resume_state_is_shutting_down(void);
