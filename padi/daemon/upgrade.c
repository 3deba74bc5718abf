#include "padi/daemon/upgrade.h"

#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "padi/base/state_root.h"
#include "proto/endpoint/launch.h"
#include "proto/endpoint/systemd_service.h"
#include "proto/lib/clock.h"
#include "proto/lib/fd.h"
#include "proto/lib/log.h"
#include "proto/lib/loop.h"

enum { TRIAL_MS = 5000, TAKEOVER_MS = 10000 };

static struct {
	pid_t pid; /* 0 if there is no successor */
	int report;
	struct call *call; /* until its first report */
	struct io_event reported;
	struct timer overdue;
} successor;

static void kill_successor(void)
{
	kill(successor.pid, SIGKILL);
	waitpid(successor.pid, NULL, 0);
	successor.pid = 0;
	closep(&successor.report);
}

/* failure NULL is success. */
static void end_trial(const char *failure)
{
	io_event_free(&successor.reported);
	timer_free(&successor.overdue);
	if (failure) {
		kill_successor();
		root_unlock(&state_root, ROOT_LOCK_START);
		call_fail(successor.call, ERR_UPGRADE, "the new padi did not start: %s", failure);
	} else {
		call_reply(successor.call, NULL);
		loop_quit();
	}
	successor.call = NULL;
}

static void on_overdue(void *context UNUSED)
{
	end_trial("it hung");
}

static void on_reported(void *context UNUSED)
{
	struct error err;

	end_trial(launch_read_report(successor.report, DAEMON_PADI, &err) < 0 ? err.message : NULL);
}

void upgrade_begin(struct call *call, const char *directory)
{
	/* A client that has just started us may hold the start lock a moment longer. */
	if (successor.pid || root_lock(&state_root, ROOT_LOCK_START, clock_now_ms() + 100) < 0) {
		call_fail(call, ERR_BUSY, "another upgrade is under way");
		return;
	}
	AUTO(closep) int program = launch_open(directory, daemon_program(DAEMON_PADI));
	successor.report =
	        program < 0 ? program
	                    : launch(&state_root, DAEMON_PADI, program, true, &successor.pid);
	if (successor.report < 0) {
		root_unlock(&state_root, ROOT_LOCK_START);
		call_fail(call, ERR_SYSTEM, "cannot run %s/padi: %s", directory,
		          strerror(-successor.report));
		return;
	}
	successor.call = call;
	io_event_start(&successor.reported, successor.report, EV_READ, on_reported, NULL);
	timer_init(&successor.overdue, on_overdue, NULL);
	timer_start(&successor.overdue, TRIAL_MS);
}

static void serve_again(void)
{
	AUTO(closep) int program = -1;

	service_notify("WATCHDOG=1", NULL, 0);
	launch_track_program(getpid(), &program);
	launch_in_place(&state_root, DAEMON_PADI, program, state_root.lock_fd);
}

void upgrade_conclude(void)
{
	struct error err = { .message = "it hung" };

	if (successor.call)
		kill_successor();
	if (!successor.pid)
		return;
	service_notify("WATCHDOG=1", NULL, 0);
	root_unlock(&state_root, DAEMON_PADI);
	if (fd_await(successor.report, POLLIN, clock_now_ms() + TAKEOVER_MS) == 0 &&
	    launch_read_report(successor.report, DAEMON_PADI, &err) == 0) {
		AUTO(freep) char *notification = xasprintf("MAINPID=%d\nWATCHDOG=1", successor.pid);

		service_notify(notification, NULL, 0);
		return;
	}
	log_line("the new padi did not take over: %s", err.message);
	kill_successor();
	serve_again();
}
