#include "kaval/keeper/link.h"

#include <errno.h>

#include "kaval/keeper/fdstore.h"
#include "kaval/keeper/held.h"
#include "kaval/keeper/spawn.h"
#include "proto/lib/fd.h"
#include "proto/lib/log.h"
#include "proto/lib/strv.h"

struct link {
	enum daemon daemon;
	bool is_awaited;
	int program; /* the third daemon's; negative if unknown */

	int socket; /* -1 while there is no link; then the rest is unused */
	const struct link_events *events;
	struct poll_source source;
	bool said_program, said_ready, said_stop, heard_ready;
	struct strv released; /* the ids that it has yet to be told of */
};

static struct link worker = { .daemon = DAEMON_KAVAL, .program = -1, .socket = -1 };
static struct link padi = { .daemon = DAEMON_PADI, .program = -1, .socket = -1 };
static bool is_stop_wanted;

static struct link *link_to(enum daemon daemon)
{
	return daemon == DAEMON_PADI ? &padi : &worker;
}

void link_await_survivors(const struct root *root)
{
	worker.is_awaited = !fdstore_is_whole() && root_holder(root, DAEMON_KAVAL);
	padi.is_awaited = !fdstore_is_whole() && root_holder(root, DAEMON_PADI);
}

bool link_is_awaited(enum daemon daemon)
{
	return link_to(daemon)->is_awaited;
}

bool link_is_ready(enum daemon daemon)
{
	return link_to(daemon)->socket >= 0 && link_to(daemon)->heard_ready;
}

static void close_link(struct link *l)
{
	struct held *h;

	poller_remove(&l->source);
	closep(&l->socket);
	strv_free(&l->released);
	TAILQ_FOREACH(h, &held_terminals, entry)
		h->told[l->daemon] = false;
}

/* Send a packet unless *said, which then says whether it has gone. */
static int say_once(const struct link *l, bool *said, struct keeper_packet packet, const int *fd)
{
	int rc = *said ? 0 : keeper_send(l->socket, &packet, fd, fd != NULL);

	*said = rc == 0;
	return rc;
}

static int tell_of_releases(struct link *l)
{
	while (l->released.count) {
		char **last = &l->released.items[l->released.count - 1];
		struct keeper_packet packet = keeper_packet(KEEPER_RELEASE, NULL);

		id_copy(packet.id, *last);
		int rc = keeper_send(l->socket, &packet, NULL, 0);
		if (rc < 0)
			return rc;
		free(*last);
		*last = NULL;
		l->released.count--;
	}
	return 0;
}

static int tell_of_terminals(const struct link *l)
{
	struct held *h;

	TAILQ_FOREACH(h, &held_terminals, entry) {
		if (h->told[l->daemon])
			continue;
		struct keeper_packet packet =
		        keeper_about(KEEPER_TERMINAL, h->id, h->process, h->ending);
		int rc = keeper_send(l->socket, &packet, h->fds, KEEPER_TERMINAL_FDS);
		if (rc < 0)
			return rc;
		h->told[l->daemon] = true;
	}
	return 0;
}

/* Releases go first, as a wake may have given one of those ids to a new terminal. */
static int tell_all(struct link *l)
{
	int rc = tell_of_releases(l);

	if (rc == 0 && l->program >= 0)
		rc = say_once(l, &l->said_program, keeper_packet(KEEPER_PROGRAM, NULL),
		              &l->program);
	if (rc == 0)
		rc = tell_of_terminals(l);
	/* A new worker serves nobody until it is told READY. padi can wait for the whole set. */
	if (rc == 0 && (l == &worker || !worker.is_awaited))
		rc = say_once(l, &l->said_ready, keeper_ready(l == &worker && padi.is_awaited),
		              NULL);
	if (rc == 0 && l == &padi && is_stop_wanted)
		rc = say_once(l, &l->said_stop, keeper_packet(KEEPER_STOP, NULL), NULL);
	return rc;
}

static void tell(struct link *l)
{
	if (l->socket < 0)
		return;
	int rc = tell_all(l);
	poller_want_write(&l->source, rc < 0 && rc != -EPIPE && rc != -ECONNRESET);
}

