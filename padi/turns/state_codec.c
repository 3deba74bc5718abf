/* A turn_state as a MessagePack map (state.h). A key is never renamed. */
#include "padi/turns/state.h"
#include "padi/turns/stored.h"

static void encode_snapshot(struct pack *out, const char *key, const struct tree_snapshot *s)
{
	if (!s->tree)
		return;
	pack_map(out, key);
	pack_exact(out, "top", s->top);
	pack_str(out, "tree", s->tree);
	pack_int(out, "beganAt", s->began_at);
	pack_int(out, "endedAt", s->ended_at);
	pack_end(out);
}

static struct tree_snapshot decode_snapshot(value *map)
{
	struct tree_snapshot s = { value_strdup(map, "top"), value_strdup(map, "tree"),
		                   stored_count(map, "beganAt"), stored_count(map, "endedAt") };

	if (!s.top || !s.tree || s.tree[strspn(s.tree, "0123456789abcdef")])
		tree_snapshot_free(&s);
	return s;
}

static void encode_turn(const struct recent_turn *t, struct pack *out)
{
	turn_encode(&t->turn, out);
	pack_int(out, "promptAt", t->prompt_at);
	pack_int(out, "firstToolAt", t->first_tool_at);
	pack_int(out, "earliestAt", t->earliest_at);
	pack_bool(out, "claimed", t->is_claimed);
	pack_bool(out, "interrupted", t->is_interrupted);
	encode_snapshot(out, "earlier", &t->earlier);
	encode_snapshot(out, "first", &t->first);
	encode_snapshot(out, "after", &t->after);
}

static void decode_turn(value *map, struct turn_state *out)
{
	struct recent_turn *t = xcalloc(1, sizeof *t), *before = turn_state_running(out);

	*t = (struct recent_turn){ .turn = turn_decode(map),
		                   .prompt_at = stored_count(map, "promptAt"),
		                   .first_tool_at = stored_count(map, "firstToolAt"),
		                   .earliest_at = stored_count(map, "earliestAt"),
		                   .is_claimed = value_bool(map, "claimed"),
		                   .is_interrupted = value_bool(map, "interrupted"),
		                   .earlier = decode_snapshot(value_get(map, "earlier")),
		                   .first = decode_snapshot(value_get(map, "first")),
		                   .after = decode_snapshot(value_get(map, "after")) };
	t->has_asked_first = t->first.tree;
	t->has_asked_after = t->after.tree;
	t->stage = !t->turn.outcome ? STAGE_RUNNING : t->after.tree ? STAGE_RECORDED : STAGE_ENDED;
	if (before) /* only the last can be running */
		turn_state_drop_turn(out, before);
	TAILQ_INSERT_TAIL(&out->turns, t, entry);
}

static char *text_or_empty(value *map, const char *key)
{
	struct bytes text = value_bytes(map, key);

	return text.len ? xstrndup((const char *)text.ptr, text.len) : xstrdup("");
}

static void encode_submitted(const struct submitted_prompt *p, struct pack *out)
{
	pack_exact(out, "text", p->text);
	pack_int(out, "token", p->token);
	pack_int(out, "ticket", p->ticket);
	pack_int(out, "typedAt", p->typed_at);
	pack_int(out, "enteredAt", p->entered_at);
	pack_int(out, "enteredOffset", p->entered_offset);
	pack_bool(out, "abandoned", p->is_abandoned);
}

static void decode_submitted(value *map, struct turn_state *out)
{
	struct submitted_prompt *p = xcalloc(1, sizeof *p);

	*p = (struct submitted_prompt){ .text = text_or_empty(map, "text"),
		                        .token = value_int(map, "token", 0),
		                        .ticket = stored_count(map, "ticket"),
		                        .typed_at = stored_count(map, "typedAt"),
		                        .entered_at = stored_count(map, "enteredAt"),
		                        .entered_offset = stored_count(map, "enteredOffset"),
		                        .is_abandoned = value_bool(map, "abandoned") };
	TAILQ_INSERT_TAIL(&out->submitted, p, entry);
}

