/* manual_resume_hint.h: the command for a person to run when kolu will not resume an agent. */
#pragma once
#include "padi/sensors/agents/agent_process.h"

/* The line that started the agent, with LAUNCHER_RESUME_MARK added and secrets removed, or NULL.
 * is_shell_inside says that the line only started a shell, in which the agent was then typed. The
 * caller frees. */
char *resume_hint_from_line(const char *line, const struct agent_process *proc,
                            bool is_shell_inside);
/* Whether the line starts the agent with no launcher. If the agent has one anyway, it came from an
 * alias or from the shell's state, which a new shell may lack. */
bool resume_hint_is_bare(const char *line, const struct definition *definition);
