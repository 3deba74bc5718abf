/* output_search.h says what matches in the output so far. This file decides whether more output is
 * to be expected, which matters in two of the matcher's states:
 *
 *   MATCHER_IF_END     `\$ $` has matched "ready$ ", or `^errors: 1$` the start of "errors: 10". It
 *                      is met only if the terminal has ended or its program waits for input.
 *   MATCHER_OPEN_LINE  It is met, but the rest of its line may be on the way. That is waited for,
 *                      but not for long.
 *
 * Nothing announces that a program has begun to wait for input, so in those states it is probed, at
 * intervals that grow without limit, so that a silent terminal soon causes next to no wakeups. A
 * probe counts once kaval has confirmed that no output came before it. */
#include "padi/verbs/wait_match.h"

#include "padi/base/job_queue.h"
#include "padi/base/output_search.h"
#include "padi/connections/kaval.h"
#include "padi/sensors/tty_wait.h"
#include "padi/terminal/output_cursor.h"
#include "padi/terminal/output_tail.h"
#include "proto/lib/clock.h"

enum {
	PROBE_THREADS = 4,
	PROBE_GAP_MIN_MS = 2,
	WATCHED_SILENCE_MS = 100, /* for a program that may print without input */
	LINE_SILENCE_MS = 500,    /* after which a line is given as it is */
	LINE_MAX_MS = 2000,
	/* How long past the deadline the output from before it may take to search, and to probe. A
	 * search that has got through that many bytes meanwhile has as long again. */
	SEARCH_OVERTIME_MS = 10000,
	SEARCH_OVERTIME_BYTES = 100 * MIB,
	PROBE_OVERTIME_MS = 2000,
};

struct tty_wait_probe {
	struct match_wait *wait; /* NULL once the wait is freed */
	struct queued_job *job;
	struct kaval_request *sync;
	struct process root;
	uint64_t offset; /* of the output when it began */
	enum tty_wait tty_wait;
};

struct match_wait {
	char id[ID_SIZE];
	loop_fn *changed;
	void *context;
	struct timer timer;
	struct output_cursor *cursor;
	struct output_search *search;
	uint64_t since;
	bool is_behind; /* there is output that has yet to be queued for the search */
	bool lost, ends_in_gap;
	int64_t deadline_ms;
	uint64_t end;       /* the output so far at the deadline; UINT64_MAX before that */
	int64_t matched_ms; /* when the state became MATCHER_OPEN_LINE; else 0 */
	bool is_met;
	struct {
		int64_t ends_ms; /* 0 before the deadline */
		uint64_t offset; /* of the search when it began */
	} overtime;
	char *line;
	struct error failure; /* other than the search's own */

	struct tty_wait_probe *probe; /* the one under way */
	struct {
		uint64_t offset;
		int64_t gap_ms, next_ms;
		bool found_prompt;
	} probed;
};

static struct job_queue probes = { .limit = PROBE_THREADS };

/* A wait for new output takes its context from the store alone, so it needs no disk, and the first
 * output after a wake starts a line. */
static uint64_t context_start(const struct terminal *t, uint64_t since)
{
	uint64_t start = since - MIN(since, MATCHER_CONTEXT);
	uint64_t oldest = terminal_store(t) ? store_oldest_offset(terminal_store(t)) : 0;

	return oldest <= since ? MAX(start, oldest) : start;
}

struct match_wait *match_wait_new(const struct terminal *t, struct bytes pattern, uint64_t since,
                                  int64_t deadline_ms, loop_fn *changed, void *context)
{
	struct match_wait *w = xcalloc(1, sizeof *w);

	id_copy(w->id, terminal_id(t));
	w->since = since;
	w->cursor = output_cursor_new(t, context_start(t, since), changed, context);
	w->changed = changed;
	w->context = context;
	w->deadline_ms = deadline_ms;
	w->end = UINT64_MAX;
	timer_init(&w->timer, changed, context);
	w->search = output_search_new(pattern, since, changed, context);
	return w;
}

static void cancel_probe(struct match_wait *w)
{
	if (!w->probe)
		return;
	kaval_cancel(w->probe->sync);
	w->probe->wait = NULL;
	if (job_queue_withdraw(w->probe->job))
		free(w->probe);
	w->probe = NULL;
}

void match_wait_free(struct match_wait *w)
{
	if (!w)
		return;
	cancel_probe(w);
	output_cursor_free(w->cursor);
	output_search_free(w->search);
	timer_free(&w->timer);
	free(w->line);
	free(w);
}

