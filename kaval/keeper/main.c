/* kaval-keeper, which `ps` shows as pty-keeper: the parent of every shell and of kaval, holding a
 * copy of every descriptor. This file is its start and its control socket. */
#include <errno.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "kaval/keeper/fdstore.h"
#include "kaval/keeper/handover.h"
#include "kaval/keeper/held.h"
#include "kaval/keeper/keepalive.h"
#include "kaval/keeper/link.h"
#include "kaval/keeper/padi.h"
#include "kaval/keeper/shutdown.h"
#include "kaval/keeper/worker.h"
#include "proto/endpoint/daemon.h"
#include "proto/endpoint/launch.h"
#include "proto/endpoint/listener.h"
#include "proto/endpoint/login.h"
#include "proto/endpoint/service.h"
#include "proto/endpoint/socket.h"
#include "proto/endpoint/watchdog.h"
#include "proto/lib/clock.h"
#include "proto/lib/fd.h"
#include "proto/lib/log.h"

/* A keeper that was just killed may not have dropped its lock yet. */
enum { LOCK_MS = 200, OTHER_READY_MS = 5000 };

struct caller {
	TAILQ_ENTRY(caller) entry;
	int socket;
	bool awaits_upgrade;
	struct poll_source source;
};

static struct root root;
static struct listener *listener;
static int launcher = -1; /* while it awaits a report */
static TAILQ_HEAD(, caller) callers = TAILQ_HEAD_INITIALIZER(callers);

/* A caller that does not read loses its connection. */
static void tell(const struct caller *c, struct keeper_packet packet)
{
	if (keeper_send(c->socket, &packet, NULL, 0) < 0)
		shutdown(c->socket, SHUT_RDWR);
}

static void tell_result(const struct caller *c, const char *failure)
{
	struct keeper_packet packet = keeper_packet(KEEPER_RESULT, failure);

	packet.error = failure != NULL;
	tell(c, packet);
}

static void report_ready(void)
{
	fd_write_all(launcher, bytes_of(LAUNCH_READY));
	closep(&launcher);
}

static void on_worker_ready(void)
{
	const struct caller *c;

	service_notify("READY=1", NULL, 0);
	report_ready();
	TAILQ_FOREACH(c, &callers, entry)
		tell(c, keeper_ready(link_is_awaited(DAEMON_PADI)));
}

static void on_worker_upgraded(const char *failure)
{
	struct caller *c;

	TAILQ_FOREACH(c, &callers, entry) {
		if (c->awaits_upgrade)
			tell_result(c, failure);
		c->awaits_upgrade = false;
	}
}

static bool is_padi(int socket)
{
	return socket_peer(socket) == root_holder(&root, DAEMON_PADI);
}

static _Noreturn void stop(const struct caller *asker)
{
	/* Any other padi would start the next keeper. */
	if (!asker || !is_padi(asker->socket))
		padi_end();
	login_forget(&root);
	listener_free(listener);
	worker_end();
	if (asker)
		tell_result(asker, NULL);
	exit(service_is_managed() ? SERVICE_STOPPED : 0);
}

static void stop_unasked(void)
{
	stop(NULL);
}

static void on_worker_idle(void)
{
	if (TAILQ_EMPTY(&held_terminals) && !link_is_awaited(DAEMON_PADI) && !service_is_managed())
		stop(NULL);
}

static _Noreturn void give_up(const struct error *err)
{
	log_line("%s", err->message);
	fd_write_all(launcher, bytes_of(err->message));
	listener_free(listener);
	exit(service_fail());
}

/* While we hold terminals we stay, as an upgrade can still bring a worker. */
static void on_worker_impossible(int errno_value)
{
	struct error err;

	error_set(&err, ERR_SYSTEM, "cannot run %s/kaval: %s", launch_directory(),
	          strerror(errno_value));
	if (TAILQ_EMPTY(&held_terminals))
		give_up(&err);
}

static void on_terminal_ended(void)
{
	link_tell();
	shutdown_reconsider();
}

