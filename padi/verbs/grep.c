/* screen_grep, which searches screens, history and turns. Each terminal is read and searched on
 * another thread, in a slot of one job queue. A search asks for one slot at a time, so concurrent
 * searches take turns. */
#include <unistd.h>

#include "padi/base/job_queue.h"
#include "padi/verbs/grep_history.h"
#include "padi/verbs/grep_turns.h"
#include "padi/verbs/handlers.h"
#include "padi/verbs/screen_source.h"
#include "proto/verbs/pattern.h"

enum {
	THREADS_MIN = 2,
	THREADS_MAX = 4,
	DEFAULT_MATCHES = 200,
	MATCH_OVERHEAD = 100, /* bytes of maxBytes per match, besides its text and name */
	/* A search ends if it gets through less text than this in that time. */
	PERIOD_MS = 25000,
	PERIOD_BYTES_MIN = 250 * MIB,
};

/* Memory that is reused from one terminal to the next, and freed when no search is left. */
static struct grep_buffers {
	bool is_in_use;
	struct grep_scanner scanner;
} pool[THREADS_MAX];

struct grep_target {
	struct grep_search *search;
	char id[ID_SIZE];
	struct grep_matches matches;
	char *unread; /* the reason, if the screen could not be read */
	bool searched;

	struct job_slot slot;
	/* These are set while the slot is held. */
	struct grep_buffers *buffers;
	struct log_source source;
	struct turn_reader turns;
	enum launch_kind launch;
};

struct grep_search {
	struct call *call;
	struct grep_query query;
	struct grep_target *targets;
	size_t count, started, found;
	size_t running; /* jobs: one for each target, and the check of the pattern */
	struct timer step, deadline;
	struct error failure; /* why, if the query is cancelled */
};

static struct job_queue scans, checks = { .limit = THREADS_MIN };
static size_t search_count;

static void cancel(struct grep_search *s, const struct error *why)
{
	if (!s->query.is_cancelled)
		s->failure = *why;
	s->query.is_cancelled = true;
	timer_start(&s->step, 0);
}

/* Targets start in order, so once there are enough matches, no later target is needed. */
static bool wants_more(const struct grep_search *s)
{
	return !s->query.is_cancelled && s->started < s->count &&
	       s->found < s->query.skip + s->query.wanted;
}

static void pack_match(const struct grep_target *t, const char *name,
                       const struct grep_match *match, struct pack *out)
{
	pack_map(out, NULL);
	pack_str(out, "id", t->id);
	if (name)
		pack_str(out, "name", name);
	if (match->turn) {
		pack_int(out, "turn", match->turn);
		pack_str(out, "part", match->is_prompt ? "prompt" : "reply");
	} else if (!t->search->query.from && t->search->query.before == UINT64_MAX)
		pack_int(out, "line", (int64_t)match->row);
	pack_str(out, "text", match->text);
	pack_int(out, "topLine", (int64_t)match->top_line);
	pack_end(out);
}

/* Returns whether all fit. The first always does, so that paging makes progress. */
static bool pack_matches(const struct grep_search *s, struct pack *out)
{
	size_t max_bytes = (size_t)value_int(s->call->args, "maxBytes", SCREEN_ANSWER_BYTES);
	size_t skip = s->query.skip, packed = 0, bytes = 0;

	for (const struct grep_target *t = s->targets; t < s->targets + s->started; t++) {
		const struct terminal *terminal = t->matches.count ? terminal_find(t->id) : NULL;
		const char *name = terminal ? terminal_record(terminal)->name : NULL;

		for (size_t i = skip; i < t->matches.count; i++) {
			bytes += strlen(t->matches.items[i].text) + (name ? strlen(name) : 0) +
			         MATCH_OVERHEAD;
			if (++packed == s->query.wanted || (packed > 1 && bytes > max_bytes))
				return false;
			pack_match(t, name, &t->matches.items[i], out);
		}
		skip -= MIN(skip, t->matches.count);
	}
	return true;
}

