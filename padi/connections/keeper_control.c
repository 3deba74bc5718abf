#include "padi/connections/keeper_control.h"

#include <errno.h>

#include "padi/base/job.h"
#include "padi/base/state_root.h"
#include "padi/connections/descriptors.h"
#include "proto/endpoint/launch.h"
#include "proto/endpoint/socket.h"
#include "proto/endpoint/systemd_service.h"
#include "proto/endpoint/systemd_units.h"
#include "proto/keeper/packet.h"
#include "proto/lib/clock.h"
#include "proto/lib/fd.h"
#include "proto/lib/log.h"
#include "proto/lib/loop.h"
#include "proto/lib/rate.h"

enum {
	RETRY_FIRST_MS = 2,
	RETRY_MAX_MS = 2000,
	MANAGER_GRACE_MS = 256, /* systemd may be restarting the keeper, or stopping padi too */
	MANAGER_MS = 60000,
	DEFER_MS = 256, /* how long to let the worker or systemd finish starting a keeper */
};

static void (*on_change)(void);
static void (*on_stopped)(const char *failure);
static int program = -1; /* the last keeper's open program, to restart the same build */
static int socket_fd = -1, report_fd = -1;
static struct io_event readable, reported;
static loop_fn connect_or_start;
static struct timer retry = { .fn = connect_or_start };
static int64_t retry_ms;
static bool ready, is_exiting;
static char *problem;

bool keeper_is_ready(void)
{
	return ready && !descriptors_are_pending();
}

const char *keeper_problem(void)
{
	return problem;
}

static void schedule_retry(void)
{
	timer_start(&retry, retry_ms);
	retry_ms = backoff_next_ms(retry_ms, RETRY_FIRST_MS, RETRY_MAX_MS);
}

static void set_problem(char *text)
{
	if (!problem || !streq(problem, text))
		log_line("%s", text);
	free(problem);
	problem = text;
	on_change();
}

static void finish_stop(const char *failure)
{
	void (*done)(const char *) = on_stopped;

	on_stopped = NULL;
	if (done)
		done(failure);
}

static void on_readable(void *context UNUSED)
{
	AUTO(fds_close) struct fds fds = { 0 };
	struct keeper_packet packet;
	int rc = keeper_receive(socket_fd, &packet, &fds);

	if (rc == -EAGAIN)
		return;
	if (rc < 0) {
		io_event_free(&readable);
		closep(&socket_fd);
		ready = false;
		schedule_retry();
		finish_stop("the keeper went away before it answered");
		on_change();
	} else if (packet.type == KEEPER_HELLO) {
		launch_track_program(packet.process.pid, &program);
		descriptors_connect();
	} else if (packet.type == KEEPER_READY) {
		ready = true;
		retry_ms = 0;
		free(problem);
		problem = NULL;
		on_change();
	} else if (packet.type == KEEPER_RESULT) {
		finish_stop(packet.error ? packet.text : NULL);
	}
}

static bool connect_keeper(void)
{
	if (socket_fd >= 0)
		return true;
	socket_fd = socket_connect_root(&state_root, DAEMON_KEEPER);
	if (socket_fd < 0)
		return false;
	io_event_start(&readable, socket_fd, EV_READ, on_readable, NULL);
	return true;
}

static void on_reported(void *context UNUSED)
{
	struct error err;
	int rc = launch_read_report(report_fd, DAEMON_KEEPER, &err);

	io_event_free(&reported);
	closep(&report_fd);
	root_unlock(&state_root, ROOT_LOCK_START_KEEPER);
	if (!connect_keeper())
		schedule_retry();
	if (rc < 0 && !ready && !strstr(err.message, SERVICE_IS_TAKEN))
		set_problem(xstrdup(err.message));
}

static int launch_keeper(void)
{
	report_fd = launch_detached(&state_root, DAEMON_KEEPER, program);
	if (report_fd < 0)
		return report_fd;
	io_event_start(&reported, report_fd, EV_READ, on_reported, NULL);
	return 0;
}

static void launch_or_retry(void)
{
	bool has_start_lock = root_lock(&state_root, ROOT_LOCK_START_KEEPER, clock_now_ms()) == 0;

	/* Retry even after a launch: the keeper may need our link before it reports ready. */
	schedule_retry();
	if (report_fd >= 0 || is_exiting || (!has_start_lock && retry_ms <= DEFER_MS))
		return;
	int rc = root_holder(&state_root, DAEMON_KEEPER) ? 0 : launch_keeper();
	if (report_fd < 0)
		root_unlock(&state_root, ROOT_LOCK_START_KEEPER);
	if (rc < 0)
		set_problem(xasprintf("cannot run %s/kaval-keeper: %s", launch_directory(),
		                      strerror(-rc)));
}

static int start_service(void *context UNUSED, struct error *err)
{
	if (!units_are_for(&state_root))
		return FAIL(err, ERR_MANAGER, "kaval.service is for another state root");
	return units_start(DAEMON_KEEPER, clock_now_ms() + MANAGER_MS, err);
}

static void on_service_started(void *context UNUSED, const struct error *err)
{
	if (connect_keeper())
		return;
	if (!err || root_holder(&state_root, DAEMON_KEEPER)) {
		schedule_retry();
		return;
	}
	log_line("starting a keeper myself: %s", err->message);
	launch_or_retry();
}

static void connect_or_start(void *context UNUSED)
{
	if (connect_keeper() || is_exiting)
		return;
	if (root_holder(&state_root, DAEMON_KEEPER) ||
	    (service_is_managed() && retry_ms < MANAGER_GRACE_MS))
		schedule_retry();
	else if (service_is_managed())
		job_spawn(start_service, on_service_started, NULL);
	else
		launch_or_retry();
}

void keeper_monitor_start(void (*changed)(void))
{
	on_change = changed;
	timer_start(&retry, 0); /* deferred, so that a pending SIGTERM is handled first */
}

void keeper_disable_restart(void)
{
	is_exiting = true;
}

int keeper_stop(void (*done)(const char *failure), struct error *err)
{
	struct keeper_packet packet = keeper_packet(KEEPER_STOP, NULL);

	if (on_stopped)
		return FAIL(err, ERR_BUSY, "the daemons are already stopping");
	/* A keeper that we have launched counts even before it has its lock. */
	if (socket_fd < 0 && report_fd < 0 && !root_holder(&state_root, DAEMON_KEEPER) &&
	    !root_holder(&state_root, DAEMON_KAVAL)) {
		done(NULL);
		return 0;
	}
	if (socket_fd < 0 || keeper_send(socket_fd, &packet, NULL, 0) < 0)
		return FAIL(err, ERR_NO_KEEPER,
		            "kaval's keeper cannot be reached; see `kolu doctor`");
	on_stopped = done;
	return 0;
}