/* Output that stops at a letter or a digit may be in the middle of a word: if it is the echo of a
 * line that is still being typed, or if the program only watches the tty, and so may be passing on
 * another's output as ssh does. */
static bool shows_prompt(const struct match_wait *w, const struct store *store,
                         enum tty_wait tty_wait)
{
	const struct matcher_result *r = &output_search_status(w->search)->result;
	bool is_typing = store->line.human_characters || store->line.script_text;

	if (r->state == MATCHER_IF_END && r->ends_in_word && (is_typing || tty_wait == TTY_WATCHED))
		return false;
	return tty_wait == TTY_BLOCKED ||
	       (tty_wait == TTY_WATCHED &&
	        clock_now_ms() - store->ring.last_monotonic_ms >= WATCHED_SILENCE_MS);
}

static void finish_probe(struct tty_wait_probe *p, bool is_confirmed)
{
	struct match_wait *w = p->wait;
	const struct terminal *t = terminal_find(w->id);
	int64_t last_gap_ms = p->offset == w->probed.offset ? w->probed.gap_ms : 0;

	w->probed.offset = p->offset;
	w->probed.gap_ms = last_gap_ms + MAX(last_gap_ms / 4, PROBE_GAP_MIN_MS);
	w->probed.next_ms = clock_now_ms() + w->probed.gap_ms;
	w->probed.found_prompt = is_confirmed && terminal_store(t) &&
	                         terminal_store(t)->ring.head == p->offset &&
	                         shows_prompt(w, terminal_store(t), p->tty_wait);
	w->probe = NULL;
	free(p);
	w->changed(w->context);
}

static void on_synced(void *context, struct kaval_answer *answer)
{
	finish_probe(context, !answer->err);
}

static int observe(void *context, struct error *err UNUSED)
{
	struct tty_wait_probe *p = context;

	p->tty_wait = tty_wait_detect(p->root);
	return 0;
}

static void on_observed(void *context, const struct error *err UNUSED)
{
	struct tty_wait_probe *p = context;

	p->job = NULL;
	if (!p->wait)
		free(p);
	else if (p->tty_wait == TTY_NOT_READ)
		finish_probe(p, false);
	else
		p->sync = kaval_call_on(VERB_PTY_SYNC, p->wait->id, 0, on_synced, p);
}

static void start_probe(struct match_wait *w, const struct terminal *t, uint64_t offset)
{
	struct tty_wait_probe *p = w->probe = xcalloc(1, sizeof *p);

	*p = (struct tty_wait_probe){ .wait = w,
		                      .root = terminal_record(t)->life.active.process,
		                      .offset = offset };
	p->job = job_queue_run(&probes, observe, on_observed, p);
}

/* Queue output for the search, as far as that has room. Returns whether it has all up to w->end. */
static bool queue_output(struct match_wait *w)
{
	const struct output_search_status *s = output_search_status(w->search);
	struct cursor_read r = { .state = CURSOR_READ };

	for (size_t room;
	     r.state == CURSOR_READ &&
	     (room = output_search_room(w->search, output_cursor_offset(w->cursor)));) {
		r = output_cursor_read(w->cursor, w->end, room);
		w->lost |=
		        r.follows_gap && r.offset > w->since && s->result.state < MATCHER_OPEN_LINE;
		if (r.state == CURSOR_READ)
			w->ends_in_gap = !r.data.len;
		if (r.data.len)
			output_search_add(w->search, r.offset, r.data);
	}
	if (r.state == CURSOR_FAILED)
		w->failure = *r.failure;
	output_search_run(w->search);
	return r.state == CURSOR_AT_END;
}

static void read_output(struct match_wait *w, struct terminal *t, int64_t now_ms)
{
	if (terminal_store(t) && now_ms >= w->deadline_ms)
		w->end = MIN(w->end, terminal_store(t)->ring.head);
	w->is_behind = !queue_output(w);
	uint64_t offset = output_cursor_offset(w->cursor);

	if (terminal_store(t) && !w->is_behind && w->end == UINT64_MAX)
		tail_await(t, offset);
	if (t)
		return;
	/* The end of the output counts as a prompt, unless some of it is left out or missing. */
	cancel_probe(w);
	w->probed.offset = offset;
	w->probed.found_prompt =
	        !w->is_behind && !w->ends_in_gap && !output_cursor_has_more(w->cursor);
}

