/* saved_program.h: what a program has said of how it is resumed (OSC 7577), and how its user had
 * started it. These are plain values; zero-initialised is empty. */
#pragma once
#include "proto/lib/process.h"

/* The command that the user ran. Nothing in it comes from a report. */
struct program_start {
	struct process job; /* that command's outermost process; pid 0 from a wake until a report */
	int64_t started_at;
	char *prefix;      /* shell text for the command's variables; may be NULL */
	struct strv words; /* any launcher, the program, and its arguments */
	char *directory;
	char *path;    /* the PATH in which words were looked up; may be NULL */
	char *refusal; /* why the command is not known, so that words is empty; else NULL */
};

struct saved_program {
	struct program_start start;
	struct process owner; /* whose report it is; pid 0 from a wake until the next report */
	int32_t reported_pid; /* the owner's, in its own PID namespace */
	bool is_confined;     /* the owner is more restricted than a new shell's command */
	int64_t time;         /* of the owner's last report, in epoch seconds */
	uint64_t offset;      /* the reports up to this output offset have been dealt with */

	char *name;        /* the program's, for people; NULL if there is nothing to resume */
	char *command;     /* the line to run, or with a refusal the line to offer */
	char *refusal;     /* why it is not run unasked; else NULL */
	bool has_launcher; /* command goes through the user's launcher */
};

void program_start_free(struct program_start *start);
void saved_program_free(struct saved_program *p);
/* Leave nothing to resume. The start, the owner and its time stay, to judge the next report by. */
void saved_program_clear(struct saved_program *p);
struct saved_program saved_program_dup(const struct saved_program *p);

/* The stored form is a list of KEY=VALUE. Unknown keys are skipped. */
struct strv saved_program_encode(const struct saved_program *p);
struct saved_program saved_program_decode(const struct strv *fields);
