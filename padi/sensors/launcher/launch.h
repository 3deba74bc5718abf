/* launch.h: how an agent was started, so that a wake can start it with the same rights and no more.
 *
 * Only two sources are trusted: the command that kolu itself ran, and the arguments and environment
 * of a process that the kernel shows to be outside any sandbox. Anything else, such as a command
 * line that the shell reports or a confined process's memory, can only cause a refusal.
 * launch_detect.c tries the first source, then the second, and otherwise refuses. Its steps are:
 *
 *   process_chain  finds the process whose command started the agent, and whether it is confined
 *                  (confinement_compare);
 *   exec_wrapper   looks for an earlier launcher that left no process, in the typed line
 *                  (command_report) and in scripts (shell_text_parser);
 *   command_split  separates the launcher's words from the agent's;
 *   secret_filter  keeps secrets out of what is stored.
 * After a refusal, manual_resume_hint writes a command for a person to run. */
#pragma once
#include "padi/base/agent_launcher.h"

/* What kolu has run in a terminal. */
struct launch_request {
	char *line;            /* shell text; NULL if kolu ran nothing */
	char *directory;       /* where the terminal started */
	char *path;            /* the terminal's PATH */
	bool has_shell;        /* if not, the line's words are the root process */
	struct strv variables; /* the names of the variables given by --env */
	uint64_t after_offset; /* the first command to end after this output offset is this one */
};

struct launch {
	struct launcher launcher;
	struct strv argv;  /* the agent's own words */
	unsigned revision; /* how often the agent watch has detected it again */
	bool is_requested; /* it was derived from the request */
	bool is_retitled;  /* a title has replaced the arguments, so an earlier result is better */
};

void launch_request_free(struct launch_request *r);
void launch_free(struct launch *l);