static bool is_busy(const struct match_wait *w)
{
	return w->is_behind || output_search_status(w->search)->is_busy;
}

/* When a match is answered although its line has not ended; INT64_MAX for not yet known. */
static int64_t line_due_ms(struct match_wait *w, const struct terminal *t, int64_t now_ms)
{
	const struct output_search_status *s = output_search_status(w->search);

	if (s->result.state != MATCHER_OPEN_LINE)
		return INT64_MAX;
	if (!w->matched_ms)
		w->matched_ms = now_ms;
	if (is_busy(w))
		return t ? w->matched_ms + LINE_MAX_MS : INT64_MAX;
	if (!terminal_store(t))
		return now_ms;
	return MIN(MIN(w->deadline_ms, w->matched_ms + LINE_MAX_MS),
	           terminal_store(t)->ring.last_monotonic_ms + LINE_SILENCE_MS);
}

/* The deadline has passed, but not all the output from before it has been searched. */
static int check_overtime(struct match_wait *w, int64_t now_ms)
{
	uint64_t offset = output_cursor_offset(w->cursor);

	if (!w->overtime.ends_ms || offset - w->overtime.offset >= SEARCH_OVERTIME_BYTES) {
		w->overtime.ends_ms = now_ms + SEARCH_OVERTIME_MS;
		w->overtime.offset = offset;
	}
	if (now_ms < w->overtime.ends_ms)
		return 0;
	if (!output_search_status(w->search)->is_busy)
		return FAIL(&w->failure, ERR_UNREADABLE,
		            "the log was still being read %d s after the timeout; check its disk",
		            SEARCH_OVERTIME_MS / 1000);
	return FAIL(&w->failure, ERR_PATTERN_TOO_SLOW,
	            "the output from before the timeout was still being searched %d s later; "
	            "simplify the pattern, or start it with literal text",
	            SEARCH_OVERTIME_MS / 1000);
}

/* Returns when to poll again, or 0 if there is nothing more to wait for. */
static int64_t advance(struct match_wait *w, struct terminal *t, int64_t now_ms)
{
	const struct output_search_status *s = output_search_status(w->search);

	read_output(w, t, now_ms);
	int64_t line_ms = line_due_ms(w, t, now_ms), next_ms = MIN(line_ms, w->deadline_ms);
	bool was_probed = w->probed.offset == output_cursor_offset(w->cursor);
	bool is_late = now_ms >= w->deadline_ms;

	w->is_met = s->result.state == MATCHER_DONE || now_ms >= line_ms ||
	            (s->result.line && !is_busy(w) && was_probed && w->probed.found_prompt);
	if (w->is_met || s->failure.kind || w->failure.kind)
		return 0;
	if (is_busy(w) && is_late)
		return check_overtime(w, now_ms) < 0 ? 0 : MIN(line_ms, w->overtime.ends_ms);
	if (is_busy(w))
		return next_ms;
	if (!t)
		return 0;
	if (!s->result.line || !terminal_store(t))
		return is_late ? 0 : next_ms;

	/* The last probe is one that ends after the deadline. */
	if (is_late && ((was_probed && w->probed.next_ms - w->probed.gap_ms >= w->deadline_ms) ||
	                now_ms - w->deadline_ms >= PROBE_OVERTIME_MS))
		return 0;
	if (!w->probe && was_probed && !is_late && now_ms < w->probed.next_ms)
		return MIN(next_ms, w->probed.next_ms);
	if (!w->probe)
		start_probe(w, t, output_cursor_offset(w->cursor));
	return is_late ? w->deadline_ms + PROBE_OVERTIME_MS : next_ms;
}

struct match_outcome match_wait_poll(struct match_wait *w, struct terminal *t)
{
	const struct output_search_status *s = output_search_status(w->search);
	int64_t now_ms = clock_now_ms(), next_ms = w->line ? 0 : advance(w, t, now_ms);
	const struct error *failure = s->failure.kind ? &s->failure : &w->failure;

	if (w->is_met && !w->line)
		w->line = xstrdup(s->result.line);
	if (next_ms && next_ms != INT64_MAX)
		timer_start(&w->timer, next_ms - now_ms);
	return (struct match_outcome){ .state = next_ms         ? MATCH_PENDING
		                                : w->line       ? MATCH_MET
		                                : failure->kind ? MATCH_FAILED
		                                                : MATCH_UNMET,
		                       .lost = w->lost,
		                       .line = w->line,
		                       .failure = failure };
}
