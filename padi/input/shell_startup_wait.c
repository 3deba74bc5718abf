#include "padi/input/shell_startup_wait.h"

#include <limits.h>
#include <unistd.h>

#include "padi/base/job_queue.h"
#include "padi/connections/kaval.h"
#include "padi/sensors/tty_wait.h"
#include "padi/shell/shell_start.h"
#include "padi/terminal/observe.h"
#include "proto/lib/clock.h"

#define COMMAND_MS clock_env_ms("KOLU_TEST_STARTUP_MS", 5000)

enum {
	QUESTION_MS = 2000, /* of silence, after which a reading program is asking a question */
	BUSY_MAX_MS = 20000,
	PROBE_GAP_MS = 100,
	PROBE_VALID_MS = 1000,
	SLOW_MS = 300,
	SLOW_KEPT_MS = 60000,
	BRIEF_MS = 100,
	POLL_MIN_MS = 2,
	POLL_MAX_MS = 50,
};

struct startup_probe {
	char id[ID_SIZE];
	struct process root;
	enum tty_wait tty_wait;
};

struct probe_state {
	bool is_probing;
	int64_t probed_ms;
	int64_t reading_ms; /* when a program was last found to wait for input; else 0 */
};

static struct probe_state *state_of(const struct terminal *t)
{
	static const struct terminal_key key = { .size = sizeof(struct probe_state) };

	return terminal_data(t, &key);
}

static struct job_queue probes = { .limit = 2 };

/* The latest start-up files that were slow but did not fail. The next creates wait only briefly for
 * the same files, so that a script which makes many terminals is not delayed by each. */
static struct {
	char *files;
	int64_t until_ms;
} slow;

enum { LOOKUP_MS = 250 };

struct command_wait {
	int64_t command_ms; /* when the command was seen to begin; else 0 */
	char id[ID_SIZE];
	char *files; /* the shell and the folders that decide which start-up files it reads */
	int64_t began_ms, limit_ms;
	bool was_replaced; /* found before the latest sync, so the screen has any marks */
	struct timer timer;
	startup_done *done;
	void *context;
};

bool startup_is_replaced(const struct terminal *t)
{
	return terminal_is_active(t) && record_has_shell(terminal_record(t)) &&
	       shell_is_replaced(record_shell(terminal_record(t)), record_pid(terminal_record(t)));
}

/* A theme's "instant prompt" is drawn while the start-up files are still being read, with stdin
 * redirected. */
static bool has_terminal_as_input(pid_t pid)
{
	AUTO(freep) char *path = xasprintf("/proc/%d/fd/0", pid);
	char target[PATH_MAX] = "";

	return readlink(path, target, sizeof target - 1) > 0 && starts_with(target, "/dev/pts/");
}

static int observe(void *context, struct error *err UNUSED)
{
	struct startup_probe *p = context;

	p->tty_wait = tty_wait_detect(p->root);
	return 0;
}

static void on_observed(void *context, const struct error *err UNUSED)
{
	AUTO(freep) struct startup_probe *p = context;
	struct terminal *t = terminal_find(p->id);

	if (!t)
		return;
	state_of(t)->is_probing = false;
	state_of(t)->probed_ms = clock_now_ms();
	state_of(t)->reading_ms = p->tty_wait == TTY_NOT_READ ? 0 : state_of(t)->probed_ms;
}

static bool keyboard_is_read(const struct input_snapshot *snap)
{
	struct probe_state *state = state_of(snap->terminal);

	if (!state->is_probing && snap->now_ms - state->probed_ms >= PROBE_GAP_MS) {
		struct startup_probe *p = xcalloc(1, sizeof *p);

		p->root = snap->record->life.active.process;
		id_copy(p->id, snap->record->id);
		state->is_probing = true;
		job_queue_run(&probes, observe, on_observed, p);
	}
	return snap->now_ms - state->reading_ms < PROBE_VALID_MS &&
	       has_terminal_as_input(record_pid(snap->record));
}

static bool has_marks(const struct input_snapshot *snap)
{
	return snap->mark.prompt || snap->mark.output;
}

bool startup_is_busy(const struct input_snapshot *snap)
{
	const struct record *r = snap->record;

	return shell_has_hook(record_shell(r)) && !has_marks(snap) && !snap->line.typed_ms &&
	       record_age_ms(r) < BUSY_MAX_MS && !startup_is_replaced(snap->terminal) &&
	       !keyboard_is_read(snap);
}

