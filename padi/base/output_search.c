/* A search runs as a series of short jobs, called turns, in one of three queues, called tiers. It
 * begins in the first tier, where a turn lasts a few milliseconds. If it exceeds its tier's limits,
 * it repeats that piece of output in the next tier, so slow patterns queue only behind each other.
 * After a cheap turn it moves back by one tier. */
#include "padi/base/output_search.h"

#include "padi/base/job_queue.h"
#include "proto/lib/clock.h"
#include "proto/verbs/pattern.h"

enum {
	PIECE_BYTES = 16 * KIB,
	TURN_CPU_MS = 5, /* a turn that has used this much starts no further piece */
	BACKLOG_MAX = 8 * MIB,
	ALL_BACKLOGS_MAX = 64 * MIB, /* past this, each search may hold only BACKLOG_MIN */
	BACKLOG_MIN = 4 * PIECE_BYTES,
	LAST_BACKLOGS_MAX = 256 * MIB, /* the same, for a source with is_last */
	/* Compiling cannot be interrupted, and can take a second for a long pattern. */
	SHORT_PATTERN_BYTES = 256,
};

static struct tier {
	struct job_queue queue;
	int64_t cpu_ms;
	uint32_t steps;
} tiers[] = {
	{ { .limit = 2 }, 10, PATTERN_STEPS_MAX / 100 },
	{ { .limit = 1 }, 100, PATTERN_STEPS_MAX / 10 },
	{ { .limit = 1 }, 2000, PATTERN_STEPS_MAX },
};

struct piece {
	TAILQ_ENTRY(piece) entry;
	uint64_t offset;
	struct buf output;
};
TAILQ_HEAD(pieces, piece);

struct output_search {
	void (*changed)(void *context);
	void *context;
	uint64_t since;
	struct output_search_status status;
	struct pieces queued;
	struct queued_job *job; /* NULL between turns */
	atomic_bool cancelled;
	atomic_size_t backlog; /* the bytes in queued and in turn.pieces */
	/* Only the job touches these while it is running. */
	struct {
		struct buf pattern;
		struct matcher *matcher;
		struct pieces pieces;
		size_t tier;
		struct matcher_result result;
	} turn;
};

static atomic_size_t all_backlogs;

static void piece_free(struct output_search *s, struct piece *piece)
{
	s->backlog -= piece->output.len;
	all_backlogs -= piece->output.len;
	buf_free(&piece->output);
	free(piece);
}

static void pieces_free(struct output_search *s, struct pieces *list)
{
	struct piece *piece, *next;

	TAILQ_FOREACH_SAFE(piece, list, entry, next)
		piece_free(s, piece);
	TAILQ_INIT(list);
}

void output_search_free(struct output_search *s)
{
	if (!s)
		return;
	s->cancelled = true;
	pieces_free(s, &s->queued);
	if (!job_queue_withdraw(s->job))
		return;
	pieces_free(s, &s->turn.pieces);
	matcher_free(s->turn.matcher);
	buf_free(&s->turn.pattern);
	free(s->turn.result.line);
	free(s->status.result.line);
	free(s);
}

static int take_turn(void *context, struct error *err)
{
	struct output_search *s = context;
	const struct tier *tier = &tiers[s->turn.tier];
	struct matcher_limits limits = { tier->cpu_ms, tier->steps, &s->cancelled };
	int64_t began_ms = clock_read_ms(CLOCK_THREAD_CPUTIME_ID), used_ms = 0;
	bool within_limits = true;
	struct piece *piece, *next;

	if (!s->turn.matcher &&
	    !(s->turn.matcher = matcher_new(buf_bytes(&s->turn.pattern), s->since, err)))
		return -1;
	TAILQ_FOREACH_SAFE(piece, &s->turn.pieces, entry, next) {
		within_limits = matcher_feed(s->turn.matcher, piece->offset,
		                             buf_bytes(&piece->output), &limits);
		if (!within_limits)
			break;
		TAILQ_REMOVE(&s->turn.pieces, piece, entry);
		piece_free(s, piece);
		used_ms = clock_read_ms(CLOCK_THREAD_CPUTIME_ID) - began_ms;
		if (used_ms >= TURN_CPU_MS)
			break;
	}
	s->turn.result = matcher_result(s->turn.matcher);
	if (s->turn.result.state >= MATCHER_OPEN_LINE)
		s->turn.tier = 0;
	else if (within_limits)
		s->turn.tier -= s->turn.tier && used_ms < tiers[s->turn.tier - 1].cpu_ms;
	else if (++s->turn.tier == COUNT(tiers))
		return FAIL(err, ERR_PATTERN_TOO_SLOW,
		            "the pattern backtracks too much; simplify it, or start it with "
		            "literal text");
	return 0;
}

