/* kaval: the worker. It reads the PTYs, keeps their screens, and serves viewers. It may be killed
 * at any moment: all that matters is in the stores, which the keeper passes to the next worker. */
#include "kaval/faults.h"
#include "kaval/keeper_link.h"
#include "kaval/keeper_restart.h"
#include "kaval/sandbox.h"
#include "kaval/spawn.h"
#include "kaval/subscription.h"
#include "kaval/verbs.h"
#include "kaval/viewer.h"
#include "proto/endpoint/daemon.h"
#include "proto/endpoint/launch.h"
#include "proto/endpoint/watchdog.h"
#include "proto/lib/clock.h"
#include "proto/lib/log.h"
#include "proto/lib/signals.h"

static struct root root;

static void on_drained(struct client *client)
{
	subscription_drained(client);
	if (client->data)
		viewer_update(client->data);
}

static void on_left(struct client *client)
{
	subscription_remove(client);
	if (client->data)
		viewer_free(client->data);
}

static void on_terminate(void *context UNUSED)
{
	loop_quit();
}

static bool terminals_would_survive(enum daemon other)
{
	return other == DAEMON_KEEPER || keeper_link_has_all();
}

static int start_up(const struct daemon_options *options, struct error *err)
{
	const struct server_setup setup = {
		.root = &root,
		.daemon = DAEMON_KAVAL,
		.handlers = kaval_handlers,
		.count_terminals = terminal_count_live,
		.drained = on_drained,
		.left = on_left,
		.clients_changed = keeper_link_check_idle,
	};
	static const struct keeper_link_events link_events = { spawn_is_pending, spawn_retry };
	static const struct output_events output_events = { viewers_update,
		                                            viewers_move_first_to_end,
		                                            keeper_link_report_exit };
	static struct io_event watchdog;
	const struct terminal *t;

	if (!options->linked)
		return FAIL(err, ERR_USAGE, "kaval is started by kaval-keeper");
	if (daemon_open_root(options, &root, err) < 0)
		return -1;
	output_init(&output_events);
	keeper_link_init(&link_events);
	/* Only one worker may read. The kernel frees this lock when the last one is dead. */
	if (root_lock(&root, DAEMON_KAVAL, clock_now_ms()) < 0)
		return FAIL(err, ERR_RUNNING, "another kaval serves %s", root.path);
	if (keeper_link_receive(LAUNCH_SOCKET_FD, err) < 0)
		return -1;
	TAILQ_FOREACH(t, &terminals, entry)
		if (options->trial && !(t->store && emulator_is_loadable(t->store)))
			return FAIL(err, ERR_UPGRADE, "this build cannot load the screen of %s",
			            t->id);
	io_event_start(&watchdog, watchdog_open(&root, DAEMON_KAVAL, terminals_would_survive),
	               EV_READ, watchdog_step, NULL);
	keeper_restart_init(&root);
	int rc = sandbox_enter();
	if (rc < 0)
		log_line("running without a system call filter: %s", strerror(-rc));
	return server_start(&setup, err);
}

int main(int argc, char **argv)
{
	struct daemon_options options = daemon_begin(
	        DAEMON_KAVAL, "Reads kolu's terminals and keeps their screens.", argc, argv);
	static struct io_event terminate;
	struct terminal *t;
	struct error err;

	loop_open();
	io_event_start(&terminate, signals_open(signals_of_termination()), EV_READ, on_terminate,
	               NULL);
	faults_init();
	process_prefer_latency();
	if (start_up(&options, &err) < 0) {
		log_line("%s", err.message);
		return 1;
	}
	keeper_link_serve(&root);
	loop_run();

	/* Not needed for safety, but the next worker then has less to replay. */
	TAILQ_FOREACH(t, &terminals, entry)
		emulator_publish_frame(&t->emulator);
	server_stop();
	return 0;
}