bool startup_awaits_input(const struct input_snapshot *snap)
{
	if (has_marks(snap) || record_age_ms(snap->record) < QUESTION_MS)
		return false;
	if (snap->head.modes & SCREEN_ALTERNATE)
		return true;
	return snap->now_ms - snap->store->ring.last_monotonic_ms >= QUESTION_MS &&
	       keyboard_is_read(snap);
}

static void finish(struct command_wait *w, enum startup_outcome outcome, const char *why)
{
	int64_t now_ms = clock_now_ms();

	if (outcome != STARTUP_FAILED && w->limit_ms > SLOW_MS && now_ms - w->began_ms >= SLOW_MS) {
		free(slow.files);
		slow.files = xstrdup(w->files);
		slow.until_ms = now_ms + SLOW_KEPT_MS;
	}
	free(w->files);
	timer_free(&w->timer);
	w->done(w->context, outcome, why);
	free(w);
}

static void fail_replaced(struct command_wait *w, struct terminal *t)
{
	terminal_observe(t);
	AUTO(freep)
	char *why = xasprintf("a start-up file replaced %s with %s",
	                      record_shell(terminal_record(t)), terminal_observed(t)->root_name);

	finish(w, STARTUP_FAILED, why);
}

/* Whether the shell may yet say that there is no such command. It forks before it looks, and may
 * ask a helper for the name of a package. */
static bool may_not_be_found(struct command_wait *w, const struct input_snapshot *snap)
{
	const struct observed *o = snap->observed;

	if (snap->mark.finished || !terminal_is_active(snap->terminal))
		return false;
	if (!w->command_ms)
		w->command_ms = snap->now_ms;
	terminal_observe(snap->terminal);
	return streq(o->foreground, o->root_name) && snap->now_ms - w->command_ms < LOOKUP_MS;
}

static void on_synced(void *context, struct kaval_answer *answer)
{
	struct command_wait *w = context;
	struct terminal *t = terminal_find(w->id);
	AUTO(input_snapshot_free) struct input_snapshot snap = { 0 };
	int64_t waited_ms = clock_now_ms() - w->began_ms;
	struct error err;
	bool is_visible = t && input_snapshot_take(t, false, &snap, &err) == 0;

	if (is_visible && snap.mark.output && may_not_be_found(w, &snap))
		timer_start(&w->timer, POLL_MIN_MS);
	else if (is_visible && snap.mark.output)
		finish(w, STARTUP_BEGUN, NULL);
	else if (!terminal_is_active(t))
		finish(w, is_visible ? STARTUP_FAILED : STARTUP_UNKNOWN, "the shell has ended");
	else if (is_visible && w->was_replaced && !answer->err)
		fail_replaced(w, t);
	else if (is_visible && startup_awaits_input(&snap))
		finish(w, STARTUP_PENDING, "a start-up file seems to be waiting for input");
	else if (waited_ms >= w->limit_ms)
		finish(w, STARTUP_PENDING, "the shell is still reading its start-up files");
	else
		timer_start(&w->timer, MIN(POLL_MIN_MS + waited_ms / 8, POLL_MAX_MS));
}

static void poll_shell(void *context)
{
	struct command_wait *w = context;
	const struct terminal *t = terminal_find(w->id);

	w->was_replaced = t && startup_is_replaced(t);
	kaval_sync(w->id, on_synced, w);
}

static char *describe_startup_files(const struct record *r)
{
	static const char *const NAMES[] = { "SHELL", "HOME", "ZDOTDIR", "XDG_CONFIG_HOME" };
	struct buf out = { 0 };

	for (size_t i = 0; i < COUNT(NAMES); i++) {
		const char *set = env_get(&r->inherited, NAMES[i]);

		buf_printf(&out, "%s\n", set ? set : "");
	}
	return buf_str(&out);
}

void startup_await_command(const struct record *r, startup_done *done, void *context)
{
	struct command_wait *w = xcalloc(1, sizeof *w);

	*w = (struct command_wait){ .began_ms = clock_now_ms(), .done = done, .context = context };
	id_copy(w->id, r->id);
	w->files = describe_startup_files(r);
	w->limit_ms =
	        w->began_ms < slow.until_ms && streq(slow.files, w->files) ? BRIEF_MS : COMMAND_MS;
	timer_init(&w->timer, poll_shell, w);
	timer_start(&w->timer, POLL_MIN_MS);
}