static int serve(struct caller *c, const struct keeper_packet *packet, struct error *err)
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
		if (held_any_lives() || !worker_has_handed_over() ||
		    (link_is_awaited(DAEMON_PADI) && !is_padi(c->socket)))
			return FAIL(err, ERR_TERMINALS_LIVE, "terminals are still running");
		stop(c);
	default:
		return FAIL(err, ERR_UNKNOWN_VERB, "the keeper does not know that request");
	}
}

/* Takes the socket if the caller is a daemon that has asked for its link. */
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
	struct caller *c = context;
	AUTO(fds_close) struct fds fds = { 0 };
	struct keeper_packet packet;
	struct error err;
	int rc = keeper_receive(c->socket, &packet, &fds);

	if (rc == -EAGAIN)
		return;
	bool is_sound = rc == 0 && !fds.count;
	if (!is_sound || packet.type == KEEPER_HELLO || packet.type == KEEPER_LINK) {
		poller_remove(&c->source);
		if (is_sound)
			begin_link(&c->socket, &packet);
		closep(&c->socket);
		TAILQ_REMOVE(&callers, c, entry);
		free(c);
	} else if (serve(c, &packet, &err) < 0) {
		tell_result(c, err.message);
	}
}

static void on_acceptable(void *context UNUSED)
{
	int socket = listener_accept(listener);

	if (socket < 0)
		return;
	struct caller *c = xcalloc(1, sizeof *c);
	c->socket = socket;
	TAILQ_INSERT_TAIL(&callers, c, entry);
	poller_add(&c->source, socket, on_request, c);
	tell(c, keeper_hello());
	/* The worker's connection is a probe, or is about to become its link. */
	if (worker_is_ready() && socket_peer(socket) != root_holder(&root, DAEMON_KAVAL))
		tell(c, keeper_ready(link_is_awaited(DAEMON_PADI)));
}

/* A keeper that says it is ready has a worker that holds every terminal. */
static bool is_dispensable(struct root *its_root)
{
	AUTO(closep) int other = socket_connect_root(its_root, DAEMON_KEEPER);
	struct keeper_packet packet;

	return other >= 0 &&
	       keeper_await(other, KEEPER_READY, clock_now_ms() + OTHER_READY_MS, &packet) == 0;
}

static int take_root(const struct daemon_options *options, struct error *err)
{
	fdstore_recover();
	if (daemon_open_root(options, &root, err) < 0)
		return -1;
	daemon_keep_log(&root, DAEMON_KEEPER);
	int displaced = service_lock(&root, DAEMON_KEEPER, LOCK_MS, is_dispensable, err);
	if (displaced > 0)
		fdstore_distrust();
	return displaced < 0 ? -1 : 0;
}

static bool may_kill(enum daemon other)
{
	return !link_is_awaited(other);
}

static void on_watchdog(void *context UNUSED)
{
	watchdog_step();
}

static int begin(const struct daemon_options *options, struct error *err)
{
	static const struct worker_events events = { on_worker_ready, on_worker_upgraded,
		                                     on_worker_idle, on_worker_impossible };
	static struct poll_source accepting, watchdog;
	int program = -ENOENT;

	poller_open();
	held_init(on_terminal_ended);
	if (options->resume_fd >= 0) {
		if (handover_resume(options->resume_fd, &root, &program, err) < 0)
			return -1;
		root_unlock(&root, ROOT_LOCK_START); /* if we were starting a padi */
	} else {
		if (take_root(options, err) < 0)
			return -1;
		program = launch_open(launch_directory(), daemon_program(DAEMON_KAVAL));
	}
	listener = listener_new(&root, DAEMON_KEEPER, err);
	if (!listener)
		return -1;
	poller_add(&accepting, listener_fd(listener), on_acceptable, NULL);
	poller_add(&watchdog, watchdog_open(&root, DAEMON_KEEPER, may_kill), on_watchdog, NULL);
	watchdog_set_periodic(held_any_lives());
	shutdown_listen(stop_unasked);
	link_await_survivors(&root);
	keepalive_start();
	if (link_is_awaited(DAEMON_KAVAL))
		watchdog_check();
	padi_begin(&root);
	worker_begin(&root, program, &events);
	/* Without kaval's program we can serve only if padi passes it on, so the report waits. */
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
	launcher = options.linked ? LAUNCH_LINK_FD : -1;
	if (begin(&options, &err) < 0)
		give_up(&err);
	poller_run();
}
