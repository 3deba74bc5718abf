#include "kaval/keeper/shutdown_signals.h"

#include <unistd.h>

#include "kaval/keeper/link.h"
#include "kaval/keeper/padi.h"
#include "kaval/keeper/terminals.h"
#include "proto/endpoint/systemd_service.h"
#include "proto/lib/clock.h"
#include "proto/lib/log.h"
#include "proto/lib/signals.h"

enum {
	SHUTDOWN_WINDOW_MS = 120000, /* longer than systemd waits for a process to end */
	PADI_MS = 3000,              /* for padi to stop the daemons */
	PADI_START_MS = 20000,       /* for a padi that is still starting, as on a slow disk */
};

static void (*stop_all)(void);
static struct poll_source source;
static struct poll_timer timer;
static int64_t window_end_ms, padi_start_until_ms;

static bool has_no_terminals(void)
{
	return !terminals_any_live() && !link_is_awaited(DAEMON_KAVAL) &&
	       !link_is_awaited(DAEMON_PADI);
}

static void on_padi_timeout(void)
{
	if (padi_is_starting() && clock_now_ms() < padi_start_until_ms) {
		poller_after(&timer, PADI_MS, on_padi_timeout);
		return;
	}
	if (has_no_terminals())
		stop_all();
	link_request_stop(false);
}

void shutdown_check(void)
{
	if (clock_now_ms() >= window_end_ms || terminals_any_live() || timer.fn)
		return;
	link_request_stop(true);
	padi_start_until_ms = clock_now_ms() + PADI_START_MS;
	poller_after(&timer, PADI_MS, on_padi_timeout);
}

static bool is_systemd(pid_t pid)
{
	struct process_stat stat;

	return pid > 0 && process_stat(pid, &stat) == 0 && streq(stat.name, "systemd");
}

/* systemd is stopping the scope that we were started in, and will wait for every process in it. A
 * shell ignores TERM, but exits on HUP. */
static void hang_up_own_cgroup(void)
{
	const struct keeper_terminal *t;

	TAILQ_FOREACH(t, &terminals, entry) {
		if (t->exit_info.kind == EXIT_NONE && process_shares_cgroup(t->process.pid)) {
			process_signal(t->fds[KEEPER_FD_PROCESS], SIGHUP);
			process_signal(t->fds[KEEPER_FD_PROCESS], SIGCONT);
		}
	}
}

static void on_signal(void *context UNUSED)
{
	pid_t sender = signals_take(source.fd);

	if (sender < 0)
		return;
	/* A service exits only when systemd signals it. The worker keeps the terminals open. */
	if (service_is_managed()) {
		if (sender == getppid())
			exit(0);
		return;
	}
	if (terminals_any_live())
		log_line("process %d asked the keeper to end; it stays while a terminal lives",
		         sender);
	if (is_systemd(sender))
		hang_up_own_cgroup();
	window_end_ms = clock_now_ms() + SHUTDOWN_WINDOW_MS;
	shutdown_check();
}

void shutdown_listen(void (*stop)(void))
{
	stop_all = stop;
	poller_add(&source, signals_open(signals_of_termination()), on_signal, NULL);
}
