/* kaval-keeper (pty-keeper in `ps`): the parent of every shell and of kaval. It holds a copy of
 * every terminal's descriptors. This file starts it up and serves its control connections. */
#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

#include "kaval/keeper/fdstore.h"
#include "kaval/keeper/handover.h"
#include "kaval/keeper/link.h"
#include "kaval/keeper/padi.h"
#include "kaval/keeper/shutdown_signals.h"
#include "kaval/keeper/stop_reports.h"
#include "kaval/keeper/terminals.h"
#include "kaval/keeper/worker.h"
#include "proto/endpoint/daemon.h"
#include "proto/endpoint/launch.h"
#include "proto/endpoint/listener.h"
#include "proto/endpoint/login_env.h"
#include "proto/endpoint/socket.h"
#include "proto/endpoint/systemd_service.h"
#include "proto/endpoint/watchdog.h"
#include "proto/lib/clock.h"
#include "proto/lib/fd.h"
#include "proto/lib/log.h"

/* A keeper that was just killed may not have dropped its lock yet. */
enum { LOCK_MS = 200, OTHER_READY_MS = 5000 };

struct connection {
	TAILQ_ENTRY(connection) entry;
	int socket;
	bool awaits_upgrade;
	struct poll_source source;
};

static struct root root;
static struct listener *listener;
static int report_fd = -1; /* the socket of whoever started us, until we have reported */
static TAILQ_HEAD(, connection) connections = TAILQ_HEAD_INITIALIZER(connections);

/* A client that does not read is disconnected. */
static void send_packet(const struct connection *c, struct keeper_packet packet)
{
	if (keeper_send(c->socket, &packet, NULL, 0) < 0)
		shutdown(c->socket, SHUT_RDWR);
}

static void send_result(const struct connection *c, const char *failure)
{
	struct keeper_packet packet = keeper_packet(KEEPER_RESULT, failure);

	packet.error = failure != NULL;
	send_packet(c, packet);
}

static void report_ready(void)
{
	fd_write_all(report_fd, bytes_of(LAUNCH_READY));
	closep(&report_fd);
}

static void on_worker_ready(void)
{
	const struct connection *c;

	service_notify("READY=1", NULL, 0);
	report_ready();
	TAILQ_FOREACH(c, &connections, entry)
		send_packet(c, keeper_ready(link_is_awaited(DAEMON_PADI)));
}

static void on_worker_upgraded(const char *failure)
{
	struct connection *c;

	TAILQ_FOREACH(c, &connections, entry) {
		if (c->awaits_upgrade)
			send_result(c, failure);
		c->awaits_upgrade = false;
	}
}

static bool is_padi(int socket)
{
	return socket_peer(socket) == root_holder(&root, DAEMON_PADI);
}

static _Noreturn void stop(const struct connection *requester)
{
	/* Unless padi itself asked, end it first, or it would start another keeper. */
	if (!requester || !is_padi(requester->socket))
		padi_end();
	login_remove_files(&root);
	listener_free(listener);
	worker_end();
	if (requester)
		send_result(requester, NULL);
	exit(service_is_managed() ? SERVICE_STOPPED : 0);
}

static void stop_for_shutdown(void)
{
	stop(NULL);
}

static void on_worker_idle(void)
{
	if (TAILQ_EMPTY(&terminals) && !link_is_awaited(DAEMON_PADI) && !service_is_managed())
		stop(NULL);
}

static _Noreturn void fail_start(const struct error *err)
{
	log_line("%s", err->message);
	fd_write_all(report_fd, bytes_of(err->message));
	listener_free(listener);
	exit(service_fail());
}

/* A keeper that holds terminals stays, because an upgrade can still supply a worker. */
static void on_worker_missing(int errno_value)
{
	struct error err;

	error_set(&err, ERR_SYSTEM, "cannot run %s/kaval: %s", launch_directory(),
	          strerror(errno_value));
	if (TAILQ_EMPTY(&terminals))
		fail_start(&err);
}

static void on_terminal_ended(void)
{
	link_flush();
	shutdown_check();
}

static int handle_request(struct connection *c, const struct keeper_packet *packet,
                          struct error *err)
{
	switch (packet->type) {
	case KEEPER_UPGRADE_WORKER:
		if (worker_upgrade(packet->text, err) < 0)
			return -1;
		c->awaits_upgrade = true;
		return 0;
	case KEEPER_UPGRADE_SELF:
		if (worker_is_upgrading())
			return FAIL(err, ERR_BUSY, "another upgrade is under way");
		return handover_exec(&root, packet->text, err);
	case KEEPER_STOP:
		if (terminals_any_live() || link_is_awaited(DAEMON_KAVAL) ||
		    (link_is_awaited(DAEMON_PADI) && !is_padi(c->socket)))
			return FAIL(err, ERR_TERMINALS_LIVE, "terminals are still running");
		stop(c);
	default:
		return FAIL(err, ERR_UNKNOWN_VERB, "the keeper does not know that request");
	}
}

