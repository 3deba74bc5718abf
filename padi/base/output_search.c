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
	QUEUED_MAX = MIB,
	ALL_QUEUED_MAX = 32 * MIB, /* past this, each search may hold only QUEUED_MIN */
	QUEUED_MIN = 4 * PIECE_BYTES,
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
	struct shared_output *output;
};
TAILQ_HEAD(pieces, piece);

struct output_search {
	void (*changed)(void *context);
	void *context;
	uint64_t since;
	struct output_search_status status;
	struct queued_job *job; /* NULL between turns */
	atomic_bool cancelled;
	/* Only the job touches these while it is running. */
	struct {
		struct buf pattern;
		struct matcher *matcher;
		struct pieces pieces;
		size_t queued_bytes; /* in those */
		size_t tier;
		struct matcher_result result;
	} turn;
};

static atomic_size_t all_queued_bytes;

static void piece_free(struct output_search *s, struct piece *piece)
{
	TAILQ_REMOVE(&s->turn.pieces, piece, entry);
	s->turn.queued_bytes -= piece->output->bytes.len;
	all_queued_bytes -= piece->output->bytes.len;
	shared_output_drop(piece->output);
	free(piece);
}

void output_search_free(struct output_search *s)
{
	if (!s)
		return;
	struct piece *piece, *next;

	s->cancelled = true;
	if (!job_queue_withdraw(s->job))
		return;
	TAILQ_FOREACH_SAFE(piece, &s->turn.pieces, entry, next)
		piece_free(s, piece);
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
		within_limits = matcher_feed_shared(s->turn.matcher, piece->output, &limits);
		if (!within_limits)
			break;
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
	if (!is_over(s) && s->turn.queued_bytes)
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
	TAILQ_INIT(&s->turn.pieces);
	buf_add(&s->turn.pattern, pattern.ptr, pattern.len);
	s->turn.tier = pattern.len > SHORT_PATTERN_BYTES;
	queue_turn(s);
	return s;
}

size_t output_search_room(const struct output_search *s, uint64_t offset)
{
	if (s->status.is_busy || is_over(s) ||
	    s->turn.queued_bytes >= (all_queued_bytes < ALL_QUEUED_MAX ? QUEUED_MAX : QUEUED_MIN))
		return 0;
	/* Pieces end at the same offsets for all searches, so that they can be shared. */
	return PIECE_BYTES - offset % PIECE_BYTES;
}

void output_search_add(struct output_search *s, uint64_t offset, struct bytes output)
{
	struct piece *piece = xcalloc(1, sizeof *piece);

	piece->output = shared_output_get(offset, output);
	TAILQ_INSERT_TAIL(&s->turn.pieces, piece, entry);
	s->turn.queued_bytes += output.len;
	all_queued_bytes += output.len;
}

void output_search_run(struct output_search *s)
{
	if (!s->status.is_busy && !is_over(s) && s->turn.queued_bytes)
		queue_turn(s);
}

const struct output_search_status *output_search_status(const struct output_search *s)
{
	return &s->status;
}
