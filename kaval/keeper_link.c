#include "kaval/keeper_link.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>

#include "kaval/feed.h"
#include "kaval/idle.h"
#include "kaval/keeper_restart.h"
#include "kaval/spawn.h"
#include "proto/endpoint/socket.h"
#include "proto/endpoint/watchdog.h"
#include "proto/lib/clock.h"
#include "proto/lib/fd.h"
#include "proto/lib/log.h"

enum { HANDOVER_MS = 10000, RECONNECT_MS = 200, KEEPER_CHECK_MS = 1000 };

static struct root *root; /* NULL until we serve */
static int socket_fd = -1;
static int padi_program = -1; /* kept for the next keeper */
static bool said_ready, heard_ready, keeper_expected;
static bool is_partial; /* we began before padi had passed on its terminals */
static struct io_event readable, writable, summons;
static struct timer reconnect;

static bool is_closing(const struct terminal *t)
{
	return t->ending.kind != ENDING_NONE && t->store && t->store->released &&
	       terminal_has_ended(t);
}

static int tell_all(void)
{
	struct terminal *t, *next;
	int rc = 0;

	TAILQ_FOREACH_SAFE(t, &terminals, entry, next) {
		bool closing = is_closing(t);
		if (!closing && t->keeper_has_it)
			continue;
		struct keeper_packet packet = keeper_terminal_packet(
		        closing ? KEEPER_RELEASE : KEEPER_TERMINAL, t->id, t->process, t->ending);

		rc = keeper_send(socket_fd, &packet, t->fds, closing ? 0 : KEEPER_TERMINAL_FDS);
		if (rc < 0)
			return rc;
		t->keeper_has_it = true;
		if (closing)
			terminal_free(t);
	}
	if (!said_ready) {
		struct keeper_packet ready = keeper_ready(is_partial);

		rc = keeper_send(socket_fd, &ready, NULL, 0);
		said_ready = rc == 0;
	}
	return rc;
}

static void tell(void *context UNUSED)
{
	if (socket_fd >= 0) {
		int rc = tell_all();

		io_event_enable(&writable, rc < 0 && rc != -EPIPE && rc != -ECONNRESET);
	}
	idle_check();
}

void keeper_link_release(struct terminal *t)
{
	t->store->released = true;
	t->announcement = 0;
	tell(NULL);
}

/* Start it if it is new, and act on its end if that has come. */
static void advance(struct terminal *t)
{
	if (!t->store)
		return;
	bool fresh = !t->started, had_ended = terminal_has_ended(t);
	if (fresh)
		terminal_start(t);
	terminal_finish(t);
	if ((fresh || had_ended != terminal_has_ended(t)) && !t->store->released &&
	    !spawn_is_pending(t->id))
		feed_announce(t);
}

/* A keeper that does not ask us to look after it is a service, or would take a probe for a link. */
static void on_hello(const struct keeper_packet *hello)
{
	bool is_ours = hello->flags & KEEPER_UNMANAGED;

	keeper_restart_follow(is_ours ? hello->process.pid : 0);
	watchdog_exempt(DAEMON_KEEPER, !is_ours);
}

static int hear_one(void)
{
	AUTO(fds_close) struct fds fds = { 0 };
	struct keeper_packet packet;
	int rc = keeper_receive(socket_fd, &packet, &fds);

	/* News of a terminal that we hold is good without its descriptors. */
	if (rc < 0 && !(rc == -EMFILE && terminal_find(packet.id)))
		return rc;
	if (packet.version != KEEPER_VERSION)
		return -EPROTO;
	heard_ready |= packet.type == KEEPER_READY;
	if (packet.type == KEEPER_READY && (!root || is_partial))
		is_partial = packet.flags & KEEPER_PARTIAL;
	if (packet.type == KEEPER_HELLO)
		on_hello(&packet);
	if (packet.type == KEEPER_PROGRAM && fds.count == 1) {
		closep(&padi_program);
		padi_program = fd_take(&fds.fd[0]);
	}
	if (packet.type != KEEPER_TERMINAL)
		return 0;

	struct terminal *t = terminal_find(packet.id);
	if (!t && fds.count != KEEPER_TERMINAL_FDS)
		return -EBADMSG;
	if (t && t->process.pid != packet.process.pid)
		return 0; /* an earlier life of that id, which the keeper drops when it hears of
		             ours */
	if (!t)
		t = terminal_new(&packet, fds.fd);
	t->keeper_has_it = true;
	if (t->ending.kind == ENDING_NONE)
		t->ending = packet.ending;
	if (root)
		advance(t);
	return 0;
}

