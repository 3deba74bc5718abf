/* All the terminals that are being ended share one timer, so that each step reads the process table
 * once, however many they are. */
#include "padi/hangup.h"

#include <signal.h>

#include "padi/sensors/session.h"
#include "proto/base/clock.h"

enum { GRACE_MS = 2000, GIVE_UP_MS = 10000, POLL_MS = 100 };

struct request {
	TAILQ_ENTRY(request) entry;
	hangup_done *done;
	void *context;
};

struct termination {
	TAILQ_ENTRY(termination) entry;
	enum hangup why;
	TAILQ_HEAD(, request) requests;
	struct fleet_listener listener;
	struct session session; /* its root has pid 0 until it has been signalled */
	int64_t began_ms;
};

static TAILQ_HEAD(terminations, termination) terminations = TAILQ_HEAD_INITIALIZER(terminations);
static size_t termination_count;
static struct watch timer;

static bool has_ended(const struct member *m)
{
	return !m || (m->record.life.state != LIFE_ACTIVE && !m->creating);
}

static void set_reason(struct member *m, enum hangup why)
{
	m->hangup = why;
	m->screen_is_final |= why != HANGUP_KILL;
}

/* Choose its next signal. Returns false if its processes need not be looked for. */
static bool choose_signal(struct termination *t)
{
	struct member *m = fleet_find(t->listener.id);

	if (!t->session.root.pid && m && m->record.life.state == LIFE_ACTIVE) {
		t->session = (struct session){ m->record.life.active.process, SIGHUP, 0 };
		t->began_ms = clock_now_ms();
		set_reason(m, t->why);
		return true;
	}
	t->session.signo = clock_now_ms() - t->began_ms >= GRACE_MS ? SIGKILL : 0;
	return t->session.root.pid && (has_ended(m) || t->session.signo);
}

static void conclude(struct termination *t)
{
	struct member *m = fleet_find(t->listener.id);
	bool ended = has_ended(m);
	struct request *r, *next;
	struct error err;

	/* It lives on, so it is to be saved like any other. */
	if (!ended) {
		m->hangup = HANGUP_NONE;
		m->screen_is_final = false;
	}
	fleet_unlisten(&t->listener);
	error_set(&err, "still-running",
	          "terminal %.8s (pid %d) has not been seen to exit, so its record stays",
	          t->listener.id, t->session.root.pid);
	TAILQ_FOREACH_SAFE(r, &t->requests, entry, next) {
		r->done(r->context, fleet_find(t->listener.id), ended ? NULL : &err);
		free(r);
	}
	free(t);
}

static void step(void *context UNUSED)
{
	AUTO(freep) struct session **due = xcalloc(termination_count + 1, sizeof(struct session *));
	struct terminations finished = TAILQ_HEAD_INITIALIZER(finished);
	struct termination *t, *next;
	int64_t again_ms = POLL_MS;
	size_t count = 0;

	TAILQ_FOREACH(t, &terminations, entry)
		if (choose_signal(t))
			due[count++] = &t->session;
	session_signal_all(due, count);

	TAILQ_FOREACH_SAFE(t, &terminations, entry, next) {
		int64_t elapsed_ms = clock_now_ms() - t->began_ms;

		if ((t->session.living || !has_ended(fleet_find(t->listener.id))) &&
		    elapsed_ms < GIVE_UP_MS) {
			again_ms = MIN(again_ms, elapsed_ms + 2);
			continue;
		}
		TAILQ_REMOVE(&terminations, t, entry);
		termination_count--;
		TAILQ_INSERT_TAIL(&finished, t, entry);
	}
	if (termination_count)
		timer_start(&timer, again_ms);
	TAILQ_FOREACH_SAFE(t, &finished, entry, next)
		conclude(t);
}

/* From the loop, so that the waits on this terminal hear of its exit before it is removed. */
static void step_soon(void *context UNUSED)
{
	timer_start(&timer, 0);
}

static struct termination *termination_of(const struct member *m)
{
	struct termination *t;

	TAILQ_FOREACH(t, &terminations, entry)
		if (streq(t->listener.id, m->record.id))
			return t;
	t = xcalloc(1, sizeof *t);
	t->began_ms = clock_now_ms();
	TAILQ_INIT(&t->requests);
	fleet_listen(&t->listener, m->record.id, step_soon, NULL);
	TAILQ_INSERT_TAIL(&terminations, t, entry);
	termination_count++;
	return t;
}

void hangup_terminal(struct member *m, enum hangup why, hangup_done *done, void *context)
{
	struct termination *t = termination_of(m);
	struct request *r = xcalloc(1, sizeof *r);

	*r = (struct request){ .done = done, .context = context };
	TAILQ_INSERT_TAIL(&t->requests, r, entry);
	if (!t->why || why == HANGUP_KILL)
		t->why = why;
	if (m->record.life.state == LIFE_ACTIVE)
		set_reason(m, t->why);
	if (!timer.event)
		timer_init(&timer, step, NULL);
	step_soon(NULL);
}
