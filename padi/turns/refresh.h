/* refresh.h: restart an agent on its conversation, at a moment when that loses nothing.
 *
 * A refresh is in one of these stages:
 *
 *   waiting   for agent_idle.h to agree. Once it nearly does, no new prompt is submitted.
 *   planning  refresh_plan.h tries the new program: at the start, and again before the restart.
 *   holding   kaval is asked to hold people's keys, unless one has come since the agent was idle.
 *   saving    the tracker notes which process is being replaced, so that its end is no crash, and
 *             so that the next padi would finish the job.
 *   ending    the old agent has had SIGTERM, or for a respawn its terminal is being put to sleep.
 *   starting  wake.h starts the new one.
 *   drawing   the new one is up, and has yet to show its input box.
 *   releasing the keys go to the new agent; if it shows no input box, they are handed back.
 *
 * Up to `planning` it is dropped when the last request for it is. From `holding` on it goes on by
 * itself, and scripts' input waits (terminal_is_restarting). */
#pragma once
#include "padi/turns/agent_idle.h"

struct refresh_result {
	enum { REFRESH_DONE, REFRESH_REFUSED, REFRESH_FAILED } outcome;
	const char *reason;  /* unless it is done. After a refusal the old agent is untouched */
	struct bytes unsent; /* keys that people typed meanwhile, and that no program has got */
	const struct strv *lost_variables; /* the names of those that only the old agent had */
};

/* One caller's interest in a terminal's refresh. Several may share one. The caller sets the last
 * four fields; neither callback runs from inside these functions, or may withdraw a request. */
struct refresh_request {
	TAILQ_ENTRY(refresh_request) entry;
	struct refresh *refresh; /* NULL once it is done or withdrawn */
	enum agent_idle waits_for;
	pid_t caller_pid;                         /* a respawned agent gets its limits; may be 0 */
	void (*waits)(struct refresh_request *r); /* waits_for has changed */
	void (*done)(struct refresh_request *r, const struct refresh_result *result);
	void *context;
};

void refresh_add(struct terminal *t, struct refresh_request *r);
/* Unless `always` is set, this does nothing once the restart has begun. Returns whether the request
 * has been withdrawn. */
bool refresh_withdraw(struct refresh_request *r, bool always);

/* Whether a new turn must wait, as a refresh is about to take this pause between turns. */
bool refresh_goes_first(const struct tracker *k);
/* Go on with the restarts that an earlier padi began. Call it just after turns_start. */
void refresh_start(void);
