#include "kaval/keeper/worker.h"

#include <poll.h>
#include <signal.h>

#include "kaval/keeper/link.h"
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
	EXIT_MS = 2000,  /* for an old one to publish and exit */
	RETRY_FIRST_MS = 20,
	RETRY_MAX_MS = 5000,
	REFILL_MS = 3000, /* for padi to send the terminals that only it holds */
	REFILL_POLL_MS = 20,
	STABLE_MS = 1000, /* a worker that crashes sooner is restarted after a back-off */
};

static const struct root *root;
static const struct worker_events *events;
static struct link_events link_events;
static int program = -1;
static int previous_program = -1; /* until the first worker of a new build has ended */
static bool program_has_run;      /* else it is only what this keeper found on disk */
static int retry_ms;
static int64_t refill_deadline_ms; /* 0 until the first wait for padi's refill */
static struct poll_timer timer;

static struct {
	pid_t pid; /* 0 between workers */
	int pidfd;
	int64_t began_ms;
	bool was_ready;
	struct poll_source exit_source;
} worker;

static struct {
	enum { UPGRADE_NONE, UPGRADE_STOPPING_OLD, UPGRADE_TRYING_NEW, UPGRADE_ROLLING_BACK } step;
	union {
		int candidate;        /* the new program, in STOPPING_OLD and TRYING_NEW */
		struct error failure; /* in ROLLING_BACK */
	};
} upgrade;

static void ensure_running(void);

/* Takes the descriptor, and returns the one that it replaces. */
static int swap_program(int next)
{
	int last = program;

	program = next;
	link_share_program(DAEMON_KAVAL, program);
	return last;
}

static void on_timeout(void)
{
	log_line("kaval %d does not answer; killing it", worker.pid);
	if (worker.pid)
		process_signal(worker.pidfd, SIGKILL);
}

static void on_link_ready(void)
{
	worker.was_ready = true;
	if (upgrade.step == UPGRADE_STOPPING_OLD)
		return;
	poller_after(&timer, 0, NULL);
	events->ready();
	if (upgrade.step == UPGRADE_TRYING_NEW) {
		closep(&previous_program);
		previous_program = swap_program(upgrade.candidate);
		upgrade.step = UPGRADE_NONE;
		events->upgraded(NULL);
	} else if (upgrade.step == UPGRADE_ROLLING_BACK) {
		upgrade.step = UPGRADE_NONE;
		events->upgraded(upgrade.failure.message);
	}
}

/* A worker that has closed its link should be exiting. Kill it if it does not, unless it may hold
 * the only copy of a terminal. */
static void on_link_lost(void)
{
	if (!link_is_awaited(DAEMON_KAVAL))
		poller_after(&timer, EXIT_MS, on_timeout);
}

void worker_offer_program(int offered)
{
	int unused = program_has_run ? offered : swap_program(offered);

	closep(&unused);
}

static void schedule_restart(const char *how, bool promptly)
{
	if (upgrade.step == UPGRADE_STOPPING_OLD) {
		upgrade.step = UPGRADE_TRYING_NEW;
	} else if (upgrade.step == UPGRADE_TRYING_NEW) {
		closep(&upgrade.candidate);
		upgrade.step = UPGRADE_ROLLING_BACK;
		error_set(&upgrade.failure, ERR_UPGRADE, "the new kaval %s before it was ready",
		          how);
		log_line("%s", upgrade.failure.message);
	} else {
		if (upgrade.step == UPGRADE_ROLLING_BACK) { /* so that another build can be tried */
			upgrade.step = UPGRADE_NONE;
			events->upgraded(upgrade.failure.message);
		}
		log_line("kaval %s", how);
		retry_ms =
		        promptly ? 0 : (int)backoff_next_ms(retry_ms, RETRY_FIRST_MS, RETRY_MAX_MS);
		poller_after(&timer, retry_ms, ensure_running);
		return;
	}
	poller_after(&timer, 0, ensure_running);
}

