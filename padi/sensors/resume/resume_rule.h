/* resume_rule.h: decide whether a reported command may be run unasked.
 *
 * Whoever holds the token may be in a sandbox or have been misled, and kolu cannot know which of a
 * program's flags grant rights. So a report never supplies the command. That is the user's own,
 * launcher and all, and the report chooses one thing in it: the *session*, which is one of a few
 * well-known flags with a plain id, such as `--resume 42`. */
#pragma once
#include "padi/base/saved_program.h"

struct resume_verdict {
	char *command;     /* the line to run, or with a refusal the line to offer */
	char *refusal;     /* why it is not run unasked; else NULL */
	bool has_launcher; /* command goes through what the user had put before the program */
};

/* directory is where argv asks to be run, or NULL for where the user started it. The caller frees
 * the verdict's texts. This blocks, to look programs up. */
struct resume_verdict resume_rule_judge(const struct program_start *start, const struct strv *argv,
                                        const char *directory);
/* The name of the program, or of the script that argv gives to an interpreter. Borrows from argv.
 */
const char *resume_rule_program_name(const struct strv *argv);
/* Whether a program's arguments are a session, or none. */
bool resume_rule_is_only_session(const struct strv *arguments);