static void pack_losses(const struct grep_search *s, struct pack *out)
{
	AUTO(strv_free) struct strv ids = { 0 };

	for (const struct grep_target *t = s->targets; t < s->targets + s->started; t++)
		if (t->matches.lost)
			strv_add(&ids, t->id);
	screen_pack_loss(ids.count, out);
	if (ids.count)
		pack_strv(out, "lostIn", &ids);
}

static void reply(const struct grep_search *s)
{
	AUTO(pack_free) struct pack out = { 0 };
	int64_t searched = 0, unread = 0;

	pack_list(&out, "matches");
	bool whole = pack_matches(s, &out);
	pack_end(&out);
	pack_bool(&out, "truncated", !whole);
	for (const struct grep_target *t = s->targets; t < s->targets + s->started; t++) {
		searched += t->searched;
		if (!t->unread)
			continue;
		if (!unread++)
			pack_list(&out, "unread");
		pack_map(&out, NULL);
		pack_str(&out, "id", t->id);
		pack_str(&out, "message", t->unread);
		pack_end(&out);
	}
	if (unread)
		pack_end(&out);
	pack_int(&out, "searched", searched);
	pack_losses(s, &out);
	call_reply(s->call, &out);
}

static void finish(struct grep_search *s)
{
	if (s->query.is_cancelled)
		call_error(s->call, &s->failure);
	else
		reply(s);
	for (size_t i = 0; i < s->count; i++) {
		grep_matches_free(&s->targets[i].matches);
		free(s->targets[i].unread);
	}
	timer_free(&s->step);
	timer_free(&s->deadline);
	free(s->targets);
	free(s);
	search_count--;
	for (size_t i = 0; !search_count && i < COUNT(pool); i++)
		grep_scanner_free(&pool[i].scanner);
}

static int search_terminal(void *context, struct error *err)
{
	struct grep_target *t = context;
	struct grep_scanner *scanner = &t->buffers->scanner;
	struct error ignored;

	if (grep_scanner_begin(scanner, &t->search->query, &t->source, t->launch, err) < 0)
		return -1;
	int rc = log_source_load_screen(&t->source, err);

	if (rc == 0)
		rc = grep_history(scanner, scans.limit, &t->matches, err);
	/* The turns can be searched even if the screen cannot be read. */
	if (grep_turns(&t->turns, scanner, &t->matches, rc < 0 ? &ignored : err) < 0)
		rc = -1;
	grep_scanner_end(scanner);
	return rc;
}

static void on_searched(void *context, const struct error *err)
{
	struct grep_target *t = context;
	struct grep_search *s = t->search;

	if (!err)
		t->searched = true;
	else if (err->kind == ERR_RUNAWAY_PATTERN || err->kind == ERR_BAD_PATTERN)
		cancel(s, err);
	else if (err->kind != ERR_NO_SCREEN && err->kind != ERR_UNKNOWN_TERMINAL)
		t->unread = xstrdup(err->message);
	log_source_free(&t->source);
	turn_reader_free(&t->turns);
	s->found += t->matches.count;
	s->running--;
	timer_start(&s->step, 0);
	t->buffers->is_in_use = false;
	job_queue_release(&t->slot);
}

static void on_located(void *context, const struct terminal *terminal, const struct error *err)
{
	struct grep_target *t = context;

	if (!terminal) {
		on_searched(t, err);
		return;
	}
	t->source = terminal_source(terminal);
	if (!value_get(t->search->call->args, "from") && t->search->query.before == UINT64_MAX)
		t->turns = turn_reader_new(tracker_of(terminal));
	t->launch = terminal_record(terminal)->launch;
	job_spawn(search_terminal, on_searched, t);
}

static void on_slot_granted(void *context)
{
	struct grep_target *t = context;
	struct grep_search *s = t->search;
	const struct terminal *terminal = terminal_find(t->id);
	bool is_wanted = wants_more(s);

	s->started += is_wanted;
	timer_start(&s->step, 0);
	if (!is_wanted || !terminal) {
		job_queue_release(&t->slot);
		return;
	}
	for (t->buffers = pool; t->buffers->is_in_use;)
		t->buffers++;
	t->buffers->is_in_use = true;
	s->running++;
	screen_locate(terminal, on_located, t);
}

/* Ask for a slot for the next terminal, or finish. Only a timer calls this, so that the search is
 * never freed from inside one of its own callbacks. */
