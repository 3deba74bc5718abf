#include "kaval/keeper/shutdown.h"

#include <unistd.h>

#include "kaval/keeper/held.h"
#include "kaval/keeper/link.h"
#include "proto/base/clock.h"
#include "proto/base/file.h"
#include "proto/base/log.h"
#include "proto/base/signals.h"
#include "proto/endpoint/service.h"

enum {
	REMEMBERED_MS = 120000, /* longer than systemd waits for a process to end */
	PADI_MS = 3000,
};

static void (*stop_all)(void);
static struct poll_source source;
static struct poll_timer timer;
static int64_t remembered_until_ms;

static bool is_over(void)
{
	return !held_any_lives() && !link_is_awaited(DAEMON_KAVAL) && !link_is_awaited(DAEMON_PADI);
}

static void on_overdue(void)
{
	if (is_over())
		stop_all();
	link_ask_to_stop(false);
}

void shutdown_reconsider(void)
{
	if (clock_now_ms() >= remembered_until_ms || held_any_lives() || timer.fn)
		return;
	link_ask_to_stop(true);
	poller_after(&timer, PADI_MS, on_overdue);
}

static bool is_systemd(pid_t pid)
{
	struct process_stat stat;

	return pid > 0 && process_stat(pid, &stat) == 0 && streq(stat.name, "systemd");
}

/* The caller frees. */
static char *control_group_of(pid_t pid)
{
	AUTO(freep) char *path = xasprintf("/proc/%d/cgroup", pid);
	struct buf text = { 0 };

	file_read(path, MIB, &text);
	return buf_str(&text);
}

/* systemd is ending the scope that we were started in, and will wait for every process in it. A
 * shell ignores TERM, and leaves when it is hung up on. */
static void hang_up_on_own_group(void)
{
	AUTO(freep) char *ours = control_group_of(getpid());
	const struct held *h;

	TAILQ_FOREACH(h, &held_terminals, entry) {
		AUTO(freep) char *theirs = control_group_of(h->process.pid);

		if (h->ending.kind == ENDING_NONE && streq(ours, theirs)) {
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
