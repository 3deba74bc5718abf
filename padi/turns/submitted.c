#include "padi/turns/submitted.h"

#include "padi/base/text.h"
#include "padi/input/submit.h"
#include "padi/sensors/agents/transcript_text_match.h"
#include "proto/store/receipts.h"

enum {
	SUBMITTED_MAX = 16,
	CLOCK_SLACK_MS = 50,
	EXPIRY_MS = 60000, /* for which the agent must have been idle */
};

struct submitted_prompt *submitted_find(const struct tracker *k, int64_t token)
{
	struct submitted_prompt *p;

	TAILQ_FOREACH(p, &k->state.submitted, entry)
		if (p->token == token)
			break;
	return p;
}

/* An agent changes blanks and line ends. A person may have added to a text that was left in the
 * box. */
static bool has_text(const struct submitted_prompt *p, const char *text)
{
	AUTO(buf_free) struct buf ours = { 0 }, theirs = { 0 };

	text_match_letters(bytes_of(p->text), &ours);
	text_match_letters(bytes_of(text), &theirs);
	if (p->is_abandoned && ours.len && theirs.len)
		return memmem(theirs.ptr, theirs.len, ours.ptr, ours.len);
	return ours.len && bytes_equal(buf_bytes(&ours), buf_bytes(&theirs));
}

void submitted_add(struct tracker *k, int64_t token, struct bytes text)
{
	const struct queued_prompt *queued = TAILQ_FIRST(&k->state.queue);
	struct submitted_prompt *p = xcalloc(1, sizeof *p), *old, *previous;
	size_t count = 0;

	*p = (struct submitted_prompt){ .text = xstrndup((const char *)text.ptr, text.len),
		                        .token = token,
		                        .ticket = queued && queued->token == token ? queued->ticket
		                                                                   : 0,
		                        .typed_at = clock_epoch_ms() };
	bool is_idle = !turn_state_running(&k->state) && !k->follow.pending.began_ms;

	/* The box was empty for this text, so no abandoned one is left in it. The same text from
	 * before has come to nothing if the agent is idle, and would claim this one's turn. */
	for (old = TAILQ_LAST(&k->state.submitted, submitted_prompts); old; old = previous) {
		previous = TAILQ_PREV(old, submitted_prompts, entry);
		if (old->is_abandoned || (is_idle && has_text(old, p->text)) ||
		    ++count >= SUBMITTED_MAX)
			turn_state_drop_submitted(&k->state, old);
	}
	TAILQ_INSERT_TAIL(&k->state.submitted, p, entry);
	k->state.agent.has_had_submission = true;
	tracker_mark_changed(k);
	p->changes = k->changes;
}

static bool has_expired(const struct tracker *k, const struct submitted_prompt *p)
{
	int64_t idle_at = MAX(MAX(p->typed_at, p->entered_at), k->state.last.ended_at);

	return !turn_state_find_queued(&k->state, p->ticket) && !turn_state_running(&k->state) &&
	       agent_phase(terminal_agent(k->terminal)) == PHASE_WAITING &&
	       clock_epoch_ms() - idle_at > EXPIRY_MS;
}

void submitted_update(struct tracker *k)
{
	const struct store *store = terminal_store(k->terminal);
	struct submitted_prompt *p, *next;

	TAILQ_FOREACH_SAFE(p, &k->state.submitted, entry, next) {
		const struct store_receipt *enter =
		        store && !p->entered_at
		                ? receipt_find(store, sender_token(p->token, SUBMIT_ENTER))
		                : NULL;

		if (enter) {
			p->entered_at = epoch_ms_of(enter->monotonic_ms);
			p->entered_offset = (int64_t)enter->output_offset;
		} else if (has_expired(k, p)) {
			turn_state_drop_submitted(&k->state, p);
			tracker_mark_changed(k);
		}
	}
}

bool submitted_awaits_turn(const struct tracker *k)
{
	const struct submitted_prompt *p = TAILQ_LAST(&k->state.submitted, submitted_prompts);

	return p && p->ticket && !p->is_abandoned &&
	       !turn_is_command(&(struct turn){ .prompt = p->text }) &&
	       llabs(clock_epoch_ms() - MAX(p->typed_at, p->entered_at)) < SUBMIT_CONFIRM_MS;
}

static bool has_last_enter(const struct submitted_prompt *p, const struct store *store)
{
	for (unsigned i = SUBMIT_ENTER; store && i < SENDER_WRITES_MAX; i++) {
		const struct store_receipt *enter = receipt_find(store, sender_token(p->token, i));

		if (enter && enter->monotonic_ms + CLOCK_SLACK_MS >= store->line.entered_ms)
			return true;
	}
	return false;
}

static bool precedes(int64_t at, int64_t started_at)
{
	return at && (at - CLOCK_SLACK_MS <= started_at || clock_is_ahead(at));
}

struct submitted_prompt *submitted_match(const struct tracker *k, const char *text,
                                         int64_t started_at)
{
	struct submitted_prompt *p;

	TAILQ_FOREACH(p, &k->state.submitted, entry)
		if (text && precedes(p->typed_at, started_at) && has_text(p, text))
			return p;
	TAILQ_FOREACH(p, &k->state.submitted, entry)
		if (!p->is_abandoned && precedes(p->entered_at, started_at) &&
		    has_last_enter(p, terminal_store(k->terminal)))
			return p;
	return NULL;
}

void submitted_claim(struct tracker *k, struct submitted_prompt *prompt, struct recent_turn *turn)
{
	struct queued_prompt *queued = turn_state_find_queued(&k->state, prompt->ticket);

	turn->is_claimed = true;
	turn->turn.by_person &= prompt->is_abandoned;
	turn->turn.ticket = prompt->ticket;
	if (prompt->entered_at)
		turn->turn.start_offset = prompt->entered_offset;
	if (*prompt->text && (!turn->turn.prompt || !turn->prompt_at))
		text_set(&turn->turn.prompt, prompt->text);
	if (!prompt->ticket)
		turn_state_add_receipt(&k->state, prompt->token, turn->turn.number);
	if (queued)
		turn_state_drop_queued(&k->state, queued);
	/* An agent takes prompts in order, so earlier ones were dropped or merged into this. */
	while (TAILQ_FIRST(&k->state.submitted) != prompt)
		turn_state_drop_submitted(&k->state, TAILQ_FIRST(&k->state.submitted));
	turn_state_drop_submitted(&k->state, prompt);
	tracker_mark_changed(k);
}
