/* padi: keeps what users have set, observes what terminals do, and serves the two combined.
 * It reads no PTY, so it can be killed at any time. */
#include <malloc.h>
#include <sys/stat.h>

#include "padi/base/definitions.h"
#include "padi/base/state_root.h"
#include "padi/brain/brain_watch.h"
#include "padi/connections/descriptors.h"
#include "padi/connections/kaval.h"
#include "padi/daemon/stop.h"
#include "padi/daemon/storage_monitor.h"
#include "padi/daemon/upgrade.h"
#include "padi/db/record_store.h"
#include "padi/git/safe_view.h"
#include "padi/shell/environment.h"
#include "padi/shell/install.h"
#include "padi/terminal/lifecycle.h"
#include "padi/terminal/logging.h"
#include "padi/terminal/observe.h"
#include "padi/terminal/purge.h"
#include "padi/terminal/reconcile.h"
#include "padi/turns/refresh.h"
#include "padi/turns/turns.h"
#include "padi/verbs/find_run.h"
#include "padi/verbs/handlers.h"
#include "padi/verbs/screen_output.h"
#include "padi/watch/events.h"
#include "padi/watch/writeback.h"
#include "proto/endpoint/daemon.h"
#include "proto/endpoint/launch.h"
#include "proto/endpoint/systemd_service.h"
#include "proto/endpoint/watchdog.h"
#include "proto/lib/clock.h"
#include "proto/lib/fd.h"
#include "proto/lib/log.h"
#include "proto/lib/signals.h"

enum { PREDECESSOR_MS = 30000 }; /* in an upgrade, for the old padi to give up the lock */

static int report_fd = -1; /* to whoever started padi, until that has had its report */
static int signals;
static char *saved_elsewhere;  /* as from root_describe_old_folder */
static struct timer keepalive; /* for systemd's watchdog */

static void describe(struct pack *out)
{
	AUTO(freep) char *kaval_socket = root_socket_path(&state_root, DAEMON_KAVAL);
	const char *warning = storage_monitor_warning();

	pack_exact(out, "kavalSocket", kaval_socket);
	if (warning)
		pack_str(out, "warning", warning);
	else if (saved_elsewhere && !terminal_after(NULL))
		pack_str(out, "warning", saved_elsewhere);
}

static void on_client_left(struct client *client)
{
	run_release_claims(client);
	screen_output_release(client);
}

static void on_terminate(void *context UNUSED)
{
	signals_take(signals);
	stop_padi_alone();
}

static void on_keepalive(void *context UNUSED)
{
	service_notify("WATCHDOG=1", NULL, 0);
	timer_start(&keepalive, service_watchdog_ms());
}

/* A hung daemon may be killed only if padi has a copy of every terminal's descriptors. */
static bool may_kill(enum daemon other UNUSED)
{
	return descriptors_are_complete();
}

static void report_ready(void)
{
	fd_write_all(report_fd, bytes_of(LAUNCH_READY));
	closep(&report_fd);
	record_store_take_over();
}

/* In an upgrade, this is the new padi's second report (padi/daemon/upgrade.h). */
static void on_kaval_settled(void)
{
	report_ready();
	handlers_resume();
}

static int take_root(const struct daemon_options *options, struct error *err)
{
	if (!root_inherit(options->resume_fd, &state_root) &&
	    daemon_open_root(options, &state_root, err) < 0)
		return -1;
	daemon_redirect_log(&state_root, DAEMON_PADI);
	if (options->trial) {
		if (record_store_try(err) < 0)
			return -1;
		fd_write_all(report_fd, bytes_of(LAUNCH_READY));
	}
	return service_lock(&state_root, DAEMON_PADI, options->trial ? PREDECESSOR_MS : 0, NULL,
	                    err);
}

static int begin(const struct daemon_options *options, struct error *err)
{
	static const struct kaval_events events = {
		reconcile_listing,    reconcile_terminal, terminals_observe_soon,
		logging_note_backlog, reconcile_listed,   on_kaval_settled,
	};
	static const struct descriptors_events keeper_events = { kaval_on_keeper_changed,
		                                                 stop_after_shutdown };
	static struct io_event watchdog;
	const struct server_setup setup = {
		.root = &state_root,
		.daemon = DAEMON_PADI,
		.handlers = handlers_init(),
		.count_terminals = terminals_count_active,
		.describe = describe,
		.left = on_client_left,
		.clients_changed = stop_check_idle,
	};

	if (take_root(options, err) < 0 || root_prepare_sockets(&state_root, err) < 0)
		return -1;
	root_unlock(&state_root, ROOT_LOCK_START); /* if we have come back from a failed upgrade */
	io_event_start(&watchdog, watchdog_open(&state_root, DAEMON_PADI, may_kill), EV_READ,
	               watchdog_step, NULL);
	timer_init(&keepalive, on_keepalive, NULL);
	if (service_watchdog_ms())
		timer_start(&keepalive, service_watchdog_ms());
	stop_init();
	descriptors_start(&keeper_events);

	environment_link_ssh_agent();
	disk_start();
	log_writer_start();
	safe_view_init(state_root.machine, state_root.sockets);
	purge_init(events_purge);
	storage_monitor_start();
	definitions_start(terminals_observe_all_soon);
	record_store_open(reconcile_stored);
	lifecycle_park_earlier_boot();
	turns_start(refresh_goes_first);
	refresh_start();
	events_start();
	brain_watch_restore();
	if (shell_install(err) < 0)
		log_line("%s", err->message); /* each create tries again */
	environment_init();
	saved_elsewhere = root_describe_old_folder(&state_root);

	/* Last, as a daemon that listens and does not answer is taken to hang. */
	if (server_start(&setup, err) < 0)
		return -1;
	stop_check_idle();
	kaval_start(&events);
	return 0;
}

int main(int argc, char **argv)
{
	struct daemon_options options =
	        daemon_begin(DAEMON_PADI, "Keeps kolu's records and serves its verbs.", argc, argv);
	static struct io_event terminate;
	struct error err;

	report_fd = options.linked ? LAUNCH_SOCKET_FD : -1;
	umask(077);
	/* One heap for all threads, as malloc_trim does not return the free end of any other. */
	mallopt(M_ARENA_MAX, 1);
	loop_open();
	signals = signals_open(signals_of_termination());
	io_event_start(&terminate, signals, EV_READ, on_terminate, NULL);
	if (begin(&options, &err) < 0) {
		log_line("%s", err.message);
		fd_write_all(report_fd, bytes_of(err.message));
		return service_fail();
	}
	if (!options.trial) {
		report_ready();
		service_notify("READY=1", NULL, 0);
	}
	loop_run();

	server_stop();
	log_writer_stop();
	disk_stop();
	writeback_close();
	brain_db_close();
	record_store_close();
	upgrade_conclude();
	return stop_exit_status();
}
