#include "padi/daemon/stop.h"

#include "padi/connections/keeper_control.h"
#include "padi/db/record_store.h"
#include "padi/terminal/ended.h"
#include "padi/terminal/hangup.h"
#include "padi/terminal/resume_state.h"
#include "padi/terminal/save_all.h"
#include "padi/watch/queue_reader.h"
#include "proto/endpoint/systemd_service.h"
#include "proto/lib/clock.h"
#include "proto/lib/log.h"

enum { POLL_MS = 5, RETRY_FOR_MS = 3000 };

static loop_fn on_idle, continue_stop;
static struct timer idle = { .fn = on_idle }, retry = { .fn = continue_stop };
static bool was_stopped, is_leaving;

/* A stop of all three daemons. Its steps: end the terminals if asked to, wait for their last
 * screens, save everything else, and ask the keeper to stop. */
static struct stop {
	bool is_under_way, has_saved;
	struct call *call; /* NULL at a shutdown */
	size_t kills_pending;
	int64_t deadline_ms; /* when try_again gives up; 0 until its first call */
} stop;

static void on_saved_for_leaving(void *context UNUSED, const struct error *err)
{
	if (err)
		log_line("not everything was saved: %s", err->message);
	is_leaving = true;
	if (!stop.is_under_way)
		loop_quit();
}

void stop_padi_alone(void)
{
	static bool has_begun;

	keeper_disable_restart();
	resume_state_keep_agents();
	if (!has_begun)
		save_all(on_saved_for_leaving, NULL);
	has_begun = true;
}

/* failure NULL is success. */
static void finish_stop(const char *failure)
{
	struct call *call = stop.call;

	stop = (struct stop){ 0 };
	was_stopped = !failure;
	/* Otherwise the clients of watches would take this for a crash, and start new daemons. */
	if (!failure)
		queue_readers_fail(NULL,
		                   &(struct error){ ERR_STOPPED, "the daemons have been stopped" });
	if (call && failure)
		call_fail(call, ERR_NOT_STOPPED, "%s", failure);
	else if (call)
		call_reply(call, NULL);
	if (!failure || is_leaving)
		loop_quit();
}

/* Returns false once the tries have gone on for RETRY_FOR_MS. */
static bool try_again(void)
{
	if (!stop.deadline_ms)
		stop.deadline_ms = clock_now_ms() + RETRY_FOR_MS;
	if (clock_now_ms() >= stop.deadline_ms)
		return false;
	timer_start(&retry, POLL_MS);
	return true;
}

/* A keeper may refuse because it is starting, or has not yet seen the end of a child that could not
 * run its program. */
static void on_keeper_answered(const char *failure)
{
	if (!failure || !try_again())
		finish_stop(failure);
}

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

		finish_stop(refusal);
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
		/* At a shutdown the keeper learns of an exit before padi does. */
		if (stop.call || !try_again())
			finish_stop(err.message);
	} else if (ended_is_saving()) {
		timer_start(&retry, POLL_MS);
	} else if (!stop.has_saved) {
		save_all(on_saved_for_stop, NULL);
	} else if (keeper_stop(on_keeper_answered, &err) < 0) {
		on_keeper_answered(err.message);
	}
}

void stop_after_shutdown(void)
{
	if (stop.is_under_way)
		return;
	stop.is_under_way = true;
	timer_start(&retry, 0);
}

static void on_killed(void *context UNUSED, const struct error *err UNUSED)
{
	if (--stop.kills_pending == 0)
		continue_stop(NULL);
}

static void kill_all(void)
{
	struct terminal *t;

	TERMINAL_FOREACH(t) {
		if (terminal_is_active(t)) {
			hangup_terminal(t, HANGUP_KILL, on_killed, NULL);
			stop.kills_pending++;
		}
	}
}

static void on_parked(void *context UNUSED, const struct error *err)
{
	if (err)
		finish_stop(err->message);
	else
		continue_stop(NULL);
}

void stop_request(struct call *call, bool kills, bool parks)
{
	if (stop.is_under_way) {
		call_fail(call, ERR_BUSY, "the daemons are already stopping");
		return;
	}
	stop = (struct stop){ .is_under_way = true, .call = call };
	if (kills)
		kill_all();
	if (parks)
		save_all_and_park(on_parked, NULL);
	else if (!stop.kills_pending)
		continue_stop(NULL);
}

/* A keeper that refuses holds terminals that padi could not see. padi stays, as it has a copy of
 * their descriptors. */
static void on_idle_stopped(const char *failure)
{
	if (failure)
		stop_check_idle();
	else
		loop_quit();
}

static bool is_needed(void)
{
	const struct terminal *t;

	if (queue_count(true) || service_is_managed() || server_has_clients())
		return true;
	TERMINAL_FOREACH(t)
		if (terminal_is_active(t) || ended_needs_kaval(t))
			return true;
	return false;
}

static void on_flushed_for_idle(void *context UNUSED, const struct error *failure)
{
	struct error err;

	if (would_lose_changes(failure) || is_needed())
		stop_check_idle();
	else if (keeper_stop(on_idle_stopped, &err) < 0)
		loop_quit();
}

static void on_idle(void *context UNUSED)
{
	record_store_flush(on_flushed_for_idle, NULL);
}

void stop_check_idle(void)
{
	if (is_needed())
		timer_stop(&idle);
	else
		timer_ensure(&idle, loop_idle_exit_ms());
}

int stop_exit_status(void)
{
	return was_stopped && service_is_managed() ? SERVICE_STOPPED : 0;
}

static void on_terminal_changed(const char *id UNUSED)
{
	stop_check_idle();
}

void stop_init(void)
{
	terminals_follow(on_terminal_changed);
}
