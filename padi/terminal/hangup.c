/* A termination is in one of these stages:
 *   waiting    the terminal has no process, though a wake may be about to give it one
 *   recording  its intent is being written
 *   due        the hang-up is to be sent, once a turn that would outlast it has been interrupted
 *   signalled  its processes are ending, and are killed once the grace is over
 * All of them share one timer, so that each step reads the process table once. */
#include "padi/terminal/hangup.h"

#include <signal.h>

#include "padi/base/boot.h"
#include "padi/link/kaval.h"
#include "padi/sensors/session.h"
#include "padi/terminal/ended.h"
#include "padi/terminal/observe.h"
#include "padi/terminal/pending_hangup.h"
#include "padi/terminal/reconcile.h"
#include "proto/lib/clock.h"

enum {
	GRACE_MS = 2000,
	GIVE_UP_MS = 20000, /* long enough for a keeper that hangs to be replaced */
	POLL_MS = 100,
	INTERRUPTING_MS = 3000,
	ESCAPE_GAP_MS = 400,
	RECORDING_MS = 1000, /* a slow disk holds the hang-up back for no longer */
};

struct request {
	TAILQ_ENTRY(request) entry;
	hangup_done *done;
	void *context;
};

struct termination {
	TAILQ_ENTRY(termination) entry;
	enum { WAITING, RECORDING, DUE, SIGNALLED } stage;
	int64_t stage_began_ms;
	int64_t first_escape_ms, last_escape_ms; /* 0 until one is typed */
	enum hangup why;
	bool is_resumed;
	TAILQ_HEAD(, request) requests;
	struct terminal_listener listener;
	struct session session; /* its root has pid 0 while it is waiting */
	struct session
	        sandbox; /* its agent's, if a launcher gave it one; else its root has pid 0 */
};

static TAILQ_HEAD(terminations, termination) terminations = TAILQ_HEAD_INITIALIZER(terminations);
static size_t termination_count;
static struct timer timer;

static struct termination *find(const char *id)
{
	struct termination *t;

	TAILQ_FOREACH(t, &terminations, entry)
		if (streq(t->listener.id, id))
			break;
	return t;
}

bool hangup_is_under_way(const char *id)
{
	return find(id);
}

static bool is_active(const struct terminal *m)
{
	return m && m->record.life.state == LIFE_ACTIVE;
}

static bool is_target(const struct termination *t, const struct terminal *m)
{
	return is_active(m) && m->record.life.active.process.pid == t->session.root.pid &&
	       m->record.life.active.process.start_ticks == t->session.root.start_ticks;
}

static bool has_ended(const struct termination *t)
{
	const struct terminal *m = terminal_find(t->listener.id);

	/* Nobody is waiting to hear how the killed one ended, and a sleeper may have woken since.
	 */
	if (t->is_resumed && is_active(m))
		return is_target(t, m) ? t->why == HANGUP_KILL && process_gone(t->session.root)
		                       : t->why != HANGUP_KILL;
	return !m || (!is_active(m) && !m->creating);
}

static void set_reason(struct terminal *m, enum hangup why)
{
	m->hangup = why;
	m->screen_is_final |= why != HANGUP_KILL;
}

static void step(void *context);

/* From the loop, so that the waits on a terminal hear of its exit before it is removed. */
static void step_soon(void *context UNUSED)
{
	if (!timer.event)
		timer_init(&timer, step, NULL);
	timer_start(&timer, 0);
}

static void on_recorded(void *context, const struct error *err UNUSED)
{
	AUTO(freep) char *id = context;
	struct termination *t = find(id);

	if (t && t->stage == RECORDING) {
		t->stage = DUE;
		step_soon(NULL);
	}
}

static void record_intent(struct termination *t)
{
	struct intent intent = { .action = t->why, .root = t->session.root };

	id_copy(intent.id, t->listener.id);
	id_copy(intent.boot_id, boot_id());
	pending_begin(&intent, on_recorded, xstrdup(intent.id));
}

static void begin_recording(struct termination *t, struct terminal *m)
{
	t->session = (struct session){ .root = m->record.life.active.process };
	t->sandbox = session_apart(m->record.agent.process, t->session.root);
	t->stage = RECORDING;
	t->stage_began_ms = clock_now_ms();
	t->is_resumed = false;
	set_reason(m, t->why);
	record_intent(t);
}

/* Codex's turns run in a daemon outside the terminal. An Escape may only close a menu, so it is
 * repeated. Returns whether the hang-up is to wait. */
static bool interrupt_turn(struct termination *t, struct terminal *m)
{
	int64_t now_ms = clock_now_ms();

	if (!is_target(t, m) || !agent_watch_get(m->observed.agent) ||
	    (t->first_escape_ms && now_ms - t->first_escape_ms >= INTERRUPTING_MS))
		return false;
	terminal_observe(m);
	if (!agent_watch_needs_interrupt(m->observed.agent))
		return false;
	if (now_ms - t->last_escape_ms >= ESCAPE_GAP_MS) {
		struct pack args = { 0 };

		pack_str(&args, "id", m->record.id);
		pack_bin(&args, "data", bytes_of("\033"));
		pack_int(&args, "token", id_new_token());
		kaval_call(VERB_PTY_WRITE, &args, ESCAPE_GAP_MS, NULL, NULL);
		t->first_escape_ms = t->first_escape_ms ? t->first_escape_ms : now_ms;
		t->last_escape_ms = now_ms;
	}
	return true;
}

