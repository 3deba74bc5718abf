#include "padi/lifetime.h"

#include "padi/ended.h"
#include "padi/kill.h"
#include "padi/link/keeper.h"
#include "padi/verbs/handlers.h"
#include "padi/watch/events.h"
#include "proto/base/clock.h"
#include "proto/endpoint/service.h"

enum { LOOK_MS = 5, KEEPER_PATIENCE_MS = 3000 };

static struct watch idle, stopping, pulse;
static bool is_held, was_stopped;
static struct call *stop_call;
static size_t kills_pending;       /* before that call can go on */
static int64_t keeper_deadline_ms; /* 0 until the keeper has first refused it */

static void on_stopped(const char *failure)
{
	struct call *call = stop_call;

	stop_call = NULL;
	if (failure) {
		call_fail(call, "not-stopped", "%s", failure);
		return;
	}
	was_stopped = true;
	events_dismiss();
	call_reply(call, NULL);
	loop_quit();
}

/* It may be starting, or not yet have seen the end of a child that could not run its program. */
static void on_keeper_answered(const char *failure)
{
	if (failure && !keeper_deadline_ms)
		keeper_deadline_ms = clock_now_ms() + KEEPER_PATIENCE_MS;
	if (failure && clock_now_ms() < keeper_deadline_ms)
		timer_start(&stopping, LOOK_MS);
	else
		on_stopped(failure);
}

static void stop_if_empty(void *context UNUSED)
{
	size_t active = fleet_count_active();
	struct error err;

	if (active) {
		error_set(&err, "not-stopped", "%zu %s still running%s", active,
		          active == 1 ? "terminal is" : "terminals are",
		          value_bool(stop_call->args, "killTerminals")
		                  ? ""
		                  : "; see `kolu stop --kill-terminals`");
		on_stopped(err.message);
	} else if (ended_is_saving()) {
		timer_start(&stopping, LOOK_MS);
	} else if (keeper_stop(on_keeper_answered, &err) < 0) {
		on_keeper_answered(err.message);
	}
}

static void on_killed(void *context UNUSED, const char *id UNUSED, int32_t pid UNUSED,
                      const struct error *err UNUSED)
{
	if (--kills_pending == 0)
		stop_if_empty(NULL);
}

void verb_stop(struct call *call)
{
	const struct member *m;

	if (stop_call) {
		call_fail(call, "busy", "the daemons are already stopping");
		return;
	}
	stop_call = call;
	keeper_deadline_ms = 0;
	TAILQ_FOREACH(m, &fleet, entry) {
		if (m->record.life.state == LIFE_ACTIVE &&
		    value_bool(call->args, "killTerminals")) {
			kill_terminal(m, on_killed, NULL);
			kills_pending++;
		}
	}
	if (!kills_pending)
		stop_if_empty(NULL);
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

/* Also for a last screen that is not on disk yet. */
static bool kaval_is_needed(void)
{
	const struct member *m;

	TAILQ_FOREACH(m, &fleet, entry)
		if (m->record.life.state == LIFE_ACTIVE || m->last_screen == LAST_SCREEN_SAVING ||
		    m->last_screen == LAST_SCREEN_UNSAVED)
			return true;
	return false;
}

void lifetime_check_idle(void)
{
	if (is_held || service_is_managed() || server_has_clients() || kaval_is_needed())
		watch_set(&idle, false);
	else
		timer_ensure(&idle, loop_idle_exit_ms());
}

void lifetime_hold(bool held)
{
	is_held = held;
	lifetime_check_idle();
}

int lifetime_exit_status(void)
{
	return was_stopped && service_is_managed() ? SERVICE_STOPPED : 0;
}

static void on_pulse(void *context UNUSED)
{
	service_notify("WATCHDOG=1", NULL, 0);
	timer_start(&pulse, service_pulse_ms());
}

void lifetime_init(void)
{
	timer_init(&pulse, on_pulse, NULL);
	if (service_pulse_ms())
		timer_start(&pulse, service_pulse_ms());
	timer_init(&stopping, stop_if_empty, NULL);
	timer_init(&idle, on_idle, NULL);
}
