#include "padi/turns/changes.h"

#include "padi/base/text.h"
#include "padi/db/turn_files.h"
#include "padi/input/input_snapshot.h"
#include "padi/terminal/observe.h"
#include "proto/lib/clock.h"

enum {
	FRESH_MS =
	        2000,   /* a snapshot from this soon before a turn is as good as one at its start */
	LATE_MS = 5000, /* one from this long after its end is late */
	CLOCK_SLACK_MS = 50,
	SKIPPED_MAX = 100,
};

struct asked_snapshot {
	struct asked_snapshot *next;
	int64_t number; /* of its turn; 0 if it has none */
	bool is_after;
	int64_t idle_at; /* if it has no turn: an Enter after this time may have begun one */
};

char *changes_folder(const char *id)
{
	return turn_files_path(id, "snapshots");
}

static void replace(struct tree_snapshot *to, const struct tree_snapshot *from)
{
	tree_snapshot_free(to);
	if (from && from->tree)
		*to = tree_snapshot_dup(from);
}

/* Whether a snapshot from between turns may have changes of a turn that has just begun. The one
 * before it must then stay, or those changes would be in no diff. */
static bool overlaps_turn(const struct tracker *k, const struct asked_snapshot *request,
                          const struct tree_snapshot *snapshot)
{
	const struct store *store = terminal_store(k->terminal);

	return !request->number && streq_ptr(snapshot->top, k->state.snapshot.top) && store &&
	       store->line.entered_ms && epoch_ms_of(store->line.entered_ms) >= request->idle_at;
}

static void on_snapshot(void *context, const struct tree_snapshot *snapshot,
                        const struct error *err)
{
	struct tracker *k = context;
	AUTO(freep) struct asked_snapshot *request = k->snapshots.first;
	struct recent_turn *turn = turn_state_find_turn(&k->state, request->number);
	bool is_news = turn || (snapshot && !streq_ptr(snapshot->tree, k->state.snapshot.tree));

	k->snapshots.first = request->next;
	if (turn && err && err->kind != ERR_NOT_A_REPOSITORY)
		text_set(&turn->turn.changes.problem, err->message);
	if (turn && request->is_after) {
		replace(&turn->after, snapshot);
		turn->stage = STAGE_RECORDED;
	} else if (turn) {
		replace(&turn->earlier, &k->state.snapshot);
		replace(&turn->first, snapshot);
	}
	if (snapshot && !overlaps_turn(k, request, snapshot))
		replace(&k->state.snapshot, snapshot);
	else if (snapshot && is_news) /* the one that stays no longer counts as fresh */
		k->state.snapshot.began_at = 0;
	if (is_news)
		tracker_mark_changed(k);
	else
		terminal_observe_soon(k->terminal);
}

static void take(struct tracker *k, struct asked_snapshot wanted)
{
	struct asked_snapshot *request = xcalloc(1, sizeof *request);

	*request = wanted;
	*(k->snapshots.first ? &k->snapshots.last->next : &k->snapshots.first) = request;
	k->snapshots.last = request;
	tree_recorder_take(k->snapshots.recorder, on_snapshot, k);
}

void changes_free(struct tracker *k)
{
	for (struct asked_snapshot *request; (request = k->snapshots.first); free(request))
		k->snapshots.first = request->next;
	tree_recorder_free(k->snapshots.recorder);
	free(k->snapshots.top);
	memset(&k->snapshots, 0, sizeof k->snapshots);
}

bool changes_is_busy(const struct tracker *k)
{
	return k->snapshots.first || k->snapshots.awaits_checkout;
}

void changes_trim(struct tracker *k)
{
	/* A trim keeps only the latest snapshot. With no began_at, ours is an older one. */
	if (k->snapshots.recorder && !changes_is_busy(k) && k->state.snapshot.began_at)
		tree_recorder_trim(k->snapshots.recorder);
}

static bool needs_snapshots(const struct tracker *k)
{
	const struct recent_turn *last = TAILQ_LAST(&k->state.turns, recent_turns);

	return last && last->stage <= STAGE_ENDED;
}

/* Follow the checkout that the agent works in. Once it has gone, the shell may be in another.
 * Returns false while that is not known. */
