#include "kaval/keeper_link.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>

#include "kaval/feed.h"
#include "kaval/idle.h"
#include "kaval/spawn.h"
#include "kaval/viewer.h"
#include "proto/base/clock.h"
#include "proto/base/fd.h"
#include "proto/base/log.h"
#include "proto/endpoint/socket.h"

enum { HANDOVER_MS = 10000, RECONNECT_MS = 200 };

static struct root *root; /* NULL until we serve */
static int socket_fd = -1;
static bool said_ready, heard_ready, keeper_expected;
static struct watch readable, writable, summons, reconnect;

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
		struct keeper_packet packet =
		        keeper_packet(closing ? KEEPER_RELEASE : KEEPER_TERMINAL, NULL);

		id_copy(packet.id, t->id);
		packet.process = t->process;
		packet.ending = t->ending;
		rc = keeper_send(socket_fd, &packet, t->fds, closing ? 0 : KEEPER_TERMINAL_FDS);
		if (rc < 0)
			return rc;
		t->keeper_has_it = true;
		if (closing)
			terminal_free(t);
	}
	if (!said_ready) {
		struct keeper_packet ready = keeper_packet(KEEPER_READY, NULL);

		rc = keeper_send(socket_fd, &ready, NULL, 0);
		said_ready = rc == 0;
	}
	return rc;
}

static void tell(void *context UNUSED)
{
	if (socket_fd >= 0) {
		int rc = tell_all();

		watch_set(&writable, rc < 0 && rc != -EPIPE && rc != -ECONNRESET);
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
	if (packet.type == KEEPER_PING)
		keeper_send(socket_fd, &packet, NULL, 0);
	if (packet.type != KEEPER_TERMINAL)
		return 0;

	struct terminal *t = terminal_find(packet.id);
	if (!t && fds.count != KEEPER_TERMINAL_FDS)
		return -EBADMSG;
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

	watch_free(&readable);
	watch_free(&writable);
	closep(&socket_fd);
	said_ready = heard_ready = false;
	TAILQ_FOREACH(t, &terminals, entry) {
		t->keeper_has_it = false;
		viewers_warn_unguarded(t);
	}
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
	struct keeper_packet hello = keeper_hello();

	watch_init(&readable, socket_fd, EV_READ, on_readable, NULL);
	watch_init(&writable, socket_fd, EV_WRITE, tell, NULL);
	watch_set(&readable, true);
	keeper_send(socket_fd, &hello, NULL, 0);
}

static void on_reconnect(void *context UNUSED)
{
	if (socket_fd >= 0 || !keeper_expected)
		return;
	socket_fd = socket_connect_root(root, DAEMON_KEEPER);
	if (socket_fd >= 0) {
		keeper_expected = false;
		open_link();
		tell(NULL);
	} else if (root_holder(root, DAEMON_KEEPER)) {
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

void keeper_link_init(void)
{
	timer_init(&reconnect, on_reconnect, NULL);
	watch_init(&summons, SIGUSR1, EV_SIGNAL, on_summons, NULL);
	watch_set(&summons, true);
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
			return FAIL(err, "system", "cannot hear the keeper: %s", strerror(-rc));
	}
	return 0;
}

void keeper_link_serve(struct root *state_root)
{
	struct keeper_packet ready = keeper_packet(KEEPER_READY, NULL);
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
