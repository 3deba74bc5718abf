#include "kaval/keeper/padi.h"

#include <poll.h>
#include <signal.h>

#include "kaval/keeper/link.h"
#include "kaval/keeper/poller.h"
#include "kaval/keeper/reap.h"
#include "kaval/keeper/worker.h"
#include "proto/endpoint/launch.h"
#include "proto/endpoint/systemd_service.h"
#include "proto/keeper/packet.h"
#include "proto/lib/clock.h"
#include "proto/lib/fd.h"
#include "proto/lib/log.h"
#include "proto/lib/rate.h"

enum {
	POLL_MS = 2,
	DEFER_MS = 500, /* for another process to start padi, or the worker to send its program */
	REPORT_MS = 2000,
	RETRY_FIRST_MS = 20,
	RETRY_MAX_MS = 5000,
	STABLE_MS = 1000, /* a padi that fails sooner is restarted after a back-off */
};

static const struct root *root;
static int program = -1;
static bool is_unmanaged;
static int retry_ms;
static int64_t defer_until_ms;
static struct poll_timer timer;

static struct {
	struct process process;
	int pidfd; /* -1 while there is none */
	int64_t began_ms;
	struct poll_source exit_source;
} running = { .pidfd = -1 };

static int report = -1; /* the socket on which a launched padi reports; else negative */
static struct poll_source report_source;

static void ensure_running(void);

static void ensure_after(int ms)
{
	defer_until_ms = clock_now_ms() + ms + DEFER_MS;
	poller_after(&timer, ms, ensure_running);
}

static void back_off(void)
{
	retry_ms = (int)backoff_next_ms(retry_ms, RETRY_FIRST_MS, RETRY_MAX_MS);
	ensure_after(retry_ms);
}

static void stop_monitoring(void)
{
	poller_remove(&running.exit_source);
	closep(&running.pidfd);
}

static void on_exit_event(void *context UNUSED)
{
	struct exit_info exit_info = reap(running.pidfd, running.process);
	bool has_failed = exit_info.value && !reap_was_killed(exit_info);

	stop_monitoring();
	link_finish(DAEMON_PADI);
	if (exit_info.value)
		log_line("padi %s", reap_describe(exit_info));
	if (has_failed && clock_now_ms() - running.began_ms < STABLE_MS) {
		back_off();
	} else {
		retry_ms = 0;
		ensure_after(0);
	}
}

/* Returns false if no process holds padi's lock. */
static bool monitor_holder(void)
{
	struct process_stat stat = { 0 };
	pid_t pid = 0;
	int pidfd = root_open_holder(root, DAEMON_PADI, &pid);

	if (pidfd < 0)
		return false;
	stop_monitoring();
	process_stat(pid, &stat);
	running.process = (struct process){ .pid = pid, .start_ticks = stat.start_ticks };
	running.pidfd = pidfd;
	running.began_ms = clock_now_ms();
	poller_add(&running.exit_source, pidfd, on_exit_event, NULL);
	launch_track_program(pid, &program);
	link_share_program(DAEMON_PADI, program);
	return true;
}

static void on_start_failed(const char *why)
{
	if (!retry_ms)
		log_line("cannot start padi: %s", why);
	root_unlock(root, ROOT_LOCK_START);
	back_off();
}

static void on_reported(void *context UNUSED)
{
	struct error err = { .message = "it ended at once" };

	launch_read_report(report, DAEMON_PADI, &err);
	poller_remove(&report_source);
	closep(&report);
	if (running.pidfd >= 0 || monitor_holder())
		root_unlock(root, ROOT_LOCK_START);
	else
		on_start_failed(err.message);
}

static void launch_padi(void)
{
	report = launch_detached(root, DAEMON_PADI, program);
	if (report < 0)
		on_start_failed(strerror(-report));
	else
		poller_add(&report_source, report, on_reported, NULL);
}

static void ensure_running(void)
{
	if (running.pidfd >= 0 || report >= 0 || monitor_holder())
		return;
	link_finish(DAEMON_PADI); /* an awaited padi may have died before it was monitored */
	if (!is_unmanaged)
		return;
	bool has_start_lock = !link_is_awaited(DAEMON_KAVAL) &&
	                      root_lock(root, ROOT_LOCK_START, clock_now_ms()) == 0;
	if (has_start_lock || clock_now_ms() >= defer_until_ms)
		launch_padi();
	else
		poller_after(&timer, POLL_MS, ensure_running);
}

void padi_link(int socket, uint32_t flags)
{
	static const struct link_events events = { .ready = worker_on_refill,
		                                   .program = worker_offer_program };

	is_unmanaged = flags & KEEPER_UNMANAGED;
	monitor_holder();
	link_begin(DAEMON_PADI, socket, &events);
}

void padi_offer_program(int offered)
{
	if (program >= 0) {
		closep(&offered);
		return;
	}
	program = offered;
	link_share_program(DAEMON_PADI, program);
}

void padi_begin(const struct root *state_root)
{
	root = state_root;
	is_unmanaged = !service_is_managed();
	ensure_after(0);
}

bool padi_is_starting(void)
{
	return report >= 0;
}

void padi_end(void)
{
	/* A padi that is still starting would find no keeper, and start another. */
	if (report >= 0)
		fd_await(report, POLLIN, clock_now_ms() + REPORT_MS);
	root_signal(root, DAEMON_PADI, SIGTERM);
}
