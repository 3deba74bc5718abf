#include "kaval/keeper/shutdown.h"

#include <unistd.h>

#include "kaval/keeper/held.h"
#include "kaval/keeper/link.h"
#include "kaval/keeper/padi.h"
#include "proto/endpoint/service.h"
#include "proto/lib/clock.h"
#include "proto/lib/log.h"
#include "proto/lib/signals.h"

enum {
	REMEMBERED_MS = 120000, /* longer than systemd waits for a process to end */
	PADI_MS = 3000,         /* for padi to stop the daemons */
	PADI_START_MS = 20000,  /* for one that is still starting, as on a slow disk */
};

static void (*stop_all)(void);
static struct poll_source source;
static struct poll_timer timer;
static int64_t remembered_until_ms, padi_start_until_ms;

static bool is_over(void)
{
	return !held_any_lives() && !link_is_awaited(DAEMON_KAVAL) && !link_is_awaited(DAEMON_PADI);
}

static void on_overdue(void)
{
	if (padi_is_starting() && clock_now_ms() < padi_start_until_ms) {
		poller_after(&timer, PADI_MS, on_overdue);
		return;
	}
	if (is_over())
		stop_all();
	link_ask_to_stop(false);
}

void shutdown_reconsider(void)
{
	if (clock_now_ms() >= remembered_until_ms || held_any_lives() || timer.fn)
		return;
	link_ask_to_stop(true);
	padi_start_until_ms = clock_now_ms() + PADI_START_MS;
	poller_after(&timer, PADI_MS, on_overdue);
}

static bool is_systemd(pid_t pid)
{
	struct process_stat stat;

	return pid > 0 && process_stat(pid, &stat) == 0 && streq(stat.name, "systemd");
}

/* systemd is ending the scope that we were started in, and will wait for every process in it. A
 * shell ignores TERM, and leaves when it is hung up on. */
static void hang_up_on_own_group(void)
{
	const struct held *h;

	TAILQ_FOREACH(h, &held_terminals, entry) {
		if (h->ending.kind == ENDING_NONE && process_shares_group(h->process.pid)) {
			process_signal(h->fds[KEEPER_FD_PROCESS], SIGHUP);
			process_signal(h->fds[KEEPER_FD_PROCESS], SIGCONT);
		}
	}
}

static void on_signal(void *context UNUSED)
{
	pid_t sender = signals_take(source.fd);

	if (sender < 0)
		return;
	/* A service leaves when its manager says so, and the worker holds on to the terminals. */
	if (service_is_managed()) {
		if (sender == getppid())
			exit(0);
		return;
	}
	if (held_any_lives())
		log_line("process %d asked the keeper to end; it stays while a terminal lives",
		         sender);
	if (is_systemd(sender))
		hang_up_on_own_group();
	remembered_until_ms = clock_now_ms() + REMEMBERED_MS;
	shutdown_reconsider();
}

void shutdown_listen(void (*stop)(void))
{
	stop_all = stop;
	poller_add(&source, signals_open(signals_of_termination()), on_signal, NULL);
}
