#include "kaval/keeper/link.h"

#include <errno.h>

#include "kaval/keeper/fdstore.h"
#include "kaval/keeper/spawn.h"
#include "kaval/keeper/terminals.h"
#include "proto/lib/fd.h"
#include "proto/lib/log.h"
#include "proto/lib/strv.h"

struct daemon_link {
	enum daemon daemon;
	bool is_awaited;
	int program; /* the third daemon's program; negative if unknown */

	int socket; /* -1 while there is no link; then the rest is unused */
	const struct link_events *events;
	struct poll_source source;
	bool sent_program, sent_ready, sent_stop, got_ready;
	struct strv released; /* ids for which a RELEASE is still to be sent */
};

static struct daemon_link worker = { .daemon = DAEMON_KAVAL, .program = -1, .socket = -1 };
static struct daemon_link padi = { .daemon = DAEMON_PADI, .program = -1, .socket = -1 };
static bool is_stop_wanted;

static struct daemon_link *link_to(enum daemon daemon)
{
	return daemon == DAEMON_PADI ? &padi : &worker;
}

void link_await_running(const struct root *root)
{
	worker.is_awaited = !fdstore_was_complete() && root_holder(root, DAEMON_KAVAL);
	padi.is_awaited = !fdstore_was_complete() && root_holder(root, DAEMON_PADI);
}

bool link_is_awaited(enum daemon daemon)
{
	return link_to(daemon)->is_awaited;
}

bool link_is_ready(enum daemon daemon)
{
	return link_to(daemon)->socket >= 0 && link_to(daemon)->got_ready;
}

static void close_link(struct daemon_link *l)
{
	struct keeper_terminal *t;

	poller_remove(&l->source);
	closep(&l->socket);
	strv_free(&l->released);
	TAILQ_FOREACH(t, &terminals, entry)
		t->synced[l->daemon] = false;
}

/* Send a packet unless *sent is set, and set it on success. */
static int send_once(const struct daemon_link *l, bool *sent, struct keeper_packet packet)
{
	int rc = *sent ? 0 : keeper_send(l->socket, &packet, NULL, 0);

	*sent = rc == 0;
	return rc;
}

static int send_releases(struct daemon_link *l)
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

static int send_terminals(const struct daemon_link *l)
{
	struct keeper_terminal *t;

	TAILQ_FOREACH(t, &terminals, entry) {
		if (t->synced[l->daemon])
			continue;
		struct keeper_packet packet =
		        keeper_terminal_packet(KEEPER_TERMINAL, t->id, t->process, t->exit_info);
		int rc = keeper_send(l->socket, &packet, t->fds, KEEPER_TERMINAL_FDS);
		if (rc < 0)
			return rc;
		t->synced[l->daemon] = true;
	}
	return 0;
}

/* Releases go first, as a wake may have given one of those ids to a new terminal. */
static int send_pending(struct daemon_link *l)
{
	int rc = send_releases(l);

	if (rc == 0 && !l->sent_program) {
		rc = keeper_send_program(l->socket, l->program);
		l->sent_program = rc == 0;
	}
	if (rc == 0)
		rc = send_terminals(l);
	/* A new worker serves no client before READY, so it gets that even if terminals are
	 * missing. padi can wait until the worker has refilled us. */
	if (rc == 0 && (l == &worker || !worker.is_awaited))
		rc = send_once(l, &l->sent_ready, keeper_ready(l == &worker && padi.is_awaited));
	if (rc == 0 && l == &padi && is_stop_wanted)
		rc = send_once(l, &l->sent_stop, keeper_packet(KEEPER_STOP, NULL));
	return rc;
}

static void flush(struct daemon_link *l)
{
	if (l->socket < 0)
		return;
	int rc = send_pending(l);
	poller_want_write(&l->source, keeper_should_retry(rc));
}