static void close_link(void)
{
	struct terminal *t;

	io_event_free(&readable);
	io_event_free(&writable);
	closep(&socket_fd);
	said_ready = heard_ready = false;
	TAILQ_FOREACH(t, &terminals, entry)
		t->keeper_has_it = false;
}

void keeper_link_poll(void)
{
	int rc = socket_fd < 0 ? -EAGAIN : 0;

	while (rc == 0)
		rc = hear_one();
	if (rc != -EAGAIN) {
		log_line("lost the keeper: %s", strerror(-rc));
		close_link();
		/* It may be our own fault, such as having no descriptor to spare. */
		if (rc != -EPIPE)
			keeper_expected = true;
		timer_start(&reconnect, rc == -EPIPE ? 0 : RECONNECT_MS);
	}
	tell(NULL);
}

static void on_readable(void *context UNUSED)
{
	keeper_link_poll();
	spawn_retry();
}

static void open_link(void)
{
	struct keeper_packet hello = keeper_hello(), program = keeper_packet(KEEPER_PROGRAM, NULL);

	io_event_init(&readable, socket_fd, EV_READ, on_readable, NULL);
	io_event_init(&writable, socket_fd, EV_WRITE, tell, NULL);
	io_event_enable(&readable, true);
	keeper_send(socket_fd, &hello, NULL, 0);
	if (padi_program >= 0)
		keeper_send(socket_fd, &program, &padi_program, 1);
}

static void on_reconnect(void *context UNUSED)
{
	if (socket_fd >= 0)
		return;
	keeper_restart_request();
	/* A new keeper may die before it has signalled us. */
	if (!keeper_expected) {
		if (keeper_restart_is_ours())
			timer_start(&reconnect, KEEPER_CHECK_MS);
		return;
	}
	socket_fd = socket_connect_root(root, DAEMON_KEEPER);
	if (socket_fd >= 0) {
		keeper_expected = false;
		open_link();
		tell(NULL);
	} else {
		keeper_expected = root_holder(root, DAEMON_KEEPER);
		timer_start(&reconnect, RECONNECT_MS);
	}
}

/* A new keeper signals us. The old link may not have shown its end yet. */
static void on_summons(void *context UNUSED)
{
	keeper_link_poll();
	keeper_expected = true;
	on_reconnect(NULL);
}

int keeper_link_send(const struct keeper_packet *packet, const int *fds, size_t count)
{
	if (!said_ready || !heard_ready)
		return -EAGAIN;
	return keeper_send(socket_fd, packet, fds, count) < 0 ? -EAGAIN : 0;
}

bool keeper_link_has_all(void)
{
	return !is_partial;
}

void keeper_link_init(void)
{
	timer_init(&reconnect, on_reconnect, NULL);
	io_event_start(&summons, SIGUSR1, EV_SIGNAL, on_summons, NULL);
}

int keeper_link_receive(int socket, struct error *err)
{
	int64_t deadline_ms = clock_now_ms() + HANDOVER_MS;

	socket_fd = socket;
	while (!heard_ready) {
		int rc = hear_one();

		if (rc == -EAGAIN)
			rc = fd_await(socket_fd, POLLIN, deadline_ms);
		if (rc == -EPIPE && !TAILQ_EMPTY(&terminals))
			break; /* the keeper has died, and what we hold is all that can be saved */
		if (rc < 0)
			return FAIL(err, ERR_SYSTEM, "cannot hear the keeper: %s", strerror(-rc));
	}
	return 0;
}

void keeper_link_serve(struct root *state_root)
{
	struct keeper_packet ready = keeper_ready(is_partial);
	struct terminal *t, *next;

	root = state_root;
	open_link();
	said_ready = keeper_send(socket_fd, &ready, NULL, 0) == 0;
	/* Announcing moves a terminal to the end of the list. */
	size_t count = 0;
	TAILQ_FOREACH(t, &terminals, entry)
		count++;
	for (t = TAILQ_FIRST(&terminals); count--; t = next) {
		next = TAILQ_NEXT(t, entry);
		advance(t);
	}
	tell(NULL);
}