void link_tell(void)
{
	struct held *h;

	tell(&worker);
	tell(&padi);
	TAILQ_FOREACH(h, &held_terminals, entry)
		if (h->gate >= 0 && h->told[DAEMON_KAVAL] &&
		    (h->told[DAEMON_PADI] || padi.socket < 0))
			held_open_gate(h);
}

void link_share_program(enum daemon daemon, int program)
{
	struct link *third = daemon == DAEMON_PADI ? &worker : &padi;

	third->program = program;
	third->said_program = false;
	tell(third);
}

void link_ask_to_stop(bool wanted)
{
	is_stop_wanted = wanted;
	padi.said_stop &= wanted;
	tell(&padi);
}

static void on_terminal(const struct link *l, const struct keeper_packet *packet, struct fds *fds)
{
	struct held *h = held_find(packet->id);

	if (fds->count != KEEPER_TERMINAL_FDS ||
	    (h && !keeper_tells_of_later(packet, h->process, h->ending)))
		return;
	if (h)
		held_remove(h);
	held_add(packet, fds->fd)->told[l->daemon] = true;
}

static void on_release(const struct keeper_packet *packet)
{
	struct held *h = held_find(packet->id);

	if (!h || h->process.pid != packet->process.pid)
		return;
	if (padi.socket >= 0)
		strv_add(&padi.released, h->id);
	held_remove(h);
}

static void stop_awaiting(struct link *l)
{
	/* The worker may have been told that it lacks some terminals. */
	if (l == &padi && l->is_awaited)
		worker.said_ready = false;
	l->is_awaited = false;
}

static void on_ready(struct link *l, const struct keeper_packet *packet)
{
	l->heard_ready = true;
	/* A worker that we started knows only what we have told it. */
	if (l->is_awaited && !(packet->flags & KEEPER_PARTIAL))
		stop_awaiting(l == &padi ? &worker : &padi);
	stop_awaiting(l);
	if (l == &worker)
		fdstore_seal();
	link_tell();
	l->events->ready();
}

static int hear_one(struct link *l)
{
	AUTO(fds_close) struct fds fds = { 0 };
	struct keeper_packet packet;
	int rc = keeper_receive(l->socket, &packet, &fds);

	if (rc == -EMFILE && packet.type == KEEPER_SPAWN)
		return 0; /* the worker sees its report pipe close */
	if (rc < 0)
		return rc;
	if (packet.version != KEEPER_VERSION)
		return -EPROTO;

	if (packet.type == KEEPER_TERMINAL) {
		on_terminal(l, &packet, &fds);
	} else if (packet.type == KEEPER_SPAWN && fds.count == KEEPER_SPAWN_FDS) {
		spawn_terminal(packet.id, fds.fd);
		link_tell(); /* before our copy of the report pipe closes */
	} else if (packet.type == KEEPER_RELEASE) {
		on_release(&packet);
		link_tell();
	} else if (packet.type == KEEPER_PROGRAM && fds.count == 1) {
		l->events->program(fd_take(&fds.fd[0]));
	} else if (packet.type == KEEPER_READY) {
		on_ready(l, &packet);
	} else if (packet.type == KEEPER_STOP && l->events->idle) {
		l->events->idle();
	}
	return 0;
}

static void on_event(void *context)
{
	struct link *l = context;
	int rc = hear_one(l);

	if (rc == -EAGAIN) {
		link_tell();
	} else if (rc < 0) {
		if (rc != -EPIPE)
			log_line("cannot hear %s: %s", daemon_name(l->daemon), strerror(-rc));
		close_link(l);
		link_tell();
		if (l->events->lost)
			l->events->lost();
	}
}

static void drain(struct link *l)
{
	while (l->socket >= 0 && hear_one(l) == 0)
		continue;
	close_link(l);
}

void link_begin(enum daemon daemon, int socket, const struct link_events *events)
{
	struct link *l = link_to(daemon);
	struct keeper_packet first = l == &padi ? keeper_packet(KEEPER_LINK, NULL) : keeper_hello();

	drain(l);
	l->events = events;
	l->socket = socket;
	l->said_program = l->said_ready = l->said_stop = l->heard_ready = false;
	poller_add(&l->source, socket, on_event, l);
	keeper_send(socket, &first, NULL, 0);
	link_tell();
}

void link_finish(enum daemon daemon)
{
	drain(link_to(daemon));
	stop_awaiting(link_to(daemon));
	link_tell();
}
