#include "padi/turns/attention.h"

#include "padi/base/settings.h"
#include "padi/base/text.h"
#include "padi/db/ui_state.h"
#include "padi/input/input_snapshot.h"
#include "padi/sensors/agents/dialog.h"
#include "proto/lib/clock.h"

enum { DETAIL_SIZE = 300 };

struct attention attention_of(const struct tracker *k)
{
	const struct agent *a = k ? terminal_agent(k->terminal) : NULL;

	if (agent_phase(a) == PHASE_AWAITING)
		return (struct attention){ ATTENTION_QUESTION,
			                   streq_ptr(k->state.dialog.id, a->dialog->id)
			                           ? k->state.dialog.since
			                           : a->since,
			                   a->question };
	if (a && a->retry && k->retry_since)
		return (struct attention){ ATTENTION_LIMITED, k->retry_since, a->retry };
	/* An agent that works again has not finished, even before its new turn has a record. */
	if (!k || attention_is_pending(k) ||
	    (agent_phase(a) == PHASE_WORKING && k->state.unseen.reason == ATTENTION_FINISHED))
		return (struct attention){ 0 };
	return k->state.unseen;
}

const char *attention_reason_name(enum attention_reason reason)
{
	return (const char *[]){ "none",    "finished", "failed",  "limited",
		                 "crashed", "cut-off",  "question" }[reason];
}

void attention_describe(struct attention attention, struct pack *out)
{
	if (!attention.reason)
		return;
	pack_map(out, "attention");
	pack_str(out, "reason", attention_reason_name(attention.reason));
	pack_int(out, "since", attention.since);
	if (attention.detail)
		pack_str(out, "detail", attention.detail);
	pack_end(out);
}

bool attention_has_unseen_trouble(const struct tracker *k)
{
	return k->state.unseen.reason > ATTENTION_FINISHED;
}

void attention_raise(struct tracker *k, enum attention_reason reason, int64_t since,
                     const char *detail)
{
	char line[DETAIL_SIZE];

	TEXT_SET_LINE(line, detail ? detail : "");
	k->state.unseen.reason = reason;
	k->state.unseen.since = MIN(since, clock_epoch_ms());
	text_set(&k->state.unseen.detail, *line ? line : NULL);
	tracker_mark_changed(k);
}

bool attention_is_pending(const struct tracker *k)
{
	return k->settings_reads && k->state.unseen.reason == ATTENTION_FINISHED;
}

static void add_reply(void *context)
{
	AUTO(freep) char *id = context;
	struct tracker *k = tracker_find(id);

	if (!k || --k->settings_reads || k->state.unseen.reason != ATTENTION_FINISHED)
		return;
	const struct recent_turn *last = turn_state_find_turn(&k->state, k->state.last.number);
	bool has_reply = last && !last->turn.is_output && settings_get(CONFIG_HISTORY_SAVE)->on;

	attention_raise(k, ATTENTION_FINISHED, k->state.unseen.since,
	                has_reply ? turn_last_message(&last->turn) : NULL);
}

void attention_raise_finish(struct tracker *k, int64_t since)
{
	attention_raise(k, ATTENTION_FINISHED, since, NULL);
	k->settings_reads++;
	settings_refresh(add_reply, xstrdup(k->id));
}

void attention_clear(struct tracker *k)
{
	if (k->state.unseen.reason)
		attention_raise(k, ATTENTION_NONE, 0, NULL);
}

void attention_note_wake(struct tracker *k)
{
	struct followed_agent *agent = &k->state.agent;

	if (agent->process.pid && process_gone(agent->process)) {
		agent->is_death_seen = true;
		tracker_mark_changed(k);
	}
	if (k->state.unseen.reason == ATTENTION_CRASHED)
		attention_clear(k);
}

/* A time in the future dates from before the clock was set back. */
static bool is_after(int64_t at, int64_t since)
{
	return at > since && !clock_is_ahead(at);
}

static bool has_been_seen(const struct tracker *k)
{
	const struct store *store = terminal_store(k->terminal);
	int64_t since = k->state.unseen.since;

	return is_after(ui_state_seen_at(buf_bytes(&terminal_record(k->terminal)->ui_state)),
	                since) ||
	       (store && store->line.typed_ms && !store->line.typist &&
	        is_after(epoch_ms_of(store->line.typed_ms), since));
}

void attention_update(struct tracker *k)
{
	const struct agent *a = terminal_agent(k->terminal);

	/* A new padi can only estimate when the dialog opened. */
	if (a && a->dialog && text_set(&k->state.dialog.id, a->dialog->id)) {
		k->state.dialog.since = a->since;
		tracker_mark_changed(k);
	}
	if (!a || !a->retry)
		k->retry_since = 0;
	else if (!k->retry_since)
		k->retry_since = clock_epoch_ms();
	if (clock_is_ahead(k->state.unseen.since))
		k->state.unseen.since = clock_epoch_ms();
	if (k->state.unseen.reason && has_been_seen(k))
		attention_clear(k);
}
