/* Each hang-up goes through these stages:
 *
 *   waiting    the terminal has no process, though a wake may be about to give it one
 *   recording  its intent is being written, so that the next padi would finish the job
 *   due        SIGHUP is to be sent, once an agent's turn that would outlast it is interrupted
 *   signalled  its processes are ending, and get SIGKILL when the grace period is over
 *
 * All hang-ups share one timer, so that each step reads the process table once. */
#include "padi/terminal/hangup.h"

#include <signal.h>

#include "padi/base/boot.h"
#include "padi/connections/kaval.h"
#include "padi/sensors/session_signal.h"
#include "padi/terminal/conversation_sync.h"
#include "padi/terminal/ended.h"
#include "padi/terminal/hangup_journal.h"
#include "padi/terminal/lifecycle.h"
#include "padi/terminal/observe.h"
#include "padi/terminal/private.h"
#include "proto/lib/clock.h"

enum {
	GRACE_MS = 2000,
	GIVE_UP_MS = 20000, /* long enough for a keeper that hangs to be replaced */
	POLL_MS = 100,
	INTERRUPTING_MS = 3000,
	ESCAPE_GAP_MS = 400,
	RECORDING_MS = 1000, /* the longest that a slow disk delays the hang-up */
};

struct hangup_request {
	TAILQ_ENTRY(hangup_request) entry;
	job_done *done;
	void *context;
};

struct hangup_job {
	TAILQ_ENTRY(hangup_job) entry;
	enum { WAITING, RECORDING, DUE, SIGNALLED } stage;
	int64_t stage_began_ms;
	int64_t first_escape_ms, last_escape_ms; /* 0 until one is typed */
	enum hangup why;
	bool is_resumed; /* an earlier padi began it */
	TAILQ_HEAD(, hangup_request) requests;
	struct terminal_listener listener;
	/* The root of each has pid 0 if there is none. */
	struct process_session session; /* the terminal's */
	struct process_session sandbox; /* its agent's, if a launcher gave that another session */
};

static TAILQ_HEAD(hangup_jobs, hangup_job) jobs = TAILQ_HEAD_INITIALIZER(jobs);
static size_t job_count;
static loop_fn step;
static struct timer timer = { .fn = step };

static struct hangup_job *find(const char *id)
{
	struct hangup_job *h;

	TAILQ_FOREACH(h, &jobs, entry)
		if (streq(h->listener.id, id))
			break;
	return h;
}

bool hangup_is_under_way(const char *id)
{
	return find(id);
}

static bool is_target(const struct hangup_job *h, const struct terminal *t)
{
	return t && terminal_is_active(t) &&
	       t->record.life.active.process.pid == h->session.root.pid &&
	       t->record.life.active.process.start_ticks == h->session.root.start_ticks;
}

static bool has_ended(const struct hangup_job *h)
{
	const struct terminal *t = terminal_find(h->listener.id);

	/* A resumed kill need not wait for kaval to report the end, as no client wants its status.
	 * A resumed sleep is over if the terminal has another process: it has been woken since. */
	if (h->is_resumed && terminal_is_active(t))
		return is_target(h, t) ? h->why == HANGUP_KILL && process_gone(h->session.root)
		                       : h->why != HANGUP_KILL;
	return !t || (!terminal_is_active(t) && !terminal_is_spawning(t));
}

/* On the next turn, so that the waits on a terminal see its exit before it is removed. */
static void step_soon(void *context UNUSED)
{
	timer_start(&timer, 0);
}

static void on_recorded(void *context, const struct error *err UNUSED)
{
	AUTO(freep) char *id = context;
	struct hangup_job *h = find(id);

	if (h && h->stage == RECORDING) {
		h->stage = DUE;
		step_soon(NULL);
	}
}

static void record_intent(struct hangup_job *h)
{
	struct hangup_intent intent = { .action = h->why, .root = h->session.root };

	id_copy(intent.id, h->listener.id);
	id_copy(intent.boot_id, boot_id());
	hangup_journal_begin(&intent, on_recorded, xstrdup(intent.id));
}

