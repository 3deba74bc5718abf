#include "kaval/keeper/link.h"

#include <errno.h>

#include "kaval/keeper/custody.h"
#include "kaval/keeper/held.h"
#include "kaval/keeper/spawn.h"
#include "proto/base/fd.h"
#include "proto/base/log.h"

static const struct link_events *events;
static struct poll_source source;
static int socket_fd = -1;
static bool said_ready, heard_ready, answers_pings;
static int unanswered;

bool link_is_ready(void)
{
	return socket_fd >= 0 && heard_ready;
}

static void close_link(void)
{
	struct held *h;

	poller_remove(&source);
	closep(&socket_fd);
	TAILQ_FOREACH(h, &held_terminals, entry)
		h->told = false;
}

static int tell_all(void)
{
	struct held *h;

	TAILQ_FOREACH(h, &held_terminals, entry) {
		if (h->told)
			continue;
		struct keeper_packet packet = held_describe(h);
		int rc = keeper_send(socket_fd, &packet, h->fds, KEEPER_TERMINAL_FDS);
		if (rc < 0)
			return rc;
		h->told = true;
		held_open_gate(h);
	}
	if (said_ready)
		return 0;
	struct keeper_packet ready = keeper_packet(KEEPER_READY, NULL);
	int rc = keeper_send(socket_fd, &ready, NULL, 0);
	said_ready = rc == 0;
	return rc;
}

void link_tell(void)
{
	if (socket_fd < 0)
		return;
	int rc = tell_all();
	poller_want_write(&source, rc < 0 && rc != -EPIPE && rc != -ECONNRESET);
}

int link_ping(void)
{
	struct keeper_packet ping = keeper_packet(KEEPER_PING, NULL);

	keeper_send(socket_fd, &ping, NULL, 0);
	return answers_pings ? unanswered++ : 0;
}

static void on_terminal(const struct keeper_packet *packet, struct fds *fds)
{
	if (fds->count == KEEPER_TERMINAL_FDS && !held_find(packet->id))
		held_add(packet, fds->fd)->told = true;
}

static void on_release(const struct keeper_packet *packet)
{
	struct held *h = held_find(packet->id);

	if (h)
		held_remove(h);
}

static int hear_one(void)
{
	AUTO(fds_close) struct fds fds = { 0 };
	struct keeper_packet packet;
	int rc = keeper_receive(socket_fd, &packet, &fds);

	if (rc == -EMFILE && packet.type == KEEPER_SPAWN)
		return 0; /* the worker sees its report pipe close */
	if (rc < 0)
		return rc;
	if (packet.version != KEEPER_VERSION)
		return -EPROTO;

	if (packet.type == KEEPER_TERMINAL) {
		on_terminal(&packet, &fds);
	} else if (packet.type == KEEPER_SPAWN && fds.count == KEEPER_SPAWN_FDS) {
		spawn_terminal(packet.id, fds.fd);
		link_tell(); /* before our copy of the report pipe closes */
	} else if (packet.type == KEEPER_RELEASE) {
		on_release(&packet);
	} else if (packet.type == KEEPER_READY) {
		heard_ready = true;
		custody_seal();
		events->ready();
	} else if (packet.type == KEEPER_STOP) {
		events->idle();
	} else if (packet.type == KEEPER_PING) {
		answers_pings = true;
	}
	unanswered = 0;
	return 0;
}

static void on_event(void *context UNUSED)
{
	int rc = hear_one();

	if (rc == -EAGAIN) {
		link_tell();
	} else if (rc < 0) {
		if (rc != -EPIPE)
			log_line("cannot hear kaval: %s", strerror(-rc));
		close_link();
		events->lost();
	}
}

void link_begin(int socket, const struct link_events *handlers)
{
	struct keeper_packet hello = keeper_hello();

	events = handlers;
	socket_fd = socket;
	said_ready = heard_ready = answers_pings = false;
	unanswered = 0;
	poller_add(&source, socket, on_event, NULL);
	keeper_send(socket, &hello, NULL, 0);
	link_ping();
	link_tell();
}

void link_finish(void)
{
	while (socket_fd >= 0 && hear_one() == 0)
		continue;
	close_link();
}
