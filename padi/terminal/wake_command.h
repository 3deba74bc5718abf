/* wake_command.h: which command a wake runs. It is the first of these that there is and that may be
 * run: the saved agent's, the one that a program has reported, and that of `create --restart`. */
#pragma once
#include "padi/db/record.h"
#include "proto/wire/pack.h"

enum wake_source { WAKE_RUNS_NOTHING, WAKE_RUNS_AGENT, WAKE_RUNS_REPORT, WAKE_RUNS_RESTART };

enum wake_source wake_command_source(const struct record *r);
/* NULL if there is none. The caller frees. */
char *wake_command_line(const struct record *r);
/* Where to start, also for a command that is only offered. NULL for the terminal's last directory.
 */
const char *wake_command_directory(const struct record *r);
/* If a reported command is not run, a notice that says why and offers it. The caller frees. */
char *wake_command_offer(const struct record *r);
/* Add a Record's restoreTarget to the open map, if the command is not an agent's. */
void wake_command_describe(const struct record *r, struct pack *out);
