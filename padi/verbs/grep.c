/* screen_grep. The loop only hands out terminals: each is read and searched on another thread, in
 * one of a few lanes that all searches take turns in. */
#include <unistd.h>

#include "padi/base/job_queue.h"
#include "padi/verbs/grep_scan.h"
#include "padi/verbs/handlers.h"
#include "padi/verbs/screen_source.h"
#include "proto/verbs/pattern.h"

enum {
	LANES_MIN = 2,
	LANES_MAX = 4,
	DEFAULT_MATCHES = 200,
	MATCH_OVERHEAD = 100, /* what a match costs of maxBytes beside its text and name */
	SEARCH_MS = 25000,    /* before a client takes padi for hung */
};

struct target {
	char id[ID_SIZE];
	struct grep_matches matches;
	char *unread; /* why, if it could not be read */
	bool searched;
};

struct search {
	TAILQ_ENTRY(search) entry;
	struct call *call;
	struct grep_query query;
	struct target *targets;
	size_t count, started, running, found;
	struct timer deadline;
	struct error failure; /* if query.given_up */
};

struct lane {
	struct search *search; /* NULL while it is free */
	struct target *target;
	const struct store *store; /* our own mapping; NULL for a saved screen, which is in copy */
	enum launch_kind launch;
	struct store_copy copy;
	struct rendering scratch;
};

static TAILQ_HEAD(, search) searches = TAILQ_HEAD_INITIALIZER(searches);
static struct lane lanes[LANES_MAX];
static struct job_queue checks = { .limit = LANES_MIN };

static void advance(void);

static void give_up(struct search *s, const struct error *why)
{
	if (!s->query.given_up)
		s->failure = *why;
	s->query.given_up = true;
}

/* Terminals are started in order, so the first matches are among those started. */
static bool wants_more(const struct search *s)
{
	return !s->query.given_up && s->started < s->count &&
	       s->found < s->query.skip + s->query.wanted;
}

static void pack_match(const struct target *t, const char *name, const struct grep_match *match,
                       struct pack *out)
{
	pack_map(out, NULL);
	pack_str(out, "id", t->id);
	if (name)
		pack_str(out, "name", name);
	pack_int(out, "line", (int64_t)match->row);
	pack_str(out, "text", match->text);
	pack_int(out, "topLine", (int64_t)match->top_line);
	pack_end(out);
}

