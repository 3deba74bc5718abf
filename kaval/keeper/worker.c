#include "kaval/keeper/worker.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>

#include "kaval/keeper/link.h"
#include "kaval/keeper/padi.h"
#include "kaval/keeper/poller.h"
#include "kaval/keeper/reap.h"
#include "proto/endpoint/launch.h"
#include "proto/endpoint/socket.h"
#include "proto/endpoint/watchdog.h"
#include "proto/lib/clock.h"
#include "proto/lib/fd.h"
#include "proto/lib/log.h"
#include "proto/lib/rate.h"

enum {
	READY_MS = 5000, /* for a new worker to report */
	LEAVE_MS = 2000, /* for an old one to publish and go */
	RETRY_FIRST_MS = 20,
	RETRY_MAX_MS = 5000,
	REFILL_MS = 3000, /* for padi to pass on the terminals that it alone has kept */
	REFILL_POLL_MS = 20,
	STABLE_MS = 1000, /* one that crashes sooner is not replaced at once */
};

static const struct root *root;
static const struct worker_events *events;
static int program = -1;
static int former_program = -1; /* until the first worker of a new build has ended */
static int64_t retry_ms;
static int64_t refill_deadline_ms; /* 0 until we have first waited for that */
static struct poll_timer timer;

static struct {
	pid_t pid; /* 0 between workers */
	int pidfd;
	int64_t began_ms;
	bool served;
	struct poll_source exit_source;
} worker;

static struct {
	enum { UPGRADE_NONE, UPGRADE_CLEARING, UPGRADE_TRYING, UPGRADE_RETREATING } step;
	union {
		int candidate;        /* clearing, trying */
		struct error failure; /* retreating */
	};
} upgrade;

static void start(void);

/* Takes the descriptor, and returns the one that it replaces. */
static int swap_program(int next)
{
	int last = program;

	program = next;
	link_share_program(DAEMON_KAVAL, program);
	return last;
}

static void kill_worker(void)
{
	if (worker.pid)
		process_signal(worker.pidfd, SIGKILL);
}

static void on_overdue(void)
{
	log_line("kaval %d does not answer; killing it", worker.pid);
	kill_worker();
}

static void on_link_ready(void)
{
	worker.served = true;
	if (upgrade.step == UPGRADE_CLEARING)
		return;
	poller_after(&timer, 0, NULL);
	events->ready();
	if (upgrade.step == UPGRADE_TRYING) {
		closep(&former_program);
		former_program = swap_program(upgrade.candidate);
		upgrade.step = UPGRADE_NONE;
		events->upgraded(NULL);
	} else if (upgrade.step == UPGRADE_RETREATING) {
		upgrade.step = UPGRADE_NONE;
		events->upgraded(upgrade.failure.message);
	}
}

bool worker_has_handed_over(void)
{
	return !link_is_awaited(DAEMON_KAVAL);
}

/* A worker that has dropped its link is on its way out; make sure of it. */
static void on_link_lost(void)
{
	if (worker_has_handed_over())
		poller_after(&timer, LEAVE_MS, on_overdue);
}

static void on_link_idle(void)
{
	events->idle();
}

static const struct link_events link_events = { on_link_ready, padi_offer_program, on_link_lost,
	                                        on_link_idle };

void worker_offer_program(int offered)
{
	int unused = worker.began_ms ? offered : swap_program(offered);

	closep(&unused);
}

static void replace(const char *how, bool promptly)
{
	if (upgrade.step == UPGRADE_CLEARING) {
		upgrade.step = UPGRADE_TRYING;
	} else if (upgrade.step == UPGRADE_TRYING) {
		closep(&upgrade.candidate);
		upgrade.step = UPGRADE_RETREATING;
		error_set(&upgrade.failure, ERR_UPGRADE, "the new kaval %s before it was ready",
		          how);
		log_line("%s", upgrade.failure.message);
	} else {
		if (upgrade.step == UPGRADE_RETREATING) { /* so that another build can be tried */
			upgrade.step = UPGRADE_NONE;
			events->upgraded(upgrade.failure.message);
		}
		log_line("kaval %s", how);
		retry_ms = promptly ? 0 : backoff_next_ms(retry_ms, RETRY_FIRST_MS, RETRY_MAX_MS);
		poller_after(&timer, retry_ms, start);
		return;
	}
	poller_after(&timer, 0, start);
}

static void on_exit_event(void *context UNUSED)
{
	struct ending ending = reap(worker.pidfd, (struct process){ .pid = worker.pid });
	bool killed = reap_was_killed(ending);
	bool stable = clock_now_ms() - worker.began_ms > STABLE_MS;

	link_finish(DAEMON_KAVAL);
	poller_remove(&worker.exit_source);
	closep(&worker.pidfd);
	worker.pid = 0;
	bool sound = killed || (worker.served && (stable || !ending.value));
	if (!sound && former_program >= 0 && upgrade.step == UPGRADE_NONE) {
		log_line("the new kaval failed at once; going back to the build before it");
		former_program = swap_program(former_program);
	}
	closep(&former_program);
	replace(reap_describe(ending), sound);
}

