/* record_sync.h: keep a running terminal's record fit to wake from, as its directory and its agent
 * change. A shutdown leaves no time to do it then. */
#pragma once
#include "padi/terminal/terminal.h"

/* Call it after the sensors have run. An agent that has ended for no known reason is forgotten
 * after a grace period, or with now at once. Returns after how long to call again, or 0. */
int64_t record_sync(struct terminal *t, bool now);
/* Tell the agent sensor of a command that kolu runs in the terminal, which may be NULL. It is the
 * first command to end after that output offset. */
void record_sync_expect_command(struct terminal *t, const char *command, uint64_t after_offset);
/* The same, for a command that starts the saved agent again in a shell that has run others. */
void record_sync_expect_restart(struct terminal *t, const char *command, uint64_t after_offset);
/* padi is being shut down, so from now on an agent that ends is taken to have been killed too. */
void record_sync_keep_agents(void);
