/* A search runs as a series of short jobs, called turns, in one of three queues, called tiers. It
 * begins in the first tier, where a turn lasts a few milliseconds. If it exceeds its tier's limits,
 * it repeats that piece of output in the next tier, so slow patterns queue only behind each other.
 * After a cheap turn it moves back by one tier. */
#include "padi/base/output_search.h"

#include "padi/base/job_queue.h"
#include "proto/lib/clock.h"
#include "proto/verbs/pattern.h"

enum {
	TURN_CPU_MS = 5, /* a turn that has used this much starts no further piece */
	QUEUED_MAX = MIB,
	ALL_QUEUED_MAX = 32 * MIB, /* past this, each search may hold only QUEUED_MIN */
	QUEUED_MIN = 4 * OUTPUT_SEARCH_PIECE,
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
	atomic_size_t queued_bytes; /* the bytes in queued and in turn.pieces */
	/* Only the job touches these while it is running. */
	struct {
		struct buf pattern;
		struct matcher *matcher;
		struct pieces pieces;
		size_t tier;
		struct matcher_result result;
	} turn;
};

static atomic_size_t all_queued_bytes;

static void piece_free(struct output_search *s, struct piece *piece)
{
	s->queued_bytes -= piece->output.len;
	all_queued_bytes -= piece->output.len;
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
	if (!is_over(s) && s->queued_bytes)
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
	TAILQ_INIT(&s->queued);
	TAILQ_INIT(&s->turn.pieces);
	buf_add(&s->turn.pattern, pattern.ptr, pattern.len);
	s->turn.tier = pattern.len > SHORT_PATTERN_BYTES;
	queue_turn(s);
	return s;
}

bool output_search_has_room(const struct output_search *s)
{
	return !is_over(s) && (s->queued_bytes < QUEUED_MIN ||
	                       (all_queued_bytes < ALL_QUEUED_MAX && s->queued_bytes < QUEUED_MAX));
}

/* Small additions join the last piece, so that they cost no more memory or work than large ones. */
void output_search_add(struct output_search *s, uint64_t offset, struct bytes output)
{
	struct piece *last = TAILQ_LAST(&s->queued, pieces);

	if (!last || last->offset + last->output.len != offset ||
	    last->output.len + output.len > OUTPUT_SEARCH_PIECE) {
		last = xcalloc(1, sizeof *last);
		last->offset = offset;
		TAILQ_INSERT_TAIL(&s->queued, last, entry);
	}
	buf_add(&last->output, output.ptr, output.len);
	s->queued_bytes += output.len;
	all_queued_bytes += output.len;
}

void output_search_run(struct output_search *s)
{
	if (!s->status.is_busy && !is_over(s) && s->queued_bytes)
		queue_turn(s);
}

const struct output_search_status *output_search_status(const struct output_search *s)
{
	return &s->status;
}
