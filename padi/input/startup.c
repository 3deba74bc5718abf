#include "padi/input/startup.h"

#include <limits.h>
#include <unistd.h>

#include "padi/link/kaval.h"
#include "padi/shell/command.h"
#include "padi/verbs/handlers.h"
#include "proto/base/clock.h"

enum { QUESTION_MS = 2000, COMMAND_MS = 5000, POLL_MIN_MS = 2, POLL_MAX_MS = 50 };

struct command_wait {
	char id[ID_SIZE];
	int64_t began_ms;
	bool was_replaced; /* before the latest sync, so the screen has all that the hook printed */
	struct watch timer;
	startup_done *done;
	void *context;
};

bool startup_is_replaced(const struct member *m)
{
	return m->record.life.state == LIFE_ACTIVE && record_has_shell(&m->record) &&
	       command_is_replaced(handlers_root()->machine, record_shell(&m->record),
	                           record_pid(&m->record));
}

/* An instant prompt is drawn while the files are still being read, with stdin redirected. */
static bool has_terminal_as_input(pid_t pid)
{
	AUTO(freep) char *path = xasprintf("/proc/%d/fd/0", pid);
	char target[PATH_MAX] = "";

	return readlink(path, target, sizeof target - 1) > 0 && starts_with(target, "/dev/pts/");
}

bool startup_awaits_input(const struct sight *v)
{
	const struct record *r = &v->member->record;

	if (sight_mark(v, SCREEN_MARK_PROMPT) || sight_mark(v, SCREEN_MARK_OUTPUT) ||
	    record_age_ms(r) < QUESTION_MS)
		return false;
	if (v->head.modes & SCREEN_ALTERNATE)
		return true;
	return v->now_ms - v->store->ring.last_monotonic_ms >= QUESTION_MS &&
	       (v->head.cursor_x || v->head.modes & SCREEN_BRACKETED_PASTE) &&
	       has_terminal_as_input(record_pid(r));
}

static void finish(struct command_wait *w, enum startup_outcome outcome, const char *why)
{
	watch_free(&w->timer);
	w->done(w->context, outcome, why);
	free(w);
}

static void fail_replaced(struct command_wait *w, struct member *m)
{
	fleet_observe(m);
	AUTO(freep)
	char *why = xasprintf("a start-up file replaced %s with %s", record_shell(&m->record),
	                      m->observed.root_name);

	finish(w, STARTUP_FAILED, why);
}

static void on_synced(void *context, struct kaval_answer *answer)
{
	struct command_wait *w = context;
	struct member *m = fleet_find(w->id);
	AUTO(sight_free) struct sight v = { 0 };
	int64_t waited_ms = clock_now_ms() - w->began_ms;
	struct error err;
	bool is_visible = m && sight_take(m, false, &v, &err) == 0;

	if (is_visible && sight_mark(&v, SCREEN_MARK_OUTPUT))
		finish(w, STARTUP_BEGUN, NULL);
	else if (!m || m->record.life.state != LIFE_ACTIVE)
		finish(w, is_visible ? STARTUP_FAILED : STARTUP_UNKNOWN, "the shell has ended");
	else if (is_visible && w->was_replaced && !answer->err)
		fail_replaced(w, m);
	else if (is_visible && startup_awaits_input(&v))
		finish(w, STARTUP_PENDING, "a start-up file seems to be waiting for input");
	else if (waited_ms >= COMMAND_MS)
		finish(w, STARTUP_PENDING, "the shell is still reading its start-up files");
	else
		timer_start(&w->timer, MIN(POLL_MIN_MS + waited_ms / 8, POLL_MAX_MS));
}

static void poll_shell(void *context)
{
	struct command_wait *w = context;
	const struct member *m = fleet_find(w->id);

	w->was_replaced = m && startup_is_replaced(m);
	kaval_call_on(VERB_PTY_SYNC, w->id, SYNC_MS, on_synced, w);
}

void startup_await_command(const char *id, startup_done *done, void *context)
{
	struct command_wait *w = xcalloc(1, sizeof *w);

	*w = (struct command_wait){ .began_ms = clock_now_ms(), .done = done, .context = context };
	id_copy(w->id, id);
	timer_init(&w->timer, poll_shell, w);
	timer_start(&w->timer, POLL_MIN_MS);
}
