#include "padi/turns/complete.h"

#include "padi/base/disk.h"
#include "padi/base/path_queue.h"
#include "padi/base/text.h"
#include "padi/terminal/observe.h"
#include "padi/turns/changes.h"
#include "padi/turns/output_text.h"
#include "padi/turns/turn_log.h"
#include "proto/lib/clock.h"

enum { WRITTEN_KEPT = 4, UNWRITTEN_KEPT = 64 };

/* One job, which works on copies. */
struct completion {
	char id[ID_SIZE];
	struct turn turn;
	struct tree_snapshot before, after; /* none if there is no diff to make */
	struct log_source source;           /* only if turn.is_output */
	bool needs_prompt;
	struct buf diff;
	int64_t log_bytes;
};

static struct completion *completion_new(const struct tracker *k, const struct recent_turn *turn)
{
	struct completion *c = xcalloc(1, sizeof *c);

	*c = (struct completion){ .turn = turn_dup(&turn->turn), .log_bytes = k->log_bytes };
	id_copy(c->id, k->id);
	return c;
}

static void completion_freep(struct completion **c)
{
	turn_free(&(*c)->turn);
	tree_snapshot_free(&(*c)->before);
	tree_snapshot_free(&(*c)->after);
	log_source_free(&(*c)->source);
	buf_free(&(*c)->diff);
	free(*c);
}

static int complete(void *context, struct error *err)
{
	AUTO(tree_diff_free) struct tree_diff diff = { 0 };
	struct completion *c = context;
	AUTO(freep) char *folder = changes_folder(c->id);

	if (c->turn.is_output && !c->turn.reply) /* else it was read off the screen */
		output_text_fill(&c->source, c->needs_prompt, &c->turn);
	if (!c->before.tree)
		return 0;
	if (tree_diff_snapshots(folder, &c->before, &c->after, &diff, err) < 0)
		return -1;
	text_set(&c->turn.changes.top, c->after.top);
	text_set(&c->turn.changes.problem, NULL);
	changes_count(&diff, &c->turn.changes);
	if (diff.count)
		turn_log_encode_diff(&diff, &c->diff);
	return 0;
}

static void on_complete(void *context, const struct error *err)
{
	AUTO(completion_freep) struct completion *c = context;
	struct tracker *k = tracker_find(c->id);
	struct recent_turn *turn = k ? turn_state_find_turn(&k->state, c->turn.number) : NULL;

	if (!turn)
		return;
	struct turn old = turn->turn;

	/* The transcript may have amended the rest of any other turn meanwhile. */
	if (c->turn.is_output) {
		turn->turn = c->turn;
		c->turn = old;
	} else {
		turn->turn.changes = c->turn.changes;
		c->turn.changes = old.changes;
	}
	if (err)
		text_set(&turn->turn.changes.problem, err->message);
	turn->diff = c->diff;
	c->diff = (struct buf){ 0 };
	turn->stage = STAGE_COMPLETE;
	terminal_observe_soon(k->terminal);
}

static void start_completing(struct tracker *k, struct recent_turn *turn)
{
	const struct tree_snapshot *before = turn->after.tree ? changes_choose_start(turn) : NULL;

	if (!before && turn->after.tree && !turn->turn.changes.problem)
		turn->turn.changes.problem =
		        xstrdup("the agent went to another checkout during it");
	if (!before && !turn->turn.is_output) {
		turn->stage = STAGE_COMPLETE;
		terminal_observe_soon(k->terminal);
		return;
	}
	struct completion *c = completion_new(k, turn);

	turn->stage = STAGE_COMPARING;
	c->needs_prompt = !turn->is_claimed;
	if (turn->turn.is_output)
		c->source = terminal_source(k->terminal);
	if (!before) {
		log_source_run(complete, on_complete, c);
		return;
	}
	c->before = tree_snapshot_dup(before);
	c->after = tree_snapshot_dup(&turn->after);
	path_queue_run(before->top, complete, on_complete, c);
}

static int write_turn(void *context, struct error *err)
{
	struct completion *c = context;

	return turn_log_write(c->id, &c->turn, buf_bytes(&c->diff), &c->log_bytes, err);
}

static void on_written(void *context, const struct error *err)
{
	AUTO(completion_freep) struct completion *c = context;
	struct tracker *k = tracker_find(c->id);
	struct recent_turn *turn = k ? turn_state_find_turn(&k->state, c->turn.number) : NULL;

	if (!turn)
		return;
	turn->stage = err ? STAGE_COMPLETE : STAGE_WRITTEN;
	k->log_bytes = c->log_bytes;
	tracker_note_write(k, err);
	if (err)
		return;
	buf_free(&turn->diff);
	tracker_mark_changed(k);
	if (!TAILQ_NEXT(turn, entry))
		changes_trim(k);
}

static void start_writing(struct tracker *k, struct recent_turn *turn)
{
	if (k->problem)
		return;
	if (clock_now_ms() < k->retry_ms) {
		tracker_update_in(k, k->retry_ms - clock_now_ms());
		return;
	}
	struct completion *c = completion_new(k, turn);

	buf_add(&c->diff, buf_bytes(&turn->diff).ptr, turn->diff.len);
	turn->stage = STAGE_WRITING;
	disk_run(write_turn, on_written, c);
}

static void drop_old(struct tracker *k)
{
	struct recent_turn *turn, *next;

	TAILQ_FOREACH_SAFE(turn, &k->state.turns, entry, next) {
		int64_t newer = k->state.last_number - turn->turn.number;

		if (turn->stage == STAGE_WRITTEN
		            ? newer >= WRITTEN_KEPT
		            : turn->stage == STAGE_COMPLETE && newer >= UNWRITTEN_KEPT)
			turn_state_drop_turn(&k->state, turn);
	}
}

void complete_update(struct tracker *k)
{
	struct recent_turn *turn;
	bool is_writing = false;

	drop_old(k);
	TAILQ_FOREACH(turn, &k->state.turns, entry) {
		if (turn->stage == STAGE_RECORDED)
			start_completing(k, turn);
		if (turn->stage == STAGE_COMPLETE && !is_writing)
			start_writing(k, turn);
		is_writing |= turn->stage == STAGE_WRITING;
		if (turn->stage < STAGE_COMPLETE)
			break;
	}
}

bool complete_is_pending(const struct tracker *k)
{
	const struct recent_turn *turn;

	TAILQ_FOREACH(turn, &k->state.turns, entry)
		if (turn->stage > STAGE_RUNNING && turn->stage < STAGE_COMPLETE)
			return true;
	return false;
}