/* Takes the socket if its peer is the daemon that may have that link. */
static void begin_link(int *socket, const struct keeper_packet *packet)
{
	if (packet->version != KEEPER_VERSION)
		return;
	if (packet->type == KEEPER_HELLO)
		worker_claim(socket);
	else if (is_padi(*socket))
		padi_link(fd_take(socket), packet->flags);
}

static void on_request(void *context)
{
	struct connection *c = context;
	AUTO(fds_close) struct fds fds = { 0 };
	struct keeper_packet packet;
	struct error err;
	int rc = keeper_receive(c->socket, &packet, &fds);

	if (rc == -EAGAIN)
		return;
	bool is_valid = rc == 0 && !fds.count;
	if (!is_valid || packet.type == KEEPER_HELLO || packet.type == KEEPER_LINK) {
		poller_remove(&c->source);
		if (is_valid)
			begin_link(&c->socket, &packet);
		closep(&c->socket);
		TAILQ_REMOVE(&connections, c, entry);
		free(c);
	} else if (handle_request(c, &packet, &err) < 0) {
		send_result(c, err.message);
	}
}

static void on_acceptable(void *context UNUSED)
{
	int socket = listener_accept(listener);

	if (socket < 0)
		return;
	struct connection *c = xcalloc(1, sizeof *c);
	c->socket = socket;
	TAILQ_INSERT_TAIL(&connections, c, entry);
	poller_add(&c->source, socket, on_request, c);
	send_packet(c, keeper_hello());
	/* The worker gets no READY: its connection is a probe, or will become its link. */
	if (worker_is_ready() && socket_peer(socket) != root_holder(&root, DAEMON_KAVAL))
		send_packet(c, keeper_ready(link_is_awaited(DAEMON_PADI)));
}

/* Another keeper may be killed once it reports READY, as its worker then holds every terminal. */
static bool may_replace_keeper(struct root *state_root)
{
	AUTO(closep) int other = socket_connect_root(state_root, DAEMON_KEEPER);
	struct keeper_packet packet;

	return other >= 0 &&
	       keeper_await(other, KEEPER_READY, clock_now_ms() + OTHER_READY_MS, &packet) == 0;
}

static int lock_root(const struct daemon_options *options, struct error *err)
{
	fdstore_recover();
	if (daemon_open_root(options, &root, err) < 0)
		return -1;
	daemon_redirect_log(&root, DAEMON_KEEPER);
	int took_over = service_lock(&root, DAEMON_KEEPER, LOCK_MS, may_replace_keeper, err);
	if (took_over > 0)
		fdstore_mark_incomplete();
	return took_over < 0 ? -1 : 0;
}

static bool terminals_would_survive(enum daemon other)
{
	return !link_is_awaited(other);
}

/* Under systemd, ping its watchdog periodically, and check the other daemons just as often. */
static void ping_systemd(void)
{
	static struct poll_timer timer;

	if (!service_watchdog_ms())
		return;
	service_notify("WATCHDOG=1", NULL, 0);
	watchdog_check();
	poller_after(&timer, service_watchdog_ms(), ping_systemd);
}

static int start_up(const struct daemon_options *options, struct error *err)
{
	static const struct worker_events events = { on_worker_ready, on_worker_upgraded,
		                                     on_worker_idle, on_worker_missing,
		                                     padi_offer_program };
	static struct poll_source accepting, watchdog;
	int program = -ENOENT;

	poller_open();
	terminals_init(on_terminal_ended);
	if (options->resume_fd >= 0) {
		if (handover_resume(options->resume_fd, &root, &program, err) < 0)
			return -1;
		root_unlock(&root, ROOT_LOCK_START); /* if we were starting a padi */
	} else {
		if (lock_root(options, err) < 0)
			return -1;
		program = launch_open(launch_directory(), daemon_program(DAEMON_KAVAL));
	}
	listener = listener_new(&root, DAEMON_KEEPER, err);
	if (!listener)
		return -1;
	poller_add(&accepting, listener_fd(listener), on_acceptable, NULL);
	poller_add(&watchdog, watchdog_open(&root, DAEMON_KEEPER, terminals_would_survive),
	           watchdog_step, NULL);
	watchdog_set_periodic(terminals_any_live());
	shutdown_listen(stop_for_shutdown);
	stop_reports_start();
	link_await_running(&root);
	ping_systemd();
	if (link_is_awaited(DAEMON_KAVAL))
		watchdog_check();
	padi_begin(&root);
	worker_begin(&root, program, &events);
	/* If kaval's file is missing, padi may still send us an open copy. Then on_worker_ready
	 * reports success; otherwise on_worker_missing deals with the failure. */
	if (worker_program() >= 0)
		report_ready();
	return 0;
}

int main(int argc, char **argv)
{
	struct daemon_options options = daemon_begin(
	        DAEMON_KEEPER, "Holds kolu's terminals while kaval is replaced.", argc, argv);
	struct error err;

	if (options.trial)
		return handover_trial();
	report_fd = options.linked ? LAUNCH_SOCKET_FD : -1;
	if (start_up(&options, &err) < 0)
		fail_start(&err);
	poller_run();
}
