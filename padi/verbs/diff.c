/* agent_diff: a turn's stored patch, or one that is made now of the whole branch. */
#include <inttypes.h>

#include "padi/base/path_queue.h"
#include "padi/turns/changes.h"
#include "padi/turns/turn_log.h"
#include "padi/turns/turn_reader.h"
#include "padi/verbs/handlers.h"
#include "padi/verbs/turn_wait.h"

struct diff_request {
	struct call *call;
	int64_t number;  /* 0 for the branch */
	char *directory; /* for the branch */
	struct turn_reader reader;
	struct buf unwritten; /* the turn's diff, if it is not in the log yet */
	struct pack out;
};

static void pack_diff(const struct tree_diff *diff, const struct turn_changes *changes,
                      struct diff_request *q)
{
	pack_map(&q->out, "changes");
	turn_changes_describe(changes, &q->out);
	pack_end(&q->out);
	pack_list(&q->out, "files");
	for (size_t i = 0; i < diff->count; i++) {
		pack_map(&q->out, NULL);
		pack_str(&q->out, "path", diff->files[i].path);
		pack_count(&q->out, "added", diff->files[i].added);
		pack_count(&q->out, "removed", diff->files[i].removed);
		pack_end(&q->out);
	}
	pack_end(&q->out);
	if (!value_bool(q->call->args, "stat"))
		(value_bool(q->call->args, "binary") ? pack_bin : pack_text)(
		        &q->out, "patch", buf_bytes(&diff->patch));
}

static int read_branch(void *context, struct error *err)
{
	struct diff_request *q = context;
	AUTO(tree_diff_free) struct tree_diff diff = { 0 };
	AUTO(turn_free) struct turn counted = { 0 };
	AUTO(freep) char *base = NULL;

	if (tree_diff_branch(q->directory, &diff, &base, err) < 0)
		return -1;
	changes_count(&diff, &counted.changes);
	pack_str(&q->out, "base", base);
	pack_diff(&diff, &counted.changes, q);
	return 0;
}

static int read_turn(void *context, struct error *err)
{
	struct diff_request *q = context;
	AUTO(tree_diff_free) struct tree_diff diff = { 0 };
	AUTO(turn_free) struct turn turn = { 0 };

	if (turn_reader_get(&q->reader, q->number, &turn, err) < 0)
		return -1;
	if (!turn.changes.top || (turn.is_redacted && turn.changes.files))
		return FAIL(err, ERR_NO_DIFF, "turn %" PRId64 " has no diff: %s", q->number,
		            turn.changes.top       ? "`[history] save` was off"
		            : turn.changes.problem ? turn.changes.problem
		                                   : "it was not in a git checkout");
	if (turn.changes.files &&
	    turn_log_read_diff(q->reader.id, q->number, buf_bytes(&q->unwritten), &diff, err) < 0)
		return -1;
	pack_int(&q->out, "turn", q->number);
	pack_diff(&diff, &turn.changes, q);
	return 0;
}

static void on_read(void *context, const struct error *err)
{
	AUTO(freep) struct diff_request *q = context;

	call_finish(q->call, err, &q->out);
	turn_reader_free(&q->reader);
	buf_free(&q->unwritten);
	pack_free(&q->out);
	free(q->directory);
}

static void start_reading(struct call *call, struct terminal *t)
{
	const struct tracker *k = tracker_of(t);
	const struct record *r = terminal_record(t);
	int64_t number = value_int(call->args, "turn", 0);
	const struct recent_turn *turn = k ? turn_state_find_turn(&k->state, number) : NULL;
	/* The shell that a dead agent has left may be in another directory. */
	const char *directory = r->agent.directory && !terminal_agent(t) ? r->agent.directory
	                        : terminal_observed(t)->directory ? terminal_observed(t)->directory
	                                                          : r->saved.directory;

	if (turn && turn->stage < STAGE_COMPLETE) {
		call_fail(call, ERR_NO_DIFF,
		          "turn %" PRId64 " %s; without a turn, the diff has all changes so far",
		          number,
		          turn->stage == STAGE_RUNNING ? "has not ended"
		                                       : "is still being compared");
		return;
	}
	struct diff_request *q = xcalloc(1, sizeof *q);

	*q = (struct diff_request){ call, number, xstrdup(directory ? directory : "/"),
		                    .reader = turn_reader_new(number ? k : NULL) };
	pack_str(&q->out, "id", r->id);
	if (turn)
		buf_add(&q->unwritten, buf_bytes(&turn->diff).ptr, turn->diff.len);
	if (number)
		log_source_run(read_turn, on_read, q);
	else
		path_queue_run(q->directory, read_branch, on_read, q);
}

void verb_diff(struct call *call)
{
	turn_wait(call, start_reading);
}
