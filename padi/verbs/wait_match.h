/* wait_match.h: the condition of a wait for output that matches. */
#pragma once
#include "padi/terminal/terminal.h"

struct match_wait;

struct match_outcome {
	enum {
		MATCH_PENDING,
		MATCH_MET,
		MATCH_UNMET, /* all the output up to the deadline or the end has been searched */
		MATCH_FAILED,
	} state;
	bool lost; /* some output was no longer there to be searched */
	/* These are borrowed. */
	const char *line;            /* if it is met */
	const struct error *failure; /* if it has failed */
};

/* changed is called from the loop when it is time to poll again. It may free the wait. Output that
 * arrives is announced by the terminal's listeners instead. deadline_ms may be INT64_MAX. */
struct match_wait *match_wait_new(const struct terminal *t, struct bytes pattern, uint64_t since,
                                  int64_t deadline_ms, loop_fn *changed, void *context);
/* Harmless on NULL. */
void match_wait_free(struct match_wait *w);

/* t is the active terminal, or NULL once that has ended. */
struct match_outcome match_wait_poll(struct match_wait *w, struct terminal *t);