/* Returns whether all fit. The first always does, so that paging gets on. */
static bool pack_matches(const struct search *s, struct pack *out)
{
	size_t max_bytes = (size_t)value_int(s->call->args, "maxBytes", SCREEN_ANSWER_BYTES);
	size_t skip = s->query.skip, packed = 0, bytes = 0;

	for (const struct target *t = s->targets; t < s->targets + s->started; t++) {
		const struct terminal *m = t->matches.count ? terminal_find(t->id) : NULL;
		const char *name = m ? terminal_record(m)->name : NULL;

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

static void reply(const struct search *s)
{
	AUTO(pack_free) struct pack out = { 0 };
	int64_t searched = 0, unread = 0;

	pack_list(&out, "matches");
	bool whole = pack_matches(s, &out);
	pack_end(&out);
	pack_bool(&out, "truncated", !whole);
	for (const struct target *t = s->targets; t < s->targets + s->started; t++) {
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
	call_reply(s->call, &out);
}

static void conclude(struct search *s)
{
	if (s->query.given_up)
		call_error(s->call, &s->failure);
	else
		reply(s);
	for (size_t i = 0; i < s->count; i++) {
		grep_matches_free(&s->targets[i].matches);
		free(s->targets[i].unread);
	}
	TAILQ_REMOVE(&searches, s, entry);
	timer_free(&s->deadline);
	free(s->targets);
	free(s);
}

static int search_terminal(void *context, struct error *err)
{
	struct lane *l = context;
	int rc = l->store ? store_read(l->store, STORE_HISTORY_LINES, &l->copy) : 0;

	store_unmap(l->store);
	if (rc < 0)
		return screen_explain(rc, err);
	return grep_scan(&l->search->query, &l->copy,
	                 screen_starts_in_a_window(l->launch, &l->copy), &l->scratch,
	                 &l->target->matches, err);
}

static void on_searched(void *context, const struct error *err)
{
	struct lane *l = context;
	struct search *s = l->search;

	if (!err)
		l->target->searched = true;
	else if (err->kind == ERR_RUNAWAY_PATTERN || err->kind == ERR_BAD_PATTERN)
		give_up(s, err);
	else if (err->kind != ERR_NO_SCREEN && err->kind != ERR_UNKNOWN_TERMINAL)
		l->target->unread = xstrdup(err->message);
	s->found += l->target->matches.count;
	s->running--;
	l->search = NULL;
	advance();
}

static void on_located(void *context, struct screen_source *source, const struct error *err)
{
	struct lane *l = context;
	struct error unmapped;
	int rc;

	l->store = NULL;
	if (!source) {
		on_searched(l, err);
		return;
	}
	if (source->saved) {
		store_copy_free(&l->copy);
		l->copy = *source->saved;
		*source->saved = (struct store_copy){ 0 };
	} else if ((rc = store_map_again(source->store, &l->store)) < 0) {
		error_set(&unmapped, ERR_SYSTEM, "cannot map its screen: %s", strerror(-rc));
		on_searched(l, &unmapped);
		return;
	}
	l->launch = terminal_record(source->terminal)->launch;
	job_spawn(search_terminal, on_searched, l);
}

static void start_next(struct search *s, struct lane *l)
{
	struct target *t = &s->targets[s->started++];
	const struct terminal *m = terminal_find(t->id);

	TAILQ_REMOVE(&searches, s, entry);
	TAILQ_INSERT_TAIL(&searches, s, entry);
	if (!m)
		return;
	s->running++;
	l->search = s;
	l->target = t;
	screen_locate(m, on_located, l);
}

static struct lane *free_lane(void)
{
	static long count;

	if (!count)
		count = sysconf(_SC_NPROCESSORS_ONLN);
	for (long i = 0; i < MIN(MAX(count, LANES_MIN), LANES_MAX); i++)
		if (!lanes[i].search)
			return &lanes[i];
	return NULL;
}

/* Returns whether there was anything to do. */
static bool take_a_step(void)
{
	struct lane *l = free_lane();
	struct search *s;

	TAILQ_FOREACH(s, &searches, entry) {
		if (wants_more(s) && l) {
			start_next(s, l);
			return true;
		}
		if (!wants_more(s) && !s->running) {
			conclude(s);
			return true;
		}
	}
	return false;
}

/* A terminal that cannot be read frees its lane from inside a step. */
static void advance(void)
{
	static bool advancing;

	if (advancing)
		return;
	advancing = true;
	while (take_a_step())
		continue;
	advancing = false;
	for (size_t i = 0; TAILQ_EMPTY(&searches) && i < LANES_MAX; i++) {
		store_copy_free(&lanes[i].copy);
		rendering_free(&lanes[i].scratch);
	}
}

static void on_deadline(void *context)
{
	struct error why;

	error_set(&why, ERR_RUNAWAY_PATTERN,
	          "the search took over %d s; simplify the pattern, or name fewer terminals",
	          SEARCH_MS / 1000);
	give_up(context, &why);
	advance();
}

/* It concludes at the next step, as one is under way. */
static void on_abandoned(struct call *call)
{
	struct error why;

	error_set(&why, ERR_ABANDONED, "the client has left");
	give_up(call->data, &why);
}

/* In order of id, each once. */
static int choose_targets(value *references, struct search *s, struct error *err)
{
	AUTO(strv_free) struct strv ids = { 0 };
	const struct terminal *m;

	if (references && !value_count(references))
		return FAIL(err, ERR_EMPTY_IDS,
		            "ids is empty; leave it out to search every terminal");
	for (size_t i = 0; i < value_count(references); i++) {
		m = terminal_resolve(value_bytes(value_at(references, i), NULL), err);
		if (!m)
			return -1;
		if (!strv_has(&ids, terminal_id(m)))
			strv_add(&ids, terminal_id(m));
	}
	TERMINAL_FOREACH(m) {
		if (terminal_state(m) == LIFE_STARTING ||
		    (references && !strv_has(&ids, terminal_id(m))))
			continue;
		s->targets = xrealloc(s->targets, (s->count + 1) * sizeof *s->targets);
		s->targets[s->count] = (struct target){ 0 };
		id_copy(s->targets[s->count++].id, terminal_id(m));
	}
	return 0;
}

/* Each lane compiles the pattern too, but there may be no terminal to search. */
static int check_pattern(void *context, struct error *err)
{
	const struct grep_query *query = &((struct search *)context)->query;

	if (query->given_up)
		return 0;
	struct pattern *pattern = pattern_new_for_lines(query->pattern, query->ignore_case, err);
	int rc = pattern ? 0 : -1;

	pattern_free(pattern);
	return rc;
}

static void on_checked(void *context, const struct error *err)
{
	struct search *s = context;

	if (err)
		give_up(s, err);
	s->running--;
	advance();
}

void verb_grep(struct call *call)
{
	struct search *s = xcalloc(1, sizeof *s);
	struct error err;

	s->call = call;
	s->query.pattern = value_bytes(call->args, "pattern");
	s->query.ignore_case = value_bool(call->args, "ignoreCase");
	s->query.skip = (size_t)value_int(call->args, "skip", 0);
	/* One more tells whether there are more. */
	s->query.wanted = (size_t)value_int(call->args, "max", DEFAULT_MATCHES) + 1;

	if (choose_targets(value_get(call->args, "ids"), s, &err) < 0)
		give_up(s, &err);
	s->running++;
	job_queue_run(&checks, check_pattern, on_checked, s);
	call->data = s;
	call->abandoned = on_abandoned;
	timer_init(&s->deadline, on_deadline, s);
	timer_start(&s->deadline, SEARCH_MS);
	TAILQ_INSERT_HEAD(&searches, s, entry);
	advance();
}
