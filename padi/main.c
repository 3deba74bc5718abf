/* padi: keeps what users authored, observes what terminals do, and serves the join of the two.
 * It holds no PTY, so it can be killed at any time. */
#include <signal.h>
#include <sys/stat.h>

#include "padi/authored/ledger.h"
#include "padi/ended.h"
#include "padi/lifetime.h"
#include "padi/link/kaval.h"
#include "padi/reconcile.h"
#include "padi/shell/environment.h"
#include "padi/shell/install.h"
#include "padi/verbs/handlers.h"
#include "proto/base/clock.h"
#include "proto/base/fd.h"
#include "proto/base/log.h"
#include "proto/endpoint/daemon.h"
#include "proto/endpoint/launch.h"

enum { START_LOCK_MS = 4000, PREDECESSOR_MS = 30000 };

static struct root root;

static void describe(struct pack *out)
{
	AUTO(freep) char *kaval_socket = root_socket_path(&root, DAEMON_KAVAL);

	pack_int(out, "terminals", (int64_t)fleet_count_active());
	pack_exact(out, "kavalSocket", kaval_socket);
	if (ledger_problem())
		pack_str(out, "warning", ledger_problem()->message);
}

static void on_terminate(void *context UNUSED)
{
	loop_quit();
}

/* Until it reports ready a successor writes nothing. The start lock keeps clients from starting
 * some other padi in the gap after the old one has left. */
static int succeed(int *launcher, struct error *err)
{
	if (root_lock(&root, ROOT_LOCK_START, clock_now_ms() + START_LOCK_MS) < 0)
		return FAIL(err, "busy", "another padi is being started");
	if (ledger_try(root.machine, err) < 0)
		return -1;
	fd_write_all(*launcher, bytes_of(LAUNCH_READY));
	closep(launcher);
	return 0;
}

static int begin(const struct daemon_options *options, int *launcher, struct error *err)
{
	static const struct kaval_events events = {
		reconcile_listing,
		reconcile_terminal,
		reconcile_listed,
		handlers_resume,
	};
	const struct server_setup setup = {
		.root = &root,
		.daemon = DAEMON_PADI,
		.handlers = handlers_init(&root),
		.describe = describe,
		.occupancy_changed = lifetime_check_idle,
	};

	if (root_open(options->state_root, true, &root, err) < 0 ||
	    (options->trial && succeed(launcher, err) < 0))
		return -1;
	if (root_lock(&root, DAEMON_PADI, clock_now_ms() + (options->trial ? PREDECESSOR_MS : 0)) <
	    0)
		return FAIL(err, "running", "a padi already serves %s", root.path);
	if (server_start(&setup, err) < 0)
		return -1;
	root_unlock(&root, ROOT_LOCK_START);

	disk_start();
	lifetime_init(&root);
	ended_init(root.machine);
	kaval_start(&root, &events);
	ledger_open(root.machine, reconcile_stored);
	if (shell_install(root.machine, err) < 0)
		log_line("%s", err->message); /* each create tries again */
	environment_init();
	lifetime_check_idle();
	return 0;
}

int main(int argc, char **argv)
{
	struct daemon_options options =
	        daemon_begin(DAEMON_PADI, "Keeps kolu's records and serves its verbs.", argc, argv);
	int launcher = options.linked ? LAUNCH_LINK_FD : -1;
	static struct watch terminate;
	struct error err;

	umask(077);
	loop_open();
	watch_init(&terminate, SIGTERM, EV_SIGNAL, on_terminate, NULL);
	watch_set(&terminate, true);
	if (begin(&options, &launcher, &err) < 0) {
		log_line("%s", err.message);
		fd_write_all(launcher, bytes_of(err.message));
		return 1;
	}
	fd_write_all(launcher, bytes_of(LAUNCH_READY));
	closep(&launcher);
	loop_run();

	server_stop();
	disk_stop();
	ledger_close();
	return 0;
}
