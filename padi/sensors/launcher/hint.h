/* sensors/launcher/hint.h: the command to show to a person when kolu will not run it itself. */
#pragma once
#include "padi/sensors/agents/identify.h"

/* The line that started the agent, with LAUNCHER_RESUME_MARK in it and no secret. is_shell_inside
 * says that the line only started a shell, in which the agent was then typed. The caller frees.
 * NULL if none can be made. */
char *hint_from_line(const char *line, const struct identity *who, bool is_shell_inside);
/* Whether the line starts that agent with nothing in front of it. If the agent had a launcher all
 * the same, then an alias or the shell's own state gave it one, and a new shell may not. */
bool hint_is_bare(const char *line, const struct adapter *adapter);
