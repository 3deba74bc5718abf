#include "kaval/suspend.h"

#include <signal.h>

#include "kaval/ring.h"
#include "kaval/viewer.h"
#include "proto/lib/clock.h"

/* A program may take KEY_MS to tidy up and stop. Its children may write for ever, so its last
 * output is awaited for DRAIN_MS at most. */
enum { KEY_MS = 500, DRAIN_MS = 250, DRAIN_POLL_MS = 2 };

static bool is_stopped(const struct terminal *t)
{
	struct process_stat stat;

	return process_stat(t->process.pid, &stat) == 0 && stat.state == 'T' &&
	       stat.start_ticks == t->process.start_ticks;
}

void suspend_end(struct terminal *t)
{
	t->suspend.is_suspended = t->suspend.was_asked = false;
	if (is_stopped(t))
		killpg(t->process.pid, SIGCONT);
}

/* Returns whether any viewer has a shell to return to. */
static bool suspend_viewers(struct terminal *t)
{
	struct viewer *v, *next;
	bool found = false;

	TAILQ_FOREACH_SAFE(v, &t->viewers, entry, next) {
		if (!v->suspends)
			continue;
		found = true;
		viewer_flush(v);
		viewer_dismiss(v, "suspended", NULL);
	}
	return found;
}

static void on_due(void *context)
{
	struct terminal *t = context;

	if (terminal_has_ended(t) || t->suspend.is_suspended)
		return;
	if (!is_stopped(t)) {
		/* In an orphaned group the stop is discarded, yet the program may await SIGCONT. */
		if (t->suspend.was_asked)
			process_signal(t->fds[KEEPER_FD_PROCESS], SIGCONT);
	} else if (clock_now_ms() < t->suspend.drain_until_ms &&
	           (!output_is_idle(t) || ring_has_more(t->fds[KEEPER_FD_MASTER]))) {
		timer_start(&t->suspend.timer, DRAIN_POLL_MS);
		return;
	} else if (suspend_viewers(t)) {
		t->suspend.is_suspended = true;
	} else if (t->suspend.was_asked) {
		suspend_end(t);
	}
	t->suspend.was_asked = false;
}

static void check_after(struct terminal *t, int64_t after_ms)
{
	t->suspend.timer.fn = on_due;
	t->suspend.timer.context = t;
	t->suspend.drain_until_ms = clock_now_ms() + after_ms + DRAIN_MS;
	timer_start(&t->suspend.timer, after_ms);
}

void suspend_note_key(struct terminal *t)
{
	t->suspend.was_asked = true;
	check_after(t, KEY_MS);
}

void suspend_note_stop(pid_t pid, int signo)
{
	struct terminal *t;

	TAILQ_FOREACH(t, &terminals, entry) {
		if (t->process.pid != pid || !t->started)
			continue;
		t->suspend.is_suspended = false;
		t->suspend.was_asked |= signo == SIGTSTP;
		check_after(t, 0);
	}
}
