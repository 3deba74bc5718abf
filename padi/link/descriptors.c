#include "padi/link/descriptors.h"

#include <errno.h>
#include <poll.h>

#include "proto/endpoint/socket.h"
#include "proto/endpoint/watchdog.h"
#include "proto/keeper/packet.h"
#include "proto/lib/clock.h"
#include "proto/lib/fd.h"
#include "proto/lib/list.h"
#include "proto/lib/log.h"
#include "proto/lib/loop.h"

enum {
	START_MS = 1000,
	SPARE_DESCRIPTORS = 24, /* for the database, clients and git */
};

struct copy {
	TAILQ_ENTRY(copy) entry;
	char id[ID_SIZE];
	struct process process;
	struct ending ending;
	int fds[KEEPER_TERMINAL_FDS];
	bool keeper_has_it;
};

static struct root *root;
static const struct descriptors_events *events;
static TAILQ_HEAD(, copy) copies = TAILQ_HEAD_INITIALIZER(copies);
static int worker_program = -1; /* kept for the next keeper */
static bool is_complete;
static size_t living_count;

static struct link {
	int socket;
	struct io_event readable, writable;
	/* Until the keeper has accepted, it speaks to us as to any caller. */
	bool is_accepted, said_ready, heard_ready, has_missed_some;
} link = { .socket = -1 };

bool descriptors_are_pending(void)
{
	return link.socket >= 0 && !link.heard_ready;
}

bool descriptors_are_complete(void)
{
	return is_complete;
}

static struct copy *find(const char *id)
{
	struct copy *c;

	TAILQ_FOREACH(c, &copies, entry)
		if (streq(c->id, id))
			break;
	return c;
}

static void release(struct copy *c)
{
	if (!c)
		return;
	living_count -= c->ending.kind == ENDING_NONE;
	for (int i = 0; i < KEEPER_TERMINAL_FDS; i++)
		closep(&c->fds[i]);
	TAILQ_REMOVE(&copies, c, entry);
	free(c);
}

/* What the keeper sends replaces what we have under that id. */
static void hold(const struct keeper_packet *packet, struct fds *fds)
{
	struct copy *old = find(packet->id);

	if (fds->count != KEEPER_TERMINAL_FDS ||
	    (!old && fd_is_among_the_last(fds->fd[KEEPER_TERMINAL_FDS - 1], SPARE_DESCRIPTORS))) {
		if (!link.has_missed_some)
			log_line("has too few descriptors to hold a copy of every terminal");
		link.has_missed_some = true;
		is_complete = false;
		return;
	}
	struct copy *c = xcalloc(1, sizeof *c);

	*c = (struct copy){ .process = packet->process, .ending = packet->ending };
	id_copy(c->id, packet->id);
	c->keeper_has_it = true;
	for (int i = 0; i < KEEPER_TERMINAL_FDS; i++)
		c->fds[i] = fd_take(&fds->fd[i]);
	release(old);
	living_count += c->ending.kind == ENDING_NONE;
	TAILQ_INSERT_TAIL(&copies, c, entry);
}

static int tell_all(void)
{
	struct keeper_packet packet;
	struct copy *c;

	TAILQ_FOREACH(c, &copies, entry) {
		if (c->keeper_has_it)
			continue;
		packet = keeper_about(KEEPER_TERMINAL, c->id, c->process, c->ending);
		int rc = keeper_send(link.socket, &packet, c->fds, KEEPER_TERMINAL_FDS);
		if (rc < 0)
			return rc;
		c->keeper_has_it = true;
	}
	packet = keeper_ready(!is_complete);
	return keeper_send(link.socket, &packet, NULL, 0);
}

static void tell(void *context UNUSED)
{
	int rc = link.said_ready ? 0 : tell_all();

	link.said_ready = rc == 0;
	io_event_enable(&link.writable, rc < 0 && rc != -EPIPE && rc != -ECONNRESET);
}

static void on_accepted(void)
{
	struct keeper_packet packet = keeper_packet(KEEPER_PROGRAM, NULL);

	link.is_accepted = true;
	if (worker_program >= 0)
		keeper_send(link.socket, &packet, &worker_program, 1);
	tell(NULL);
}

static int hear_one(void)
{
	AUTO(fds_close) struct fds fds = { 0 };
	struct keeper_packet packet;
	int rc = keeper_receive(link.socket, &packet, &fds);

	if (rc < 0 && rc != -EMFILE)
		return rc;
	/* A keeper without such links refuses the request. */
	if (packet.version != KEEPER_VERSION || packet.type == KEEPER_RESULT)
		return -EPROTO;

	if (packet.type == KEEPER_LINK) {
		on_accepted();
	} else if (packet.type == KEEPER_TERMINAL) {
		hold(&packet, &fds);
	} else if (packet.type == KEEPER_RELEASE) {
		release(find(packet.id));
	} else if (packet.type == KEEPER_PROGRAM && fds.count == 1) {
		closep(&worker_program);
		worker_program = fd_take(&fds.fd[0]);
	} else if (packet.type == KEEPER_READY && link.is_accepted) {
		link.heard_ready = true;
		is_complete = !link.has_missed_some;
	} else if (packet.type == KEEPER_STOP) {
		events->stop_wanted();
	}
	return 0;
}

static void close_link(void)
{
	struct copy *c;

	io_event_free(&link.readable);
	io_event_free(&link.writable);
	closep(&link.socket);
	link = (struct link){ .socket = -1 };
	TAILQ_FOREACH(c, &copies, entry)
		c->keeper_has_it = false;
}

static void hear_all(void)
{
	int rc = link.socket < 0 ? -EAGAIN : 0;

	while (rc == 0)
		rc = hear_one();
	if (rc != -EAGAIN)
		close_link();
	/* Such a keeper would not tell us when a terminal closes, and our copy would keep it open.
	 */
	for (struct copy *c; rc == -EPROTO && (c = TAILQ_FIRST(&copies));)
		release(c);
	is_complete &= rc != -EPROTO;
	watchdog_set_periodic(living_count);
}

static void on_readable(void *context UNUSED)
{
	bool was_pending = descriptors_are_pending();

	hear_all();
	if (was_pending != descriptors_are_pending())
		events->changed();
}

void descriptors_connect(void)
{
	struct keeper_packet request = keeper_packet(KEEPER_LINK, NULL);

	hear_all(); /* the last link may not have shown its end yet */
	if (link.socket >= 0)
		return;
	link.socket = socket_connect_root(root, DAEMON_KEEPER);
	if (link.socket < 0)
		return;
	io_event_init(&link.readable, link.socket, EV_READ, on_readable, NULL);
	io_event_init(&link.writable, link.socket, EV_WRITE, tell, NULL);
	io_event_enable(&link.readable, true);
	request.flags = keeper_hello().flags;
	keeper_send(link.socket, &request, NULL, 0);
}

void descriptors_start(struct root *state_root, const struct descriptors_events *handlers)
{
	int64_t deadline_ms = clock_now_ms() + START_MS;

	root = state_root;
	events = handlers;
	descriptors_connect();
	while (descriptors_are_pending() && fd_await(link.socket, POLLIN, deadline_ms) == 0)
		hear_all();
}
