#include "padi/daemon/stop.h"

#include "padi/db/record_store.h"
#include "padi/link/keeper.h"
#include "padi/terminal/ended.h"
#include "padi/terminal/kill.h"
#include "padi/terminal/record_sync.h"
#include "padi/terminal/save_all.h"
#include "padi/verbs/handlers.h"
#include "padi/watch/events.h"
#include "proto/endpoint/service.h"
#include "proto/lib/clock.h"
#include "proto/lib/log.h"

enum { POLL_MS = 5, PATIENCE_MS = 3000 };

static struct timer idle, retry, pulse;
static bool is_held, was_stopped, is_leaving;

/* A stop of all three. Its steps: end the terminals if asked, save, and ask the keeper. */
static struct stop {
	bool is_under_way, has_saved;
	struct call *call; /* NULL at a shutdown */
	size_t kills_pending;
	int64_t deadline_ms; /* for what is being waited for; 0 until there is something */
} stop;

static void on_saved_for_leaving(void *context UNUSED, const struct error *err)
{
	if (err)
		log_line("not everything was saved: %s", err->message);
	is_leaving = true;
	if (!stop.is_under_way)
		loop_quit();
}

void lifetime_leave(void)
{
	static bool has_begun;

	keeper_start_no_more();
	track_keep_agents();
	if (!has_begun)
		shutdown_save(on_saved_for_leaving, NULL);
	has_begun = true;
}

/* failure NULL is success. */
static void conclude_stop(const char *failure)
{
	struct call *call = stop.call;

	stop = (struct stop){ 0 };
	was_stopped = !failure;
	if (!failure)
		events_dismiss();
	if (call && failure)
		call_fail(call, ERR_NOT_STOPPED, "%s", failure);
	else if (call)
		call_reply(call, NULL);
	if (!failure || is_leaving)
		loop_quit();
}

/* Returns false once that has not helped for a while. */
static bool try_again(void)
{
	if (!stop.deadline_ms)
		stop.deadline_ms = clock_now_ms() + PATIENCE_MS;
	if (clock_now_ms() >= stop.deadline_ms)
		return false;
	timer_start(&retry, POLL_MS);
	return true;
}

/* It may be starting, or not yet have seen the end of a child that could not run its program. */
static void on_keeper_answered(const char *failure)
{
	if (!failure || !try_again())
		conclude_stop(failure);
}

static void continue_stop(void *context UNUSED);

/* While the records are unread, there is nothing of the user's in memory to lose. */
static bool would_lose_changes(const struct error *save_failure)
{
	return save_failure && !record_store_unread();
}

static void on_saved_for_stop(void *context UNUSED, const struct error *err)
{
	if (would_lose_changes(err) && stop.call && !value_bool(stop.call->args, "killTerminals")) {
		AUTO(freep)
		char *refusal = xasprintf("not everything is on the disk yet: %.700s. Mend that, "
		                          "or stop without it by `kolu stop --kill-terminals`",
		                          err->message);

		conclude_stop(refusal);
		return;
	}
	if (err)
		log_line("not everything was saved: %s", err->message);
	stop.has_saved = true;
	continue_stop(NULL);
}

static void continue_stop(void *context UNUSED)
{
	size_t active = terminals_count_active();
	struct error err;

	if (active) {
		bool were_ended = !stop.call || value_bool(stop.call->args, "killTerminals") ||
		                  value_bool(stop.call->args, "park");

		error_set(&err, ERR_NOT_STOPPED, "%zu %s still running%s", active,
		          active == 1 ? "terminal is" : "terminals are",
		          were_ended ? ""
		                     : "; see `kolu stop --park` and `kolu stop --kill-terminals`");
		/* At a shutdown the keeper hears of an end before we do. */
		if (stop.call || !try_again())
			conclude_stop(err.message);
	} else if (ended_is_saving()) {
		timer_start(&retry, POLL_MS);
	} else if (!stop.has_saved) {
		shutdown_save(on_saved_for_stop, NULL);
	} else if (keeper_stop(on_keeper_answered, &err) < 0) {
		on_keeper_answered(err.message);
	}
}

void lifetime_stop_all(void)
{
	if (stop.is_under_way)
		return;
	stop.is_under_way = true;
	timer_start(&retry, 0);
}

static void on_killed(void *context UNUSED, const char *id UNUSED, int32_t pid UNUSED,
                      const struct error *err UNUSED)
{
	if (--stop.kills_pending == 0)
		continue_stop(NULL);
}

static void kill_all(void)
{
	const struct terminal *t;

	TAILQ_FOREACH(t, &terminals, entry) {
		if (t->record.life.state == LIFE_ACTIVE) {
			kill_terminal(t, on_killed, NULL);
			stop.kills_pending++;
		}
	}
}

static void on_parked(void *context UNUSED, const struct error *err)
{
	if (err)
		conclude_stop(err->message);
	else
		continue_stop(NULL);
}

void verb_stop(struct call *call)
{
	bool kills = value_bool(call->args, "killTerminals"),
	     parks = value_bool(call->args, "park");

	if (kills && parks) {
		call_fail(call, ERR_BAD_ARGUMENT, "give killTerminals or park, not both");
		return;
	}
	if (stop.is_under_way) {
		call_fail(call, ERR_BUSY, "the daemons are already stopping");
		return;
	}
	stop = (struct stop){ .is_under_way = true, .call = call };
	if (kills)
		kill_all();
	if (parks)
		shutdown_park(on_parked, NULL);
	else if (!stop.kills_pending)
		continue_stop(NULL);
}

/* A keeper that refuses holds terminals that we could not see, and we hold their third copy. */
static void on_idle_stopped(const char *failure)
{
	if (failure)
		lifetime_check_idle();
	else
		loop_quit();
}

static bool is_needed(void);

static void on_flushed_for_idle(void *context UNUSED, const struct error *failure)
{
	struct error err;

	if (would_lose_changes(failure) || is_needed())
		lifetime_check_idle();
	else if (keeper_stop(on_idle_stopped, &err) < 0)
		loop_quit();
}

static void on_idle(void *context UNUSED)
{
	record_store_flush(on_flushed_for_idle, NULL);
}

/* Also for a last screen that is not on disk yet. */
static bool kaval_is_needed(void)
{
	const struct terminal *t;

	TAILQ_FOREACH(t, &terminals, entry)
		if (t->record.life.state == LIFE_ACTIVE || t->last_screen == LAST_SCREEN_SAVING ||
		    t->last_screen == LAST_SCREEN_UNSAVED)
			return true;
	return false;
}

static bool is_needed(void)
{
	return is_held || service_is_managed() || server_has_clients() || kaval_is_needed();
}

void lifetime_check_idle(void)
{
	if (is_needed())
		timer_stop(&idle);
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
	timer_init(&retry, continue_stop, NULL);
	timer_init(&idle, on_idle, NULL);
}
