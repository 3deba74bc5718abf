#include "padi/lifetime.h"

#include <signal.h>
#include <sys/wait.h>

#include "padi/kill.h"
#include "padi/link/keeper.h"
#include "proto/base/fd.h"
#include "proto/endpoint/launch.h"

enum { TRIAL_MS = 5000 };

static struct root *root;
static struct watch idle;
static struct call *stop_call;
static size_t kills_pending; /* before that call can go on */

static struct {
	struct call *call; /* NULL unless a successor is on trial */
	pid_t pid;
	int report;
	struct watch reported, overdue;
} trial;

static void reject_successor(const char *why)
{
	kill(trial.pid, SIGKILL);
	waitpid(trial.pid, NULL, 0);
	call_fail(trial.call, "upgrade", "the new padi did not start: %s", why);
	watch_free(&trial.reported);
	watch_free(&trial.overdue);
	closep(&trial.report);
	trial.call = NULL;
}

static void on_overdue(void *context UNUSED)
{
	reject_successor("it hung");
}

static void on_reported(void *context UNUSED)
{
	struct error err;

	if (launch_read_report(trial.report, DAEMON_PADI, &err) < 0) {
		reject_successor(err.message);
		return;
	}
	call_reply(trial.call, NULL);
	loop_quit();
}

static int start_successor(const char *directory, struct error *err)
{
	if (trial.call)
		return FAIL(err, "busy", "another upgrade is under way");
	AUTO(closep) int program = launch_open(directory, daemon_program(DAEMON_PADI));
	trial.report = program < 0 ? program : launch(root, DAEMON_PADI, program, true, &trial.pid);
	if (trial.report < 0)
		return FAIL(err, "system", "cannot run %s/padi: %s", directory,
		            strerror(-trial.report));
	watch_init(&trial.reported, trial.report, EV_READ, on_reported, NULL);
	watch_set(&trial.reported, true);
	timer_init(&trial.overdue, on_overdue, NULL);
	timer_start(&trial.overdue, TRIAL_MS);
	return 0;
}

void verb_upgrade(struct call *call)
{
	AUTO(freep) char *directory = value_strdup(call->args, "directory");
	struct error err;

	if (start_successor(directory, &err) < 0)
		call_error(call, &err);
	else
		trial.call = call;
}

static void on_stopped(const char *failure)
{
	struct call *call = stop_call;

	stop_call = NULL;
	if (failure) {
		call_fail(call, "not-stopped", "%s", failure);
		return;
	}
	call_reply(call, NULL);
	loop_quit();
}

static void stop_if_empty(void)
{
	size_t active = fleet_count_active();
	struct error err;

	if (active)
		error_set(&err, "not-stopped", "%zu %s still running%s", active,
		          active == 1 ? "terminal is" : "terminals are",
		          value_bool(stop_call->args, "killTerminals")
		                  ? ""
		                  : "; see `kolu stop --kill-terminals`");
	if (active || keeper_stop(on_stopped, &err) < 0)
		on_stopped(err.message);
}

static void on_killed(void *context UNUSED, const char *id UNUSED, int32_t pid UNUSED,
                      const struct error *err UNUSED)
{
	if (--kills_pending == 0)
		stop_if_empty();
}

void verb_stop(struct call *call)
{
	const struct member *m;

	if (stop_call) {
		call_fail(call, "busy", "the daemons are already stopping");
		return;
	}
	stop_call = call;
	TAILQ_FOREACH(m, &fleet, entry) {
		if (m->record.life.state == LIFE_ACTIVE &&
		    value_bool(call->args, "killTerminals")) {
			kill_terminal(m, on_killed, NULL);
			kills_pending++;
		}
	}
	if (!kills_pending)
		stop_if_empty();
}

/* A keeper that refuses holds terminals that we could not see, and those do not need us. */
static void on_idle_stopped(const char *failure UNUSED)
{
	loop_quit();
}

static void on_idle(void *context UNUSED)
{
	struct error err;

	if (keeper_stop(on_idle_stopped, &err) < 0)
		loop_quit();
}

void lifetime_check_idle(void)
{
	if (server_has_clients() || fleet_count_active())
		watch_set(&idle, false);
	else
		timer_ensure(&idle, loop_idle_exit_ms());
}

void lifetime_init(struct root *state_root)
{
	root = state_root;
	timer_init(&idle, on_idle, NULL);
}
