/* wake_state.h: one wake, for the files that carry it out. It is in one of these steps.
 *
 *   queued          It waits for its turn to spawn, or in an active terminal for the agent's
 *                   directory or the shell's prompt.
 *   spawning        Load the saved screen, prepare the history, check the saved agent, have kaval
 *                   release the old terminal, and start a shell that runs the agent's command.
 *   checking        In an active terminal: the saved agent is being checked (resume_check.h).
 *   typing          In an active terminal: the agent's command is on its way to kaval.
 *   awaiting agent  The wake ends when the agent is up, has failed, or has taken too long. */
#pragma once
#include "padi/terminal/private.h"
#include "padi/terminal/wake.h"
#include "padi/terminal/wake_history.h"

enum { WAKE_AGENT_MS = 30000, WAKE_POLL_MS = 250 };

/* Separate from the wake, as a hung mount may make it last longer. */
struct directory_check {
	struct wake *wake; /* NULL once the wake has ended */
	char *path;
};

struct wake {
	TAILQ_ENTRY(wake) entry;
	enum { QUEUED, SPAWNING, CHECKING, TYPING, AWAITING_AGENT } step;
	char *typed;              /* the kind of agent whose command it has typed; else NULL */
	uint64_t finished_before; /* the offset at which that agent's last run ended */
	struct terminal_listener listener;
	struct timer timer;
	int64_t deadline_ms;
	struct wake_request request;
	struct screen_file saved;
	struct strv env; /* the values of --env, from their file */
	struct wake_history history;
	bool has_retried_saving, is_in_home, directory_is_back, is_checked;
	char *notice;         /* what of its history, --env and agent is missing; may be NULL */
	struct record before; /* as it was before the spawn; its id is empty until then */
	struct directory_check *check; /* NULL unless one is under way */
};

extern TAILQ_HEAD(wakes, wake) wakes;
extern unsigned wakes_spawning; /* how many of them are at that step */

/* Answer the request, and free the wake. */
void wake_finish(struct wake *w, const struct error *err);
/* Move on from `spawning`, so that a queued wake can take its place. */
void wake_end_spawning(struct wake *w);

/* Takes notice, which may be NULL. */
void wake_set_notice(struct record *r, char *notice);
/* Takes text, which may be NULL. */
void wake_add_notice(struct wake *w, char *text);
/* Forget an agent that must not be started again, and a report that does not count. The notice says
 * what to run instead. */
void wake_forget_refused(struct wake *w, struct record *r);
