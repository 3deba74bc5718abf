/* command_split.h: find where, in a command, the launcher's words end and the agent's begin. */
#pragma once
#include "padi/base/agent_launcher.h"
#include "padi/sensors/launcher/process_chain.h"

/* A command that is known to have started the agent. */
struct command_split {
	const struct strv *words;
	const char *directory, *path; /* where its programs were looked up */
	const struct agent_process *proc;
	const struct process_chain *chain;
	bool may_lose_path; /* a new shell may have another PATH */
};

/* Fill the empty *argv with the agent's words, and set l's files and flags. Returns how many words
 * are the launcher's, or -1 if it is unclear how to pass the agent more arguments. Blocks. */
int command_split(const struct command_split *s, struct strv *argv, struct launcher *l);
/* If the word at that index is a flag such as --config, the file that it names; else NULL. */
const char *command_split_settings_file(const struct strv *words, size_t at);
/* Whether the words name a file descriptor, which a new shell would not have open. */
bool command_split_uses_fd(const struct strv *words);