static void encode_queued(const struct queued_prompt *p, struct pack *out)
{
	pack_exact(out, "text", p->text);
	pack_exact(out, "kind", p->kind);
	pack_int(out, "ticket", p->ticket);
	pack_int(out, "queuedAt", p->queued_at);
	pack_int(out, "token", p->token);
}

static void decode_queued(value *map, struct turn_state *out)
{
	struct queued_prompt *p = xcalloc(1, sizeof *p);

	*p = (struct queued_prompt){ .text = text_or_empty(map, "text"),
		                     .kind = value_strdup(map, "kind"),
		                     .ticket = stored_count(map, "ticket"),
		                     .queued_at = stored_count(map, "queuedAt"),
		                     .token = value_int(map, "token", 1) };
	TAILQ_INSERT_TAIL(&out->queue, p, entry);
}

static void encode_agent(const struct followed_agent *a, struct pack *out)
{
	pack_map(out, "agent");
	pack_int(out, "pid", a->process.pid);
	pack_int(out, "startTicks", (int64_t)a->process.start_ticks);
	pack_exact(out, "kind", a->kind);
	pack_exact(out, "sessionId", a->session_id);
	pack_exact(out, "transcript", a->transcript_path);
	pack_int(out, "startedAt", a->started_at);
	pack_int(out, "startOffset", a->start_offset);
	pack_int(out, "turnOffset", a->turn_offset);
	pack_int(out, "program", a->program_identity);
	pack_bool(out, "interactive", a->is_interactive);
	pack_bool(out, "ready", a->is_ready);
	pack_bool(out, "hadTurn", a->has_had_turn);
	pack_bool(out, "hadSubmission", a->has_had_submission);
	pack_bool(out, "deathSeen", a->is_death_seen);
	pack_end(out);
}

static struct followed_agent decode_agent(value *map)
{
	return (struct followed_agent){
		.process = { .pid = (pid_t)MIN(stored_count(map, "pid"), INT32_MAX),
		             .start_ticks = (uint64_t)stored_count(map, "startTicks") },
		.kind = text_or_empty(map, "kind"),
		.session_id = value_strdup(map, "sessionId"),
		.transcript_path = value_strdup(map, "transcript"),
		.started_at = stored_count(map, "startedAt"),
		.start_offset = stored_count(map, "startOffset"),
		.program_identity = value_int(map, "program", 0),
		.turn_offset = stored_count(map, "turnOffset"),
		.is_interactive = value_bool(map, "interactive"),
		.is_ready = value_bool(map, "ready"),
		.has_had_turn = value_bool(map, "hadTurn"),
		.has_had_submission = value_bool(map, "hadSubmission"),
		.is_death_seen = value_bool(map, "deathSeen"),
	};
}

#define ENCODE_LIST(key, item, list, is_wanted, encode)                                            \
	pack_list(out, key);                                                                       \
	TAILQ_FOREACH(item, list, entry) {                                                         \
		if (!(is_wanted))                                                                  \
			continue;                                                                  \
		pack_map(out, NULL);                                                               \
		encode(item, out);                                                                 \
		pack_end(out);                                                                     \
	}                                                                                          \
	pack_end(out)