static void begin_recording(struct hangup_job *h, struct terminal *t)
{
	h->session = (struct process_session){ .root = t->record.life.active.process };
	h->sandbox = session_of_sandbox(t->record.agent.process, h->session.root);
	h->stage = RECORDING;
	h->stage_began_ms = clock_now_ms();
	h->is_resumed = false;
	lifecycle_set_hangup(t, h->why);
	record_intent(h);
}

/* Codex's turns run in a daemon outside the terminal. An Escape may only close a menu, so it is
 * repeated. Returns whether the hang-up is to wait. */
static bool interrupt_turn(struct hangup_job *h, struct terminal *t)
{
	int64_t now_ms = clock_now_ms();

	if (!is_target(h, t) || !terminal_agent(t) ||
	    (h->first_escape_ms && now_ms - h->first_escape_ms >= INTERRUPTING_MS))
		return false;
	terminal_observe(t);
	if (!agent_watch_needs_interrupt(t->observed.agent))
		return false;
	if (now_ms - h->last_escape_ms >= ESCAPE_GAP_MS) {
		struct pack args = { 0 };

		pack_str(&args, "id", t->record.id);
		pack_bin(&args, "data", bytes_of("\033"));
		pack_int(&args, "token", id_new_token());
		kaval_call(VERB_PTY_WRITE, &args, ESCAPE_GAP_MS, NULL, NULL);
		h->first_escape_ms = h->first_escape_ms ? h->first_escape_ms : now_ms;
		h->last_escape_ms = now_ms;
	}
	return true;
}

/* Advance the stage, and set the next signal. Returns whether its processes must be looked up. */
static bool choose_signal(struct hangup_job *h)
{
	struct terminal *t = terminal_find(h->listener.id);

	if (terminal_is_active(t) && !is_target(h, t) && (!h->is_resumed || h->why == HANGUP_KILL))
		begin_recording(h, t);
	int64_t elapsed_ms = clock_now_ms() - h->stage_began_ms;

	if (h->stage == DUE || (h->stage == RECORDING && elapsed_ms >= RECORDING_MS)) {
		if (interrupt_turn(h, t))
			return false;
		h->stage = SIGNALLED;
		h->stage_began_ms = clock_now_ms();
		h->session.signo = SIGHUP;
		return true;
	}
	h->session.signo = elapsed_ms >= GRACE_MS ? SIGKILL : 0;
	return h->stage == SIGNALLED && (h->session.signo || has_ended(h));
}

static void answer_requests(void *context, const struct error *err)
{
	AUTO(freep) struct hangup_job *h = context;
	struct hangup_request *r, *next;

	TAILQ_FOREACH_SAFE(r, &h->requests, entry, next) {
		if (r->done)
			r->done(r->context, err);
		free(r);
	}
}

static void finish(struct hangup_job *h)
{
	struct terminal *t = terminal_find(h->listener.id);
	char id[ID_SIZE];
	struct error err;

	id_copy(id, h->listener.id);
	terminal_unlisten(&h->listener);
	if (t && !has_ended(h)) {
		/* The process has survived, so its screen and record are saved as usual again. */
		lifecycle_set_hangup(t, HANGUP_NONE);
		hangup_journal_cancel(id);
		terminal_observe_soon(t);
		error_set(&err, ERR_STILL_RUNNING,
		          "terminal %.8s (pid %d) has not been seen to exit, so its record stays",
		          id, h->session.root.pid);
		answer_requests(h, &err);
	} else if (t && h->why == HANGUP_KILL) {
		ended_remove(t, answer_requests, h);
	} else {
		if (t)
			conversation_sync_now(t);
		hangup_journal_finish(id, h->why == HANGUP_KILL, answer_requests, h);
		terminal_changed(id);
	}
}