static bool follow_checkout(struct tracker *k)
{
	const struct git_watch *git = terminal_observed(k->terminal)->git;
	const char *top = needs_snapshots(k)
	                          ? k->snapshots.top ? k->snapshots.top : k->state.snapshot.top
	                  : k->state.agent.process.pid ? k->snapshots.top
	                                               : NULL;

	if (terminal_agent(k->terminal) && git) {
		if (!git_watch_is_resolved(git))
			return k->snapshots.recorder;
		top = git_watch_version(git).top;
	}
	if (streq_ptr(top, k->snapshots.top) || k->snapshots.first)
		return true;
	/* The first save makes the terminal's folder. */
	if (top && !k->saved_changes && !k->is_loaded && !k->failure.kind)
		return false;
	AUTO(freep) char *folder = changes_folder(k->id);
	char *copy = xstrdup(top);

	changes_free(k);
	k->snapshots.top = copy;
	k->snapshots.recorder = copy ? tree_recorder_new(folder, copy) : NULL;
	/* An earlier padi may have pressed Enter. The Enter that started the agent does not count.
	 */
	int64_t idle_at =
	        MAX(k->state.snapshot.began_at, k->state.agent.started_at + CLOCK_SLACK_MS);

	if (copy && !needs_snapshots(k))
		take(k, (struct asked_snapshot){ .idle_at = idle_at });
	return true;
}

void changes_update(struct tracker *k)
{
	const struct store *store = terminal_store(k->terminal);
	struct recent_turn *turn;

	k->snapshots.awaits_checkout = !follow_checkout(k);
	if (k->snapshots.awaits_checkout)
		return;
	TAILQ_FOREACH(turn, &k->state.turns, entry) {
		if (turn->stage > STAGE_ENDED)
			continue;
		if (!k->snapshots.recorder && turn->stage == STAGE_ENDED)
			turn->stage = STAGE_RECORDED;
		if (!k->snapshots.recorder)
			continue;
		if (!turn->has_asked_first)
			take(k, (struct asked_snapshot){ .number = turn->turn.number });
		if (!turn->has_asked_after && turn->stage == STAGE_ENDED)
			take(k, (struct asked_snapshot){ .number = turn->turn.number,
			                                 .is_after = true });
		turn->has_asked_first = true;
		turn->has_asked_after = turn->stage == STAGE_ENDED;
	}
	/* Keys that have not been entered yet may be a prompt. After Enter, its turn may be at
	 * work. */
	if (k->snapshots.recorder && store && !needs_snapshots(k) && !changes_is_busy(k) &&
	    agent_phase(terminal_agent(k->terminal)) == PHASE_WAITING &&
	    store->line.typed_ms > MAX(k->snapshots.input_ms, store->line.entered_ms)) {
		k->snapshots.input_ms = store->line.typed_ms;
		take(k, (struct asked_snapshot){ .idle_at = epoch_ms_of(store->line.typed_ms) });
	}
}

static bool is_comparable(const struct tree_snapshot *s, const struct recent_turn *turn)
{
	return s->tree && streq_ptr(s->top, turn->after.top);
}

const struct tree_snapshot *changes_choose_start(struct recent_turn *turn)
{
	const struct recent_turn *next = TAILQ_NEXT(turn, entry);
	const struct tree_snapshot *earlier = &turn->earlier, *first = &turn->first;
	/* Without a transcript, it may have changed files at once. So may a `!` command. */
	int64_t acted_at = !turn->prompt_at || turn_is_command(&turn->turn) ? turn->turn.started_at
	                   : turn->first_tool_at                            ? turn->first_tool_at
	                                                                    : INT64_MAX;
	bool *is_late = &turn->turn.changes.is_late;

	*is_late = turn->after.began_at > turn->turn.ended_at + LATE_MS ||
	           (next && next->first_tool_at && next->first_tool_at < turn->after.ended_at);
	/* A hook of the agent's may change files before its first tool does. */
	if (is_comparable(earlier, turn) && earlier->ended_at <= turn->turn.started_at &&
	    earlier->began_at >= turn->turn.started_at - FRESH_MS)
		return earlier;
	if (is_comparable(first, turn) && first->ended_at <= acted_at)
		return first;
	if (!is_comparable(earlier, turn)) {
		*is_late = true;
		return is_comparable(first, turn) ? first : NULL;
	}
	*is_late |= earlier->ended_at > acted_at ||
	            (!streq_ptr(earlier->tree, first->tree) &&
	             earlier->began_at < turn->turn.started_at - FRESH_MS);
	return earlier;
}

void changes_count(const struct tree_diff *diff, struct turn_changes *out)
{
	out->files = (int64_t)diff->count;
	out->added = out->removed = 0;
	for (size_t i = 0; i < diff->count; i++) {
		out->added += MAX(diff->files[i].added, 0);
		out->removed += MAX(diff->files[i].removed, 0);
	}
	strv_free(&out->skipped);
	for (size_t i = 0; i < MIN(diff->skipped.count, SKIPPED_MAX); i++)
		strv_add(&out->skipped, diff->skipped.items[i]);
	if (diff->skipped.count > SKIPPED_MAX)
		strv_take(&out->skipped,
		          xasprintf("(and %zu more)", diff->skipped.count - SKIPPED_MAX));
}
