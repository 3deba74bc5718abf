/* padi: keeps what users authored, observes what terminals do, and serves the join of the two.
 * It reads no PTY, so it can be killed at any time. */
#include <sys/stat.h>

#include "padi/authored/ledger.h"
#include "padi/brain/follow.h"
#include "padi/ended.h"
#include "padi/lifetime.h"
#include "padi/link/descriptors.h"
#include "padi/link/kaval.h"
#include "padi/pulse.h"
#include "padi/reconcile.h"
#include "padi/sensors/git/view.h"
#include "padi/shell/environment.h"
#include "padi/shell/install.h"
#include "padi/storage.h"
#include "padi/succession.h"
#include "padi/verbs/handlers.h"
#include "padi/watch/events.h"
#include "proto/base/clock.h"
#include "proto/base/fd.h"
#include "proto/base/log.h"
#include "proto/base/signals.h"
#include "proto/endpoint/daemon.h"
#include "proto/endpoint/launch.h"
#include "proto/endpoint/service.h"
#include "proto/endpoint/survivors.h"
#include "proto/endpoint/watchdog.h"

enum { PREDECESSOR_MS = 30000 };

static struct root root;
static int launcher = -1; /* while it awaits a report */
static int signals;
static char *saved_elsewhere; /* as from survivors_describe_saved */

static void describe(struct pack *out)
{
	AUTO(freep) char *kaval_socket = root_socket_path(&root, DAEMON_KAVAL);
	const char *warning = storage_warning();

	pack_exact(out, "kavalSocket", kaval_socket);
	if (warning)
		pack_str(out, "warning", warning);
	else if (saved_elsewhere && TAILQ_EMPTY(&fleet))
		pack_str(out, "warning", saved_elsewhere);
}

static void on_terminate(void *context UNUSED)
{
	signals_take(signals);
	lifetime_leave();
}

static bool may_kill(enum daemon other UNUSED)
{
	return descriptors_are_complete();
}

static void on_watchdog(void *context UNUSED)
{
	watchdog_step();
}

static void report_ready(void)
{
	fd_write_all(launcher, bytes_of(LAUNCH_READY));
	closep(&launcher);
	ledger_commit();
}

/* A successor's second report (padi/succession.h). */
static void on_settled(void)
{
	report_ready();
	handlers_resume();
}

static int take_root(const struct daemon_options *options, struct error *err)
{
	if (!root_inherit(options->resume_fd, &root) && daemon_open_root(options, &root, err) < 0)
		return -1;
	daemon_keep_log(&root, DAEMON_PADI);
	if (options->trial) {
		if (ledger_try(root.machine, err) < 0)
			return -1;
		fd_write_all(launcher, bytes_of(LAUNCH_READY));
	}
	if (service_lock(&root, DAEMON_PADI, options->trial ? PREDECESSOR_MS : 0, NULL, err) < 0)
		return -1;
	return 0;
}

static int begin(const struct daemon_options *options, struct error *err)
{
	static const struct kaval_events events = {
		reconcile_listing, reconcile_terminal, pulse_hear, reconcile_listed, on_settled,
	};
	static const struct descriptors_events keeper_events = { kaval_reconsider,
		                                                 lifetime_stop_all };
	static struct watch watchdog;
	const struct server_setup setup = {
		.root = &root,
		.daemon = DAEMON_PADI,
		.handlers = handlers_init(&root),
		.count_terminals = fleet_count_active,
		.describe = describe,
		.left = fleet_release_claims,
		.occupancy_changed = lifetime_check_idle,
	};

	if (take_root(options, err) < 0 || root_prepare_sockets(&root, err) < 0)
		return -1;
	root_unlock(&root, ROOT_LOCK_START); /* if we have come back from a failed upgrade */
	watch_init(&watchdog, watchdog_open(&root, DAEMON_PADI, may_kill), EV_READ, on_watchdog,
	           NULL);
	watch_set(&watchdog, true);
	lifetime_init();
	descriptors_start(&root, &keeper_events);

	environment_share_agent(&root);
	disk_start();
	git_views_init(root.machine, root.sockets);
	succession_init(&root);
	ended_init(root.machine);
	ledger_open(root.machine, reconcile_stored);
	reconcile_boot();
	events_start(root.machine);
	follow_start_stored(root.machine);
	if (shell_install(root.machine, err) < 0)
		log_line("%s", err->message); /* each create tries again */
	environment_init();
	saved_elsewhere = survivors_describe_saved(&root);

	/* Last, as a daemon that listens and does not answer is taken to hang. */
	if (server_start(&setup, err) < 0)
		return -1;
	lifetime_check_idle();
	kaval_start(&root, &events);
	return 0;
}

int main(int argc, char **argv)
{
	struct daemon_options options =
	        daemon_begin(DAEMON_PADI, "Keeps kolu's records and serves its verbs.", argc, argv);
	static struct watch terminate;
	struct error err;

	launcher = options.linked ? LAUNCH_LINK_FD : -1;
	umask(077);
	loop_open();
	signals = signals_open(signals_of_termination());
	watch_init(&terminate, signals, EV_READ, on_terminate, NULL);
	watch_set(&terminate, true);
	if (begin(&options, &err) < 0) {
		log_line("%s", err.message);
		fd_write_all(launcher, bytes_of(err.message));
		return service_fail();
	}
	if (!options.trial) {
		report_ready();
		service_notify("READY=1", NULL, 0);
	}
	loop_run();

	server_stop();
	disk_stop();
	events_stop();
	books_close();
	ledger_close();
	succession_conclude();
	return lifetime_exit_status();
}
