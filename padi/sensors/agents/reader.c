#include "padi/sensors/agents/reader.h"

#include "padi/base/boot.h"
#include "padi/base/job.h"
#include "padi/base/notifier.h"
#include "padi/base/text.h"
#include "padi/sensors/agents/relocate.h"
#include "proto/lib/clock.h"

enum {
	GAP_MS = 20,
	/* A database's log is written before readers are let see it. */
	ECHO_MS = 150,
	POLL_MS = 1000,
	REPLY_MS = 5000,
	LOADING_MS = 30000,
	THREADS_MAX = 512,
};

struct request {
	TAILQ_ENTRY(request) entry;
	struct reader *reader; /* NULL once the answer is known */
	int64_t prompted_at;
	char *reply;
	struct timer timer;
	agent_replied *done;
	void *context;
};

struct reader {
	TAILQ_ENTRY(reader) entry;
	struct reading reading; /* the thread's, while busy */
	pid_t group;
	bool busy, again, abandoned;
	int64_t began_ms, next_ms;
	struct timer timer, echo;
	struct watch_set watches;
	struct findings findings;
	TAILQ_HEAD(, request) requests;
	reader_clues *clues;
	loop_fn *found;
	void *context;
};

static TAILQ_HEAD(, reader) readers = TAILQ_HEAD_INITIALIZER(readers);
static struct notifier notifier = { .fd = -1 };
static unsigned threads;

static bool set_has(const struct watch_set *set, int descriptor)
{
	for (size_t i = 0; i < set->count; i++)
		if (set->descriptors[i] == descriptor)
			return true;
	return false;
}

static void on_event(const struct inotify_event *event)
{
	struct reader *r;

	TAILQ_FOREACH(r, &readers, entry) {
		if (event->mask & IN_Q_OVERFLOW || set_has(&r->watches, event->wd)) {
			reader_stir(r);
			timer_start(&r->echo, ECHO_MS);
		}
	}
}

/* Readers of one file share its descriptor. */
static void release_watches(const struct watch_set *set)
{
	for (size_t i = 0; i < set->count; i++) {
		const struct reader *r;

		TAILQ_FOREACH(r, &readers, entry)
			if (set_has(&r->watches, set->descriptors[i]))
				break;
		if (!r)
			inotify_rm_watch(notifier.fd, set->descriptors[i]);
	}
}

/* What happened to a file before its watch was known here went unheard, so it is read again. */
static void adopt_watches(struct reader *r)
{
	struct watch_set old = r->watches;

	r->watches = r->reading.watches;
	release_watches(&old);
	for (size_t i = 0; i < r->watches.count; i++)
		r->again |= !set_has(&old, r->watches.descriptors[i]);
}

static void settle(struct request *q)
{
	TAILQ_REMOVE(&q->reader->requests, q, entry);
	q->reader = NULL;
	timer_start(&q->timer, 0);
}

static void on_request_due(void *context)
{
	struct request *q = context;

	if (q->reader)
		settle(q);
	timer_free(&q->timer);
	q->done(q->context, q->reply);
	free(q->reply);
	free(q);
}

static void serve_requests(struct reader *r)
{
	const struct transcript *t = &r->reading.talk;
	struct request *q, *next;

	TAILQ_FOREACH_SAFE(q, &r->requests, entry, next) {
		const struct turn *turn = transcript_turn_since(t, q->prompted_at);

		if (turn && (turn != t->turns || !t->facts.in_turn)) {
			q->reply = xstrdup(turn->reply);
			settle(q);
		}
	}
}

void reader_reply(struct reader *r, int64_t prompted_at, agent_replied *done, void *context)
{
	struct request *q = xcalloc(1, sizeof *q);

	*q = (struct request){
		.reader = r, .prompted_at = prompted_at, .done = done, .context = context
	};
	timer_init(&q->timer, on_request_due, q);
	timer_start(&q->timer, r ? REPLY_MS : 0);
	if (r) {
		TAILQ_INSERT_TAIL(&r->requests, q, entry);
		reader_stir(r);
	}
}

static void clues_free(struct clues *c)
{
	buf_free(&c->screen);
	strv_free(&c->taken);
	*c = (struct clues){ 0 };
}

static void findings_free(struct findings *f)
{
	free(f->path);
	free(f->directory);
	strv_free(&f->env);
}

static void destroy(struct reader *r)
{
	release_watches(&r->watches);
	release_watches(&r->reading.watches);
	identity_free(&r->reading.who);
	transcript_free(&r->reading.talk);
	free(r->reading.directory);
	findings_free(&r->findings);
	free(r);
}