void turn_state_encode(const struct turn_state *state, struct pack *out)
{
	const struct recent_turn *turn;
	const struct submitted_prompt *submitted;
	const struct queued_prompt *queued;

	pack_int(out, "lastNumber", state->last_number);
	pack_int(out, "lastTicket", state->last_ticket);
	pack_int(out, "totalTokens", state->total_tokens);
	ENCODE_LIST("turns", turn, &state->turns, turn->stage != STAGE_WRITTEN, encode_turn);
	ENCODE_LIST("submitted", submitted, &state->submitted, true, encode_submitted);
	ENCODE_LIST("queue", queued, &state->queue, true, encode_queued);
	encode_agent(&state->agent, out);
	pack_exact(out, "cursorSessionId", state->cursor.session_id);
	pack_int(out, "cursorPromptAt", state->cursor.prompt_at);
	pack_int(out, "endedNumber", state->last.number);
	pack_int(out, "endedStartedAt", state->last.started_at);
	pack_int(out, "endedAt", state->last.ended_at);
	pack_int(out, "endedOutcome", state->last.outcome);
	pack_exact(out, "deadKind", state->death.kind);
	pack_int(out, "diedAt", state->death.at);
	pack_bool(out, "deadResumable", state->death.is_resumable);
	pack_int(out, "replacedPid", state->replaced.pid);
	pack_int(out, "replacedTicks", (int64_t)state->replaced.start_ticks);
	pack_bool(out, "checkedCommand", state->has_checked_command);
	pack_int(out, "unseenReason", state->unseen.reason);
	pack_int(out, "unseenSince", state->unseen.since);
	pack_exact(out, "unseenDetail", state->unseen.detail);
	pack_exact(out, "dialogId", state->dialog.id);
	pack_int(out, "dialogSince", state->dialog.since);
	pack_int(out, "announced", state->announced_since[0]);
	pack_int(out, "announcedQuestion", state->announced_since[1]);
	encode_snapshot(out, "snapshot", &state->snapshot);
	pack_list(out, "receipts");
	for (size_t i = 0; i < STATE_RECEIPTS && state->receipts[i].token; i++) {
		pack_int(out, NULL, state->receipts[i].token);
		pack_int(out, NULL, state->receipts[i].result);
	}
	pack_end(out);
}

static void decode_list(value *list, void (*decode)(value *map, struct turn_state *out),
                        struct turn_state *out)
{
	for (size_t i = 0; i < value_count(list); i++)
		decode(value_at(list, i), out);
}

void turn_state_decode(value *map, struct turn_state *out)
{
	value *receipts = value_get(map, "receipts");

	out->last_number = stored_count(map, "lastNumber");
	out->last_ticket = stored_count(map, "lastTicket");
	out->total_tokens = stored_count(map, "totalTokens");
	decode_list(value_get(map, "turns"), decode_turn, out);
	decode_list(value_get(map, "submitted"), decode_submitted, out);
	decode_list(value_get(map, "queue"), decode_queued, out);
	out->agent = decode_agent(value_get(map, "agent"));
	out->cursor.session_id = value_strdup(map, "cursorSessionId");
	out->cursor.prompt_at = stored_count(map, "cursorPromptAt");
	out->last.number = stored_count(map, "endedNumber");
	out->last.started_at = stored_count(map, "endedStartedAt");
	out->last.ended_at = stored_count(map, "endedAt");
	out->last.outcome =
	        (enum turn_outcome)MIN(stored_count(map, "endedOutcome"), OUTCOME_CUT_OFF);
	out->death.kind = value_strdup(map, "deadKind");
	out->death.at = stored_count(map, "diedAt");
	out->death.is_resumable = value_bool(map, "deadResumable");
	out->replaced =
	        (struct process){ .pid = (pid_t)MIN(stored_count(map, "replacedPid"), INT32_MAX),
		                  .start_ticks = (uint64_t)stored_count(map, "replacedTicks") };
	out->has_checked_command = value_bool(map, "checkedCommand");
	out->unseen = (struct attention){
		(enum attention_reason)MIN(stored_count(map, "unseenReason"), ATTENTION_CUT_OFF),
		stored_count(map, "unseenSince"), value_strdup(map, "unseenDetail")
	};
	out->dialog.id = value_strdup(map, "dialogId");
	out->dialog.since = stored_count(map, "dialogSince");
	out->announced_since[0] = stored_count(map, "announced");
	out->announced_since[1] = stored_count(map, "announcedQuestion");
	out->snapshot = decode_snapshot(value_get(map, "snapshot"));
	for (size_t i = 0; i < MIN(value_count(receipts) / 2, STATE_RECEIPTS); i++)
		out->receipts[i] =
		        (struct call_receipt){ value_int(value_at(receipts, 2 * i), NULL, 0),
			                       stored_count(value_at(receipts, 2 * i + 1), NULL) };
}