static void on_exit_event(void *context UNUSED)
{
	struct exit_info exit_info = reap(worker.pidfd, (struct process){ .pid = worker.pid });
	bool killed = reap_was_killed(exit_info);
	bool stable = clock_now_ms() - worker.began_ms > STABLE_MS;

	link_finish(DAEMON_KAVAL);
	poller_remove(&worker.exit_source);
	closep(&worker.pidfd);
	worker.pid = 0;
	bool was_healthy = killed || (worker.was_ready && (stable || !exit_info.value));
	if (!was_healthy && previous_program >= 0 && upgrade.step == UPGRADE_NONE) {
		log_line("the new kaval failed at once; going back to the build before it");
		previous_program = swap_program(previous_program);
	}
	closep(&previous_program);
	schedule_restart(reap_describe(exit_info), was_healthy);
}

static int monitor(pid_t pid)
{
	worker.pidfd = process_open_pid(pid);
	if (worker.pidfd < 0)
		return worker.pidfd;
	worker.pid = pid;
	worker.began_ms = clock_now_ms();
	worker.was_ready = false;
	poller_add(&worker.exit_source, worker.pidfd, on_exit_event, NULL);
	return 0;
}

static int launch_worker(void)
{
	bool trial = upgrade.step == UPGRADE_TRYING_NEW;
	pid_t pid = 0;
	AUTO(closep)
	int ours = launch(root, DAEMON_KAVAL, trial ? upgrade.candidate : program, trial, &pid);
	int rc = ours < 0 ? ours : monitor(pid);

	if (rc < 0)
		return rc;
	program_has_run |= trial || program >= 0;
	poller_after(&timer, READY_MS, on_timeout);
	link_begin(DAEMON_KAVAL, fd_take(&ours), &link_events);
	return 0;
}

static bool adopt(void)
{
	pid_t pid = root_holder(root, DAEMON_KAVAL);

	if (pid <= 0 || monitor(pid) < 0)
		return false;
	program_has_run |= launch_track_program(pid, &program);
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

static void ensure_running(void)
{
	if (upgrade.step == UPGRADE_NONE && adopt())
		return;
	link_finish(DAEMON_KAVAL); /* an awaited worker may have died before its adoption */
	if (awaits_refill()) {
		poller_after(&timer, REFILL_POLL_MS, ensure_running);
		return;
	}
	if (link_is_awaited(DAEMON_PADI))
		watchdog_check();
	if (program < 0 && upgrade.step == UPGRADE_NONE)
		events->missing(-program);
	int rc = launch_worker();
	if (rc < 0) {
		AUTO(freep) char *how = xasprintf("could not be started (%s)", strerror(-rc));

		schedule_restart(how, false);
	}
}

void worker_begin(const struct root *state_root, int first_program,
                  const struct worker_events *handlers)
{
	root = state_root;
	events = handlers;
	link_events = (struct link_events){ on_link_ready, events->padi_program, on_link_lost,
		                            events->idle };
	swap_program(first_program);
	ensure_running();
}

void worker_on_refill(void)
{
	if (!worker.pid && upgrade.step == UPGRADE_NONE)
		poller_after(&timer, 0, ensure_running);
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
	if (link_is_awaited(DAEMON_KAVAL))
		return FAIL(err, ERR_BUSY,
		            "kaval %d has not handed its terminals to this keeper yet", worker.pid);
	int candidate = launch_open(directory, daemon_program(DAEMON_KAVAL));
	if (candidate < 0)
		return FAIL(err, ERR_SYSTEM, "cannot run %s/kaval: %s", directory,
		            strerror(-candidate));

	upgrade.candidate = candidate;
	upgrade.step = worker.pid ? UPGRADE_STOPPING_OLD : UPGRADE_TRYING_NEW;
	if (worker.pid)
		process_signal(worker.pidfd, SIGTERM);
	poller_after(&timer, worker.pid ? EXIT_MS : 0, worker.pid ? on_timeout : ensure_running);
	return 0;
}

void worker_end(void)
{
	if (!worker.pid)
		return;
	process_signal(worker.pidfd, SIGTERM);
	if (fd_await(worker.pidfd, POLLIN, clock_now_ms() + EXIT_MS) < 0) {
		process_signal(worker.pidfd, SIGKILL);
		fd_await(worker.pidfd, POLLIN, clock_now_ms() + EXIT_MS);
	}
	reap(worker.pidfd, (struct process){ .pid = worker.pid });
}