void link_tell_worker(const struct keeper_packet *packet)
{
	if (worker.socket >= 0 && worker.sent_ready)
		keeper_send(worker.socket, packet, NULL, 0);
}

void link_flush(void)
{
	struct keeper_terminal *t;

	flush(&worker);
	flush(&padi);
	TAILQ_FOREACH(t, &terminals, entry)
		if (t->gate >= 0 && t->synced[DAEMON_KAVAL] &&
		    (t->synced[DAEMON_PADI] || padi.socket < 0))
			spawn_open_gate(t);
}

void link_share_program(enum daemon daemon, int program)
{
	struct daemon_link *third = daemon == DAEMON_PADI ? &worker : &padi;

	third->program = program;
	third->sent_program = false;
	flush(third);
}

void link_request_stop(bool wanted)
{
	is_stop_wanted = wanted;
	padi.sent_stop &= wanted;
	flush(&padi);
}

static void close_terminal(struct keeper_terminal *t)
{
	fdstore_remove(t);
	terminals_remove(t);
}

static void on_terminal(const struct daemon_link *l, const struct keeper_packet *packet,
                        struct fds *fds)
{
	struct keeper_terminal *t = terminals_find(packet->id);

	if (fds->count != KEEPER_TERMINAL_FDS ||
	    (t && !keeper_is_newer_process(packet, t->process, t->exit_info)))
		return;
	if (t)
		close_terminal(t);
	terminals_add(packet->id, packet->process, packet->exit_info, fds->fd)->synced[l->daemon] =
	        true;
}

static void on_release(const struct keeper_packet *packet)
{
	struct keeper_terminal *t = terminals_find(packet->id);

	if (!t || t->process.pid != packet->process.pid)
		return;
	if (padi.socket >= 0)
		strv_add(&padi.released, t->id);
	close_terminal(t);
}

static void stop_awaiting(struct daemon_link *l)
{
	/* The worker may have had a partial READY, so send it another. */
	if (l == &padi && l->is_awaited)
		worker.sent_ready = false;
	l->is_awaited = false;
}

static void on_ready(struct daemon_link *l, const struct keeper_packet *packet)
{
	l->got_ready = true;
	/* Only an awaited daemon completes the set. One that we started has what we sent. */
	if (l->is_awaited && !(packet->flags & KEEPER_PARTIAL))
		stop_awaiting(l == &padi ? &worker : &padi);
	stop_awaiting(l);
	if (l == &worker)
		fdstore_mark_complete();
	link_flush();
	l->events->ready();
}

static int receive_one(struct daemon_link *l)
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
		link_flush(); /* before our copy of the report pipe closes */
	} else if (packet.type == KEEPER_RELEASE) {
		on_release(&packet);
		link_flush();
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
	struct daemon_link *l = context;
	int rc = receive_one(l);

	if (rc == -EAGAIN) {
		link_flush();
	} else if (rc < 0) {
		if (rc != -EPIPE)
			log_line("cannot hear %s: %s", daemon_name(l->daemon), strerror(-rc));
		close_link(l);
		link_flush();
		if (l->events->lost)
			l->events->lost();
	}
}

static void drain(struct daemon_link *l)
{
	while (l->socket >= 0 && receive_one(l) == 0)
		continue;
	close_link(l);
}

void link_begin(enum daemon daemon, int socket, const struct link_events *events)
{
	struct daemon_link *l = link_to(daemon);
	struct keeper_packet first = l == &padi ? keeper_packet(KEEPER_LINK, NULL) : keeper_hello();

	drain(l);
	l->events = events;
	l->socket = socket;
	l->sent_program = l->sent_ready = l->sent_stop = l->got_ready = false;
	poller_add(&l->source, socket, on_event, l);
	keeper_send(socket, &first, NULL, 0);
	link_flush();
}

void link_finish(enum daemon daemon)
{
	drain(link_to(daemon));
	stop_awaiting(link_to(daemon));
	link_flush();
}
