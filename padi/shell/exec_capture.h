/* exec_capture.h: pick one command's output and status out of a terminal's output, by the marks
 * that the hooks' __kolu_exec prints around it. */
#pragma once
#include <sys/types.h>

#include "proto/lib/buf.h"

enum { CAPTURE_TAG_SIZE = 9 };

/* Zero-initialise, and set the first three. */
struct capture {
	char tag[CAPTURE_TAG_SIZE];
	pid_t shell;
	size_t max; /* bytes of output to keep, from its end */

	enum {
		CAPTURE_BEFORE,
		CAPTURE_RUNNING,
		CAPTURE_DONE,
		CAPTURE_CUT_SHORT, /* the shell's end mark came in place of ours, as after C-c */
		CAPTURE_NOT_RUN,   /* the shell's end mark came before our start mark */
	} state;
	int status;
	bool lost, truncated; /* some output was missed; it exceeded max */
	struct buf output;    /* with LF for CRLF, which undoes what the terminal did */
	struct buf held;      /* what may be the start of a mark or of a CRLF */
};

void capture_free(struct capture *c);
static inline bool capture_is_over(const struct capture *c)
{
	return c->state >= CAPTURE_DONE;
}
void capture_feed(struct capture *c, struct bytes data);
/* Some output was lost at this point, perhaps with the start mark. */
void capture_gap(struct capture *c);
/* Whether the text of an OSC 133 mark, from its letter on, is our shell's end mark. */
bool capture_is_shell_end(const struct capture *c, struct bytes text, int *status_out);
/* Such a mark came at this point. It does nothing if the capture is over. */
void capture_cut_short(struct capture *c, int status);
/* No more will be fed. Completes output. */
void capture_finish(struct capture *c);

/* Whether output holds the mark that ends a command, whatever its tag. */
bool capture_has_end(struct bytes output);
