/* exec_output.h: the second half of lifecycle_exec. Once exec.c has typed the line, this reads the
 * command's output and status, passes them on, and answers the call. */
#pragma once
#include "padi/input/sender.h"
#include "padi/shell/exec_capture.h"
#include "padi/terminal/output_cursor.h"

struct exec_request {
	struct sender sender;
	char *line;
	char *script; /* the path of a file with the line; NULL if it is typed */
	bool script_written;
	struct error script_error;
	struct capture capture;
	struct output_cursor *cursor; /* from just before the line is typed */
	uint64_t end;                 /* the output so far at the timeout; else UINT64_MAX */
	/* The shell's first mark that a command has finished, as far as padi has seen. The output
	 * ends there, even if a gap has the marks themselves. */
	struct {
		uint64_t offset; /* UINT64_MAX until there is one */
		int status;
		bool is_own; /* no line had been entered since ours */
	} finished;
	bool is_gone;        /* the terminal has ended */
	bool has_streamed;   /* an `output` notification has been sent */
	int64_t starting_ms; /* when it last waited for the shell to start; else 0 */
};

/* Set up the reading, from the call's arguments. */
void exec_output_init(struct exec_request *x);
/* The line is about to be typed, with the output at that offset. */
void exec_output_start(struct exec_request *x, const struct terminal *t, uint64_t offset);
/* A sender's step, once the line has been typed, and its `ended`. */
int exec_output_step(struct exec_request *x, const struct input_snapshot *snap, struct error *err);
int exec_output_ended(struct sender *s, const struct terminal *t, struct error *err);
/* Answer with what has been captured. Returns 0. */
int exec_answer(struct exec_request *x, const char *result);
