#include "padi/link/keeper.h"

#include <errno.h>

#include "padi/base/job.h"
#include "padi/link/descriptors.h"
#include "proto/endpoint/launch.h"
#include "proto/endpoint/service.h"
#include "proto/endpoint/socket.h"
#include "proto/endpoint/units.h"
#include "proto/keeper/packet.h"
#include "proto/lib/clock.h"
#include "proto/lib/fd.h"
#include "proto/lib/log.h"
#include "proto/lib/loop.h"
#include "proto/lib/rate.h"

enum {
	RETRY_FIRST_MS = 2,
	RETRY_MAX_MS = 2000,
	MANAGER_GRACE_MS = 256, /* systemd may be restarting it, or stopping us too */
	MANAGER_MS = 60000,
	GIVE_WAY_MS = 256, /* to the worker or a service, if that is starting one */
};

static struct root *root;
static void (*on_change)(void);
static void (*on_stopped)(const char *failure);
static int program = -1; /* the build that last ran, so that a crash is not an upgrade */
static int socket_fd = -1, report_fd = -1;
static struct io_event readable, reported;
static struct timer retry;
static int64_t retry_ms;
static bool ready, is_unwanted;
static char *problem;

bool keeper_is_ready(void)
{
	return ready && !descriptors_are_pending();
}

const char *keeper_problem(void)
{
	return problem;
}

static void try_later(void)
{
	timer_start(&retry, retry_ms);
	retry_ms = backoff_next_ms(retry_ms, RETRY_FIRST_MS, RETRY_MAX_MS);
}

static void note_problem(char *text)
{
	if (!problem || !streq(problem, text))
		log_line("%s", text);
	free(problem);
	problem = text;
	on_change();
}

static void conclude_stop(const char *failure)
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
		try_later();
		conclude_stop("the keeper went away before it answered");
		on_change();
	} else if (packet.type == KEEPER_HELLO) {
		launch_follow_build(packet.process.pid, &program);
		descriptors_connect();
	} else if (packet.type == KEEPER_READY) {
		ready = true;
		retry_ms = 0;
		free(problem);
		problem = NULL;
		on_change();
	} else if (packet.type == KEEPER_RESULT) {
		conclude_stop(packet.error ? packet.text : NULL);
	}
}

static bool connect_keeper(void)
{
	if (socket_fd >= 0)
		return true;
	socket_fd = socket_connect_root(root, DAEMON_KEEPER);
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
	root_unlock(root, ROOT_LOCK_START_KEEPER);
	if (!connect_keeper())
		try_later();
	if (rc < 0 && !ready && !strstr(err.message, SERVICE_IS_TAKEN))
		note_problem(xstrdup(err.message));
}

static int launch_keeper(void)
{
	/* Until some keeper has run, a mended file on disk deserves another try. */
	AUTO(closep)
	int on_disk =
	        program < 0 ? launch_open(launch_directory(), daemon_program(DAEMON_KEEPER)) : -1;
	if (program < 0 && on_disk < 0)
		return on_disk;
	report_fd = launch(root, DAEMON_KEEPER, MAX(program, on_disk), false, NULL);
	if (report_fd < 0)
		return report_fd;
	io_event_start(&reported, report_fd, EV_READ, on_reported, NULL);
	return 0;
}

static void launch_or_retry(void)
{
	bool is_our_turn = root_lock(root, ROOT_LOCK_START_KEEPER, clock_now_ms()) == 0;

	try_later(); /* also after a launch, as the keeper may need our link before it reports */
	if (report_fd >= 0 || is_unwanted || (!is_our_turn && retry_ms <= GIVE_WAY_MS))
		return;
	int rc = root_holder(root, DAEMON_KEEPER) ? 0 : launch_keeper();
	if (report_fd < 0)
		root_unlock(root, ROOT_LOCK_START_KEEPER);
	if (rc < 0) {
		note_problem(xasprintf("cannot run %s/kaval-keeper: %s", launch_directory(),
		                       strerror(-rc)));
	}
}

static int ask_manager(void *context UNUSED, struct error *err)
{
	if (!units_are_for(root))
		return FAIL(err, ERR_MANAGER, "kaval.service is for another state root");
	return units_start(DAEMON_KEEPER, clock_now_ms() + MANAGER_MS, err);
}

static void on_manager_answered(void *context UNUSED, const struct error *err)
{
	if (connect_keeper())
		return;
	if (!err || root_holder(root, DAEMON_KEEPER)) {
		try_later();
		return;
	}
	log_line("starting a keeper myself: %s", err->message);
	launch_or_retry();
}

static void attempt(void *context UNUSED)
{
	if (connect_keeper() || is_unwanted)
		return;
	if (root_holder(root, DAEMON_KEEPER) ||
	    (service_is_managed() && retry_ms < MANAGER_GRACE_MS))
		try_later();
	else if (service_is_managed())
		job_spawn(ask_manager, on_manager_answered, NULL);
	else
		launch_or_retry();
}

void keeper_watch_start(struct root *state_root, void (*changed)(void))
{
	root = state_root;
	on_change = changed;
	timer_init(&retry, attempt, NULL);
	timer_start(&retry, 0); /* after a TERM that is already pending */
}

void keeper_start_no_more(void)
{
	is_unwanted = true;
}

int keeper_stop(void (*done)(const char *failure), struct error *err)
{
	struct keeper_packet packet = keeper_packet(KEEPER_STOP, NULL);

	if (on_stopped)
		return FAIL(err, ERR_BUSY, "the daemons are already stopping");
	/* One that we have launched, and that has no lock yet, would go on to start a padi. */
	if (socket_fd < 0 && report_fd < 0 && !root_holder(root, DAEMON_KEEPER) &&
	    !root_holder(root, DAEMON_KAVAL)) {
		done(NULL);
		return 0;
	}
	if (socket_fd < 0 || keeper_send(socket_fd, &packet, NULL, 0) < 0)
		return FAIL(err, ERR_NO_KEEPER,
		            "kaval's keeper cannot be reached; see `kolu doctor`");
	on_stopped = done;
	return 0;
}