static void step(void *context)
{
	struct grep_search *s = context;

	if (wants_more(s)) {
		struct grep_target *next = &s->targets[s->started];

		if (next->slot.state == JOB_SLOT_UNUSED)
			job_queue_acquire(&scans, &next->slot, on_slot_granted, next);
		return;
	}
	if (s->started < s->count)
		job_queue_release(&s->targets[s->started].slot);
	if (!s->running)
		finish(s);
}

static void on_deadline(void *context)
{
	struct grep_search *s = context;
	struct error why;

	if (atomic_exchange(&s->query.searched_bytes, 0) >= PERIOD_BYTES_MIN) {
		timer_start(&s->deadline, PERIOD_MS);
		return;
	}
	error_set(&why, ERR_RUNAWAY_PATTERN,
	          "the search took over %d s; simplify the pattern, or name fewer terminals",
	          PERIOD_MS / 1000);
	cancel(s, &why);
}

static void on_abandoned(struct call *call)
{
	struct error why;

	error_set(&why, ERR_ABANDONED, "the client has left");
	cancel(call->data, &why);
}

/* The targets are in order of id, without duplicates. */
static int choose_targets(value *references, struct grep_search *s, struct error *err)
{
	AUTO(strv_free) struct strv ids = { 0 };
	const struct terminal *terminal;

	if (references && !value_count(references))
		return FAIL(err, ERR_EMPTY_IDS,
		            "ids is empty; leave it out to search every terminal");
	for (size_t i = 0; i < value_count(references); i++) {
		terminal = terminal_resolve(value_bytes(value_at(references, i), NULL), err);
		if (!terminal)
			return -1;
		strv_add_once(&ids, terminal_id(terminal));
	}
	TERMINAL_FOREACH(terminal) {
		if (terminal_state(terminal) == LIFE_STARTING ||
		    (references && !strv_has(&ids, terminal_id(terminal))))
			continue;
		s->targets = xrealloc(s->targets, (s->count + 1) * sizeof *s->targets);
		s->targets[s->count] = (struct grep_target){ .search = s };
		id_copy(s->targets[s->count++].id, terminal_id(terminal));
	}
	return 0;
}

/* Each scan compiles the pattern too, but a bad one must fail even if there is no terminal. */
static int check_pattern(void *context, struct error *err)
{
	const struct grep_query *query = &((struct grep_search *)context)->query;

	if (query->is_cancelled)
		return 0;
	struct pattern *pattern = pattern_new_for_lines(query->pattern, query->ignore_case, err);
	int rc = pattern ? 0 : -1;

	pattern_free(pattern);
	return rc;
}

static void on_checked(void *context, const struct error *err)
{
	struct grep_search *s = context;

	if (err)
		cancel(s, err);
	s->running--;
	timer_start(&s->step, 0);
}

void verb_grep(struct call *call)
{
	struct grep_search *s = xcalloc(1, sizeof *s);
	struct error err;

	if (!scans.limit) {
		long cores = sysconf(_SC_NPROCESSORS_ONLN);

		scans.limit = (size_t)MIN(MAX(cores, THREADS_MIN), THREADS_MAX);
	}
	s->call = call;
	timer_init(&s->step, step, s);
	timer_init(&s->deadline, on_deadline, s);
	s->query.pattern = value_bytes(call->args, "pattern");
	s->query.ignore_case = value_bool(call->args, "ignoreCase");
	s->query.skip = (size_t)value_int(call->args, "skip", 0);
	s->query.from = (uint64_t)value_int(call->args, "from", 0);
	s->query.before = (uint64_t)value_int(call->args, "before", -1);
	/* The extra match shows whether the result is truncated. */
	s->query.wanted = (size_t)value_int(call->args, "max", DEFAULT_MATCHES) + 1;

	if (choose_targets(value_get(call->args, "ids"), s, &err) < 0)
		cancel(s, &err);
	s->running++;
	job_queue_run(&checks, check_pattern, on_checked, s);
	call->data = s;
	call->abandoned = on_abandoned;
	timer_start(&s->deadline, PERIOD_MS);
	search_count++;
	timer_start(&s->step, 0);
}