static void step(void *context UNUSED)
{
	AUTO(freep)
	struct process_session **due = xcalloc(2 * job_count + 1, sizeof(struct process_session *));
	struct hangup_jobs finished = TAILQ_HEAD_INITIALIZER(finished);
	struct hangup_job *h, *next;
	int64_t again_ms = POLL_MS;
	size_t count = 0;

	TAILQ_FOREACH(h, &jobs, entry) {
		if (!choose_signal(h))
			continue;
		due[count++] = &h->session;
		h->sandbox.signo = h->session.signo;
		if (h->sandbox.root.pid)
			due[count++] = &h->sandbox;
	}
	session_signal_all(due, count);

	TAILQ_FOREACH_SAFE(h, &jobs, entry, next) {
		int64_t elapsed_ms = clock_now_ms() - h->stage_began_ms;

		if (h->stage == RECORDING)
			continue;
		if ((h->session.living || h->sandbox.living || !has_ended(h)) &&
		    elapsed_ms < clock_env_ms("KOLU_TEST_HANGUP_MS", GIVE_UP_MS)) {
			again_ms = MIN(again_ms, elapsed_ms + 2);
			continue;
		}
		TAILQ_REMOVE(&jobs, h, entry);
		job_count--;
		TAILQ_INSERT_TAIL(&finished, h, entry);
	}
	if (job_count)
		timer_start(&timer, again_ms);
	TAILQ_FOREACH_SAFE(h, &finished, entry, next)
		finish(h);
}

static struct hangup_job *hangup_job_new(const char *id, enum hangup why)
{
	struct hangup_job *h = xcalloc(1, sizeof *h);

	*h = (struct hangup_job){ .why = why, .stage_began_ms = clock_now_ms() };
	TAILQ_INIT(&h->requests);
	terminal_listen(&h->listener, id, step_soon, NULL);
	TAILQ_INSERT_TAIL(&jobs, h, entry);
	job_count++;
	step_soon(NULL);
	return h;
}

void hangup_terminal(struct terminal *t, enum hangup why, job_done *done, void *context)
{
	struct hangup_job *h = find(t->record.id);
	struct hangup_request *r = xcalloc(1, sizeof *r);

	if (!h)
		h = hangup_job_new(t->record.id, why);
	*r = (struct hangup_request){ .done = done, .context = context };
	TAILQ_INSERT_TAIL(&h->requests, r, entry);
	if (why == HANGUP_KILL && h->why != why) {
		h->why = why;
		record_intent(h);
	}
	if (terminal_is_active(t) && !is_target(h, t))
		begin_recording(h, t);
}

/* If a terminal has several intents, a kill wins; otherwise the one for its latest process does. */
static bool is_superseded(const struct hangup_intent *intent, const struct hangup_intents *all)
{
	for (size_t i = 0; intent->action != HANGUP_KILL && i < all->count; i++) {
		const struct hangup_intent *other = &all->items[i];

		if (streq(other->id, intent->id) &&
		    (other->action == HANGUP_KILL ||
		     (streq(other->boot_id, boot_id()) &&
		      (!streq(intent->boot_id, boot_id()) ||
		       other->root.start_ticks > intent->root.start_ticks))))
			return true;
	}
	return false;
}

void hangup_resume(const struct hangup_intents *unfinished)
{
	for (size_t i = 0; i < unfinished->count; i++) {
		const struct hangup_intent *intent = &unfinished->items[i];

		if (find(intent->id) || is_superseded(intent, unfinished) ||
		    !hangup_journal_adopt(intent))
			continue;
		struct hangup_job *h = hangup_job_new(intent->id, intent->action);
		struct terminal *t = terminal_find(intent->id);

		h->is_resumed = true;
		if (intent->root.pid && streq(intent->boot_id, boot_id())) {
			h->session.root = intent->root;
			h->stage = DUE;
			if (t)
				h->sandbox =
				        session_of_sandbox(t->record.agent.process, intent->root);
		}
		if (is_target(h, t))
			lifecycle_set_hangup(t, h->why);
	}
	/* This comes first, as no signal may go to a pid of an earlier boot. */
	lifecycle_park_earlier_boot();
	if (job_count)
		step(NULL);
}
