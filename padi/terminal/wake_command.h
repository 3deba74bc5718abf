/* wake_command.h: which command a wake runs. It is the first of these that there is and that may be
 * run: the saved agent's, the one that a program has reported, and that of `create --restart`. */
#pragma once
#include "padi/db/record.h"
#include "proto/wire/pack.h"

enum wake_source { WAKE_RUNS_NOTHING, WAKE_RUNS_AGENT, WAKE_RUNS_REPORT, WAKE_RUNS_RESTART };

/* Whether there is a report, and it counts. It does not if a saved agent has a way of its own to be
 * resumed, even if that is refused. */
bool wake_command_follows_report(const struct record *r);
enum wake_source wake_command_source(const struct record *r);
/* NULL if there is none. The caller frees. */
char *wake_command_line(const struct record *r);
/* Where to start, also for a command that is only offered. NULL for the terminal's last directory.
 */
const char *wake_command_directory(const struct record *r);
/* If the agent's or the reported command is not run, a notice that says why and what to run. Else
 * NULL. The caller frees. */
char *wake_command_refusal(const struct record *r);
/* Add a Record's restoreTarget to the open map, if the command is not an agent's. */
void wake_command_describe(const struct record *r, struct pack *out);