static int follow(pid_t pid)
{
	worker.pidfd = process_open_pid(pid);
	if (worker.pidfd < 0)
		return worker.pidfd;
	worker.pid = pid;
	worker.began_ms = clock_now_ms();
	worker.served = false;
	poller_add(&worker.exit_source, worker.pidfd, on_exit_event, NULL);
	return 0;
}

static int launch_worker(void)
{
	bool trial = upgrade.step == UPGRADE_TRYING;
	pid_t pid = 0;
	AUTO(closep)
	int ours = launch(root, DAEMON_KAVAL, trial ? upgrade.candidate : program, trial, &pid);
	int rc = ours < 0 ? ours : follow(pid);

	if (rc < 0)
		return rc;
	poller_after(&timer, READY_MS, on_overdue);
	link_begin(DAEMON_KAVAL, fd_take(&ours), &link_events);
	return 0;
}

static bool adopt(void)
{
	pid_t pid = root_holder(root, DAEMON_KAVAL);

	if (pid <= 0 || follow(pid) < 0)
		return false;
	launch_follow_build(pid, &program);
	link_share_program(DAEMON_KAVAL, program);
	/* The lock proves that the pidfd is the worker's. The signal asks it to connect. */
	if (root_holder(root, DAEMON_KAVAL) == pid)
		process_signal(worker.pidfd, SIGUSR1);
	return true;
}

/* A worker that served before it had every terminal would deny that the others exist. */
static bool awaits_refill(void)
{
	if (!refill_deadline_ms)
		refill_deadline_ms = clock_now_ms() + REFILL_MS;
	return link_is_awaited(DAEMON_PADI) && clock_now_ms() < refill_deadline_ms;
}

static void start(void)
{
	if (upgrade.step == UPGRADE_NONE && adopt())
		return;
	link_finish(DAEMON_KAVAL); /* one that was awaited may have died before we could adopt it */
	if (awaits_refill()) {
		poller_after(&timer, REFILL_POLL_MS, start);
		return;
	}
	if (link_is_awaited(DAEMON_PADI))
		watchdog_check();
	if (program < 0 && upgrade.step == UPGRADE_NONE)
		events->impossible(-program);
	int rc = launch_worker();
	if (rc < 0) {
		AUTO(freep) char *how = xasprintf("could not be started (%s)", strerror(-rc));

		replace(how, false);
	}
}

void worker_begin(const struct root *state_root, int first_program,
                  const struct worker_events *handlers)
{
	root = state_root;
	events = handlers;
	swap_program(first_program);
	start();
}

void worker_reconsider(void)
{
	if (!worker.pid && upgrade.step == UPGRADE_NONE)
		poller_after(&timer, 0, start);
}

void worker_claim(int *socket)
{
	if (!worker.pid || socket_peer(*socket) != worker.pid)
		return;
	if (upgrade.step == UPGRADE_NONE)
		poller_after(&timer, 0, NULL);
	link_begin(DAEMON_KAVAL, fd_take(socket), &link_events);
}

bool worker_is_ready(void)
{
	return link_is_ready(DAEMON_KAVAL) && upgrade.step == UPGRADE_NONE;
}

bool worker_is_upgrading(void)
{
	return upgrade.step != UPGRADE_NONE;
}

int worker_program(void)
{
	return program;
}

int worker_upgrade(const char *directory, struct error *err)
{
	if (upgrade.step != UPGRADE_NONE)
		return FAIL(err, ERR_BUSY, "another upgrade is under way");
	if (!worker_has_handed_over())
		return FAIL(err, ERR_BUSY,
		            "kaval %d has not handed its terminals to this keeper yet", worker.pid);
	int candidate = launch_open(directory, daemon_program(DAEMON_KAVAL));
	if (candidate < 0)
		return FAIL(err, ERR_SYSTEM, "cannot run %s/kaval: %s", directory,
		            strerror(-candidate));

	upgrade.candidate = candidate;
	upgrade.step = worker.pid ? UPGRADE_CLEARING : UPGRADE_TRYING;
	if (worker.pid)
		process_signal(worker.pidfd, SIGTERM);
	poller_after(&timer, worker.pid ? LEAVE_MS : 0, worker.pid ? on_overdue : start);
	return 0;
}

void worker_end(void)
{
	if (!worker.pid)
		return;
	process_signal(worker.pidfd, SIGTERM);
	if (fd_await(worker.pidfd, POLLIN, clock_now_ms() + LEAVE_MS) < 0) {
		kill_worker();
		fd_await(worker.pidfd, POLLIN, clock_now_ms() + LEAVE_MS);
	}
	reap(worker.pidfd, (struct process){ .pid = worker.pid });
}
