/* program_start.h: find out which command the user ran to start a process.
 *
 * As for an agent (launcher/launch.h), two sources are trusted: the command that kolu itself ran,
 * and the arguments of an outermost process that is in no sandbox. The second must also agree with
 * the line that the shell reported, so that it shows no `exec` by the program and hides no launcher
 * or variable. Anything else gives a refusal. */
#pragma once
#include "padi/base/saved_program.h"
#include "padi/sensors/resume/reported_line.h"

/* What is known of the commands that a terminal has run. It owns its texts. */
struct start_evidence {
	struct process root;
	bool has_shell;  /* if not, given is the root process */
	char *given;     /* the line that kolu ran, while that runs; else NULL */
	char *directory; /* where the terminal started */
	char *path;      /* the terminal's PATH; may be NULL */
	struct reported_line typed;
};

/* The outermost process of the command that owner belongs to; pid 0 if it is none of root's. */
struct process program_start_find_job(struct process root, struct process owner);
/* Blocks. *s starts zeroed. */
void program_start_detect(const struct start_evidence *e, struct process job,
                          struct program_start *s);
/* A program, script or settings file that the command names and that has changed since it was
 * started, or NULL. Blocks. The caller frees. */
char *program_start_find_changed(const struct program_start *start);
void start_evidence_free(struct start_evidence *evidence);
