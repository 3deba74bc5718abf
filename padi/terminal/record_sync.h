/* record_sync.h: keep a running terminal's record fit to restore from, as things change. A
 * shutdown gives no time to do it then. */
#pragma once
#include "padi/terminal/terminal.h"

/* After a look. With now, an agent that has just gone gets no time to prove a shutdown's victim.
 * Returns after how long to look again, or 0. */
int64_t track_terminal(struct terminal *t, bool now);
/* Tell the terminal's agent sensor of a command that kolu runs there, which may be NULL. It is the
 * first to end after that output offset. */
void track_expect(struct terminal *t, const char *command, uint64_t after_offset);
/* padi is being shut down, so from now on an agent that goes is taken to have been killed too. */
void track_keep_agents(void);