/* Choose its next signal. Returns false if its processes need not be looked for. */
static bool choose_signal(struct termination *t)
{
	struct terminal *m = terminal_find(t->listener.id);

	if (is_active(m) && !is_target(t, m) && (!t->is_resumed || t->why == HANGUP_KILL))
		begin_recording(t, m);
	int64_t elapsed_ms = clock_now_ms() - t->stage_began_ms;

	if (t->stage == DUE || (t->stage == RECORDING && elapsed_ms >= RECORDING_MS)) {
		if (interrupt_turn(t, m))
			return false;
		t->stage = SIGNALLED;
		t->stage_began_ms = clock_now_ms();
		t->session.signo = SIGHUP;
		return true;
	}
	t->session.signo = elapsed_ms >= GRACE_MS ? SIGKILL : 0;
	return t->stage == SIGNALLED && (t->session.signo || has_ended(t));
}

static void answer(void *context, const struct error *err)
{
	AUTO(freep) struct termination *t = context;
	struct request *r, *next;

	TAILQ_FOREACH_SAFE(r, &t->requests, entry, next) {
		if (r->done)
			r->done(r->context, terminal_find(t->listener.id), err);
		free(r);
	}
}

static void conclude(struct termination *t)
{
	struct terminal *m = terminal_find(t->listener.id);
	char id[ID_SIZE];
	struct error err;

	id_copy(id, t->listener.id);
	terminal_unlisten(&t->listener);
	if (m && !has_ended(t)) {
		/* It lives on, so it is to be saved like any other. */
		m->hangup = HANGUP_NONE;
		m->screen_is_final = false;
		pending_cancel(id);
		terminal_observe_soon(m);
		error_set(&err, ERR_STILL_RUNNING,
		          "terminal %.8s (pid %d) has not been seen to exit, so its record stays",
		          id, t->session.root.pid);
		answer(t, &err);
	} else if (m && t->why == HANGUP_KILL) {
		ended_forget(m, answer, t);
	} else {
		pending_finish(id, t->why == HANGUP_KILL, answer, t);
		terminal_changed(id);
	}
}

static void step(void *context UNUSED)
{
	AUTO(freep)
	struct session **due = xcalloc(2 * termination_count + 1, sizeof(struct session *));
	struct terminations finished = TAILQ_HEAD_INITIALIZER(finished);
	struct termination *t, *next;
	int64_t again_ms = POLL_MS;
	size_t count = 0;

	TAILQ_FOREACH(t, &terminations, entry) {
		if (!choose_signal(t))
			continue;
		due[count++] = &t->session;
		t->sandbox.signo = t->session.signo;
		if (t->sandbox.root.pid)
			due[count++] = &t->sandbox;
	}
	session_signal_all(due, count);

	TAILQ_FOREACH_SAFE(t, &terminations, entry, next) {
		int64_t elapsed_ms = clock_now_ms() - t->stage_began_ms;

		if (t->stage == RECORDING)
			continue;
		if ((t->session.living || t->sandbox.living || !has_ended(t)) &&
		    elapsed_ms < clock_env_ms("KOLU_TEST_HANGUP_MS", GIVE_UP_MS)) {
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

static struct termination *termination_new(const char *id, enum hangup why)
{
	struct termination *t = xcalloc(1, sizeof *t);

	*t = (struct termination){ .why = why, .stage_began_ms = clock_now_ms() };
	TAILQ_INIT(&t->requests);
	terminal_listen(&t->listener, id, step_soon, NULL);
	TAILQ_INSERT_TAIL(&terminations, t, entry);
	termination_count++;
	step_soon(NULL);
	return t;
}

void hangup_terminal(struct terminal *m, enum hangup why, hangup_done *done, void *context)
{
	struct termination *t = find(m->record.id);
	struct request *r = xcalloc(1, sizeof *r);

	if (!t)
		t = termination_new(m->record.id, why);
	*r = (struct request){ .done = done, .context = context };
	TAILQ_INSERT_TAIL(&t->requests, r, entry);
	if (why == HANGUP_KILL && t->why != why) {
		t->why = why;
		record_intent(t);
	}
	if (is_active(m) && !is_target(t, m))
		begin_recording(t, m);
}

/* Of a terminal's several intents, a kill counts, or else the one for its latest process. */
static bool is_superseded(const struct intent *intent, const struct intents *all)
{
	for (size_t i = 0; intent->action != HANGUP_KILL && i < all->count; i++) {
		const struct intent *other = &all->items[i];

		if (streq(other->id, intent->id) &&
		    (other->action == HANGUP_KILL ||
		     (streq(other->boot_id, boot_id()) &&
		      (!streq(intent->boot_id, boot_id()) ||
		       other->root.start_ticks > intent->root.start_ticks))))
			return true;
	}
	return false;
}

void hangup_resume(const struct intents *unfinished)
{
	for (size_t i = 0; i < unfinished->count; i++) {
		const struct intent *intent = &unfinished->items[i];

		if (find(intent->id) || is_superseded(intent, unfinished) || !pending_adopt(intent))
			continue;
		struct termination *t = termination_new(intent->id, intent->action);
		struct terminal *m = terminal_find(intent->id);

		t->is_resumed = true;
		if (intent->root.pid && streq(intent->boot_id, boot_id())) {
			t->session.root = intent->root;
			t->stage = DUE;
			if (m)
				t->sandbox = session_apart(m->record.agent.process, intent->root);
		}
		if (is_target(t, m))
			set_reason(m, t->why);
	}
	/* This comes first, as no signal may go to a pid of an earlier boot. */
	reconcile_boot();
	if (termination_count)
		step(NULL);
}