static bool is_over(const struct output_search *s)
{
	return s->status.failure.kind || s->status.result.state == MATCHER_DONE;
}

static job_done on_turn_taken;

static void queue_turn(struct output_search *s)
{
	TAILQ_CONCAT(&s->turn.pieces, &s->queued, entry);
	s->status.is_busy = true;
	s->job = job_queue_run(&tiers[s->turn.tier].queue, take_turn, on_turn_taken, s);
}

static void on_turn_taken(void *context, const struct error *err)
{
	struct output_search *s = context;

	s->job = NULL;
	if (s->cancelled) {
		output_search_free(s);
		return;
	}
	free(s->status.result.line);
	s->status.result = s->turn.result;
	s->turn.result = (struct matcher_result){ 0 };
	s->status.is_busy = false;
	if (err)
		s->status.failure = *err;
	if (!is_over(s) && s->backlog)
		queue_turn(s);
	s->changed(s->context);
}

struct output_search *output_search_new(struct bytes pattern, uint64_t since,
                                        void (*changed)(void *context), void *context)
{
	struct output_search *s = xcalloc(1, sizeof *s);

	s->changed = changed;
	s->context = context;
	s->since = since;
	s->status.offset = since - MIN(since, MATCHER_CONTEXT);
	TAILQ_INIT(&s->queued);
	TAILQ_INIT(&s->turn.pieces);
	buf_add(&s->turn.pattern, pattern.ptr, pattern.len);
	s->turn.tier = pattern.len > SHORT_PATTERN_BYTES;
	queue_turn(s);
	return s;
}

static bool has_room(const struct output_search *s, bool is_last)
{
	if (s->backlog < BACKLOG_MIN)
		return true;
	return is_last ? all_backlogs < LAST_BACKLOGS_MAX
	               : all_backlogs < ALL_BACKLOGS_MAX && s->backlog < BACKLOG_MAX;
}

/* Small additions join the last piece, so that they cost no more memory or work than large ones. */
static void enqueue(struct output_search *s, uint64_t offset, struct bytes output)
{
	struct piece *last = TAILQ_LAST(&s->queued, pieces);

	if (!last || last->offset + last->output.len != offset ||
	    last->output.len + output.len > PIECE_BYTES) {
		last = xcalloc(1, sizeof *last);
		last->offset = offset;
		TAILQ_INSERT_TAIL(&s->queued, last, entry);
	}
	buf_add(&last->output, output.ptr, output.len);
	s->backlog += output.len;
	all_backlogs += output.len;
}

void output_search_read(struct output_search *s, const struct output_source *source)
{
	AUTO(buf_free) struct buf output = { 0 };
	struct output_search_status *status = &s->status;

	while (!is_over(s) && status->offset < source->end && has_room(s, source->is_last)) {
		output.len = 0;
		uint64_t at = source->read(source->context, status->offset,
		                           MIN(source->end - status->offset, PIECE_BYTES), &output);

		status->lost |= status->result.state < MATCHER_OPEN_LINE &&
		                at > MAX(status->offset, s->since);
		status->offset = at + output.len;
		if (output.len)
			enqueue(s, at, buf_bytes(&output));
	}
	status->lost |= source->is_last && !is_over(s) && status->offset < source->end;
	if (!status->is_busy && !is_over(s) && s->backlog)
		queue_turn(s);
}

const struct output_search_status *output_search_status(const struct output_search *s)
{
	return &s->status;
}
