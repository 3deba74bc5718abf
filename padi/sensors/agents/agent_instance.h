/* agent_instance.h: one running agent. Each poll gathers its evidence, decides a state, and
 * publishes that in .agent. A decision is published at once, except that:
 *   - the first waits for the first read of the agent's files;
 *   - a change out of working is debounced, and waits for the files to be read again;
 *   - a dialog that the agent keeps back while someone types counts as tool use;
 *   - any other dialog waits a moment for its choices to be drawn. */
#pragma once
#include "padi/sensors/agents/dialog_tracker.h"
#include "padi/sensors/agents/state_decision.h"
#include "padi/sensors/agents/transcript_watch.h"
#include "proto/lib/list.h"
#include "proto/wire/pack.h"

struct agent_instance {
	TAILQ_ENTRY(agent_instance) entry;
	const struct definition *definition;     /* NULL for a program that only sends reports */
	struct transcript_watch *watch;          /* NULL if definition is */
	const struct transcript_snapshot *files; /* the watch's result; empty without a watch */
	pid_t group;
	int64_t started_at, found_ms, refreshed_ms;
	bool saw_start; /* it started while this padi was watching */
	bool has_polled;
	struct screen_evidence evidence;
	int64_t last_output_at;

	/* struct pairing_input is made from these. */
	struct turn_start turn;
	char titled_id[NAME_SIZE]; /* the conversation's id, once the title has shown its name */
	struct buf screen_text;    /* empty unless the pairing needs it */
	uint64_t screen_offset;
	int64_t screen_ms, screen_changed_at;
	int64_t entered_ms; /* the latest Enter that a poll has seen */
	struct {
		int64_t acted_ms, seen_ms; /* seen_ms is 0 if there is none */
		bool is_start;
		bool at_box; /* screen_text was copied while the agent was at its input box */
	} action;            /* see struct switch_window */

	struct state_decision decision; /* the latest, which may not be published yet */
	int64_t debounce_start_ms;      /* 0 unless a change is being debounced */
	int64_t dialog_delayed_ms;      /* when the box was last seen in place of a dialog */
	struct dialog_tracker dialog;
	int64_t undrawn_ms;    /* since when it has been blocked with no choices drawn; else 0 */
	int64_t retry_seen_ms; /* when the screen last showed a retry */
	int64_t total_tokens;  /* see agent_watch_set_total_tokens */
	bool published;
	struct agent agent;

	struct timer timer; /* its callback is the owner's schedule function */
	int64_t poll_ms;    /* the delay that the current poll will give the timer */
};

/* Takes *proc. schedule asks for a poll. */
struct agent_instance *agent_instance_new(struct agent_process *proc, pid_t group,
                                          const struct output_start *start, bool saw_start,
                                          loop_fn *schedule, void *context);
/* Harmless on NULL. */
void agent_instance_free(struct agent_instance *inst);
void agent_instance_poll(struct agent_instance *inst, const struct store *store);
/* agent_watch.h describes these three, under its own prefix. */
void agent_instance_refresh(struct agent_instance *inst);
bool agent_instance_is_refreshing(const struct agent_instance *inst);
bool agent_instance_wants_screen(const struct agent_instance *inst);
/* Add a Record's agent; and add the reason for its state, with the evidence. argv is its
 * command as that may be shown. */
void agent_instance_describe(const struct agent_instance *inst, struct pack *out);
void agent_instance_explain(const struct agent_instance *inst, const struct strv *argv,
                            struct pack *out);
