/* agent_command.h: parse and rewrite the command that starts an agent. */
#pragma once
#include "padi/base/definitions.h"
#include "padi/sensors/agents/state_report.h"

/* A parsed command line. */
struct agent_invocation {
	const struct definition *definition; /* NULL if it starts no agent */
	size_t program_at;                   /* as agent_command_program_at gives it */
	bool one_shot;
	bool resumes;                 /* it has a selector flag, with or without a value */
	char conversation[NAME_SIZE]; /* the id that it gives to a selector */
	bool is_recalled;             /* that id came from an earlier padi instead */
	bool has_secret;              /* a flag's value is one */
	bool has_unknown_word;        /* an unknown flag, or a prompt of one word */
	/* An unknown flag that might be a restriction, or empty. It cannot be kept, as the word
	 * after it may be a prompt, and it cannot safely be left out. */
	char unsafe_flag[NAME_SIZE];
};

/* If kept is not NULL, the flags that a resume should have are appended to it. With an unsafe_flag
 * those include the unknown ones, for a person to check. */
struct agent_invocation agent_command_parse(const struct strv *argv, struct strv *kept);
/* The index of the word that names what really runs: past an interpreter and its flags, else 0. */
size_t agent_command_program_at(const struct strv *argv);
bool agent_command_is_interpreter(const char *word);
/* Whether a flag, or a flag's value, lets an agent act without asking. */
bool agent_command_is_permission(const char *word);
/* Whether a shell command line starts an agent that has a definition and will read the keyboard. */
bool agent_command_matches(const char *line);
/* Fill the empty *out with the command that resumes a conversation, or starts a new one if
 * session_id is NULL. It has argv's flags, but not its prompt or its choice of conversation.
 * Returns false if there is no such command, as for a one-shot or an unknown kind. */
bool agent_command_resume(const char *kind, const struct strv *argv, const char *session_id,
                          struct strv *out);
/* Append the words that name a conversation, such as `--resume ID`; none if there is no way to. */
void agent_command_select(const struct definition *definition, const char *session_id,
                          struct strv *out);
/* The directory that a flag such as -C names, if argv ran in `from`, or NULL. The caller frees. */
char *agent_command_directory(const struct strv *argv, const char *from);
/* Rewrite argv, which was run in the directory `from`, to be run in `to`. Its relative paths become
 * absolute, and a flag that names the working directory gets the value `to`. */
void agent_command_relocate(struct strv *argv, const char *from, const char *to);