/* A launcher may not have started the agent itself when it was first seen. */
static void look_behind_launcher(struct reader *r)
{
	struct identity *who = &r->reading.who, now = { 0 };

	identify(r->group, &now);
	if (now.process.pid == who->process.pid && now.call.adapter == who->call.adapter) {
		struct identity old = *who;

		*who = now;
		if (!same_text(old.directory, who->directory))
			reading_enter(&r->reading, who->directory);
		who->call = old.call;
		now = old;
	}
	identity_free(&now);
}

/* Claude Code changes its process's directory. The adapters of those that do not then replace it.
 */
static void follow_directory(struct reading *r)
{
	AUTO(freep) char *now = process_directory(r->who.inner.pid);
	bool moved = now && text_set(&r->who.directory, now);

	if (r->directory && !moved)
		return;
	AUTO(freep) char *named = agent_named_directory(&r->who.argv, r->who.directory);
	reading_enter(r, named ? named : now);
}

static int read_aside(void *context, struct error *err UNUSED)
{
	struct reader *r = context;

	if (!*r->reading.talk.facts.id)
		look_behind_launcher(r);
	identity_follow_date(&r->reading.who);
	follow_directory(&r->reading);
	r->reading.watches = (struct watch_set){ 0 };
	r->reading.who.call.adapter->read(&r->reading);
	if (!same_text(r->reading.talk.directory, r->reading.directory))
		reading_enter(&r->reading, r->reading.talk.directory);
	return 0;
}

static void note_findings(struct reader *r)
{
	const struct reading *from = &r->reading;

	findings_free(&r->findings);
	r->findings = (struct findings){
		.facts = from->talk.facts,
		.path = xstrdup(from->talk.path),
		.basis = from->basis,
		.directory = xstrdup(from->directory ? from->directory : from->who.directory),
		.is_reachable = from->directory != NULL,
		.began_ms = r->began_ms
	};
	for (size_t i = 0; i < from->who.env.count; i++)
		if (!starts_with(from->who.env.items[i], "HOME="))
			strv_add(&r->findings.env, from->who.env.items[i]);
}

/* The sign that it has loaded may be missed, or be dropped by a later version. */
static void bound_loading(struct reader *r)
{
	int64_t left_ms = LOADING_MS - boot_age_ms(r->reading.who.process);

	r->findings.facts.loading = left_ms > 0;
	if (left_ms > 0)
		timer_ensure(&r->echo, left_ms);
}

static void on_read(void *context, const struct error *err)
{
	struct reader *r = context;
	int64_t now_ms = clock_now_ms();

	threads--;
	r->busy = false;
	clues_free(&r->reading.clues);
	if (r->abandoned) {
		destroy(r);
		return;
	}
	/* However busy the files, reading them takes no more than half of a core. */
	r->next_ms = now_ms + MIN(MAX(GAP_MS, now_ms - r->began_ms), POLL_MS);
	adopt_watches(r);
	note_findings(r);
	serve_requests(r);
	if (r->findings.facts.loading)
		bound_loading(r);
	if (r->again)
		reader_stir(r);
	else if (err || r->watches.incomplete)
		timer_start(&r->echo, POLL_MS);
	r->found(r->context);
}

static void on_due(void *context)
{
	struct reader *r = context;

	if (threads >= THREADS_MAX) {
		timer_start(&r->timer, POLL_MS);
		return;
	}
	if (notifier.fd < 0)
		notifier_open(&notifier, on_event);
	r->reading.inotify_fd = notifier.fd;
	r->clues(r->context, &r->reading.clues);
	r->busy = true;
	r->again = false;
	r->began_ms = clock_now_ms();
	threads++;
	job_spawn(read_aside, on_read, r);
}

void reader_stir(struct reader *r)
{
	r->again = true;
	if (!r->busy)
		timer_ensure(&r->timer, clock_left_ms(r->next_ms));
}

static void on_echo(void *context)
{
	reader_stir(context);
}

struct reader *reader_new(struct identity *who, pid_t group, reader_clues *clues, loop_fn *found,
                          void *context)
{
	struct reader *r = xcalloc(1, sizeof *r);

	r->reading.who = *who;
	*who = (struct identity){ 0 };
	r->group = group;
	r->clues = clues;
	r->found = found;
	r->context = context;
	TAILQ_INIT(&r->requests);
	TAILQ_INSERT_TAIL(&readers, r, entry);
	timer_init(&r->timer, on_due, r);
	timer_init(&r->echo, on_echo, r);
	note_findings(r);
	return r;
}

void reader_free(struct reader *r)
{
	struct request *q, *next;

	if (!r)
		return;
	TAILQ_FOREACH_SAFE(q, &r->requests, entry, next)
		settle(q);
	TAILQ_REMOVE(&readers, r, entry);
	timer_free(&r->timer);
	timer_free(&r->echo);
	r->abandoned = true;
	if (!r->busy)
		destroy(r);
}

const struct findings *reader_findings(const struct reader *r)
{
	return &r->findings;
}
