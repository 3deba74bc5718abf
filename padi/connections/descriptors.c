#include "padi/connections/descriptors.h"

#include <errno.h>
#include <poll.h>

#include "padi/base/state_root.h"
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

struct terminal_copy {
	TAILQ_ENTRY(terminal_copy) entry;
	char id[ID_SIZE];
	struct process process;
	struct exit_info exit_info;
	int fds[KEEPER_TERMINAL_FDS];
	bool keeper_has_it;
};

static const struct descriptors_events *events;
static TAILQ_HEAD(, terminal_copy) copies = TAILQ_HEAD_INITIALIZER(copies);
static int worker_program = -1; /* kept for the next keeper */
static bool is_complete;
static size_t live_count;

static struct link_state {
	int socket;
	struct io_event readable, writable;
	/* Until the keeper has accepted the link, its packets are those of a control connection. */
	bool is_accepted, sent_ready, got_ready, has_missed_some;
} link = { .socket = -1 };

bool descriptors_are_pending(void)
{
	return link.socket >= 0 && !link.got_ready;
}

bool descriptors_are_complete(void)
{
	return is_complete;
}

static struct terminal_copy *find(const char *id)
{
	struct terminal_copy *c;

	TAILQ_FOREACH(c, &copies, entry)
		if (streq(c->id, id))
			break;
	return c;
}

static void free_copy(struct terminal_copy *c)
{
	if (!c)
		return;
	live_count -= c->exit_info.kind == EXIT_NONE;
	for (int i = 0; i < KEEPER_TERMINAL_FDS; i++)
		closep(&c->fds[i]);
	TAILQ_REMOVE(&copies, c, entry);
	free(c);
}

/* The new copy replaces any with the same id. */
static void add_copy(const struct keeper_packet *packet, struct fds *fds)
{
	struct terminal_copy *old = find(packet->id);

	if (fds->count != KEEPER_TERMINAL_FDS ||
	    (!old && fd_is_near_limit(fds->fd[KEEPER_TERMINAL_FDS - 1], SPARE_DESCRIPTORS))) {
		if (!link.has_missed_some)
			log_line("has too few descriptors to hold a copy of every terminal");
		link.has_missed_some = true;
		is_complete = false;
		return;
	}
	struct terminal_copy *c = xcalloc(1, sizeof *c);

	*c = (struct terminal_copy){ .process = packet->process, .exit_info = packet->exit_info };
	id_copy(c->id, packet->id);
	c->keeper_has_it = true;
	for (int i = 0; i < KEEPER_TERMINAL_FDS; i++)
		c->fds[i] = fd_take(&fds->fd[i]);
	free_copy(old);
	live_count += c->exit_info.kind == EXIT_NONE;
	TAILQ_INSERT_TAIL(&copies, c, entry);
}

static int send_pending(void)
{
	struct keeper_packet packet;
	struct terminal_copy *c;

	TAILQ_FOREACH(c, &copies, entry) {
		if (c->keeper_has_it)
			continue;
		packet = keeper_terminal_packet(KEEPER_TERMINAL, c->id, c->process, c->exit_info);
		int rc = keeper_send(link.socket, &packet, c->fds, KEEPER_TERMINAL_FDS);
		if (rc < 0)
			return rc;
		c->keeper_has_it = true;
	}
	packet = keeper_ready(/* partial */ !is_complete);
	return keeper_send(link.socket, &packet, NULL, 0);
}

static void flush(void *context UNUSED)
{
	int rc = link.sent_ready ? 0 : send_pending();

	link.sent_ready = rc == 0;
	io_event_enable(&link.writable, keeper_should_retry(rc));
}

static int receive_one(void)
{
	AUTO(fds_close) struct fds fds = { 0 };
	struct keeper_packet packet;
	int rc = keeper_receive(link.socket, &packet, &fds);

	if (rc < 0 && rc != -EMFILE)
		return rc;
	/* A keeper from an older release has no link to padi, and refuses the request. */
	if (packet.version != KEEPER_VERSION || packet.type == KEEPER_RESULT)
		return -EPROTO;

	if (packet.type == KEEPER_LINK) {
		link.is_accepted = true;
		keeper_send_program(link.socket, worker_program);
		flush(NULL);
	} else if (packet.type == KEEPER_TERMINAL) {
		add_copy(&packet, &fds);
	} else if (packet.type == KEEPER_RELEASE) {
		free_copy(find(packet.id));
	} else if (packet.type == KEEPER_PROGRAM && fds.count == 1) {
		closep(&worker_program);
		worker_program = fd_take(&fds.fd[0]);
	} else if (packet.type == KEEPER_READY && link.is_accepted) {
		link.got_ready = true;
		is_complete = !link.has_missed_some;
	} else if (packet.type == KEEPER_STOP) {
		events->stop_wanted();
	}
	return 0;
}

static void close_link(void)
{
	struct terminal_copy *c;

	io_event_free(&link.readable);
	io_event_free(&link.writable);
	closep(&link.socket);
	link = (struct link_state){ .socket = -1 };
	TAILQ_FOREACH(c, &copies, entry)
		c->keeper_has_it = false;
}

static void receive_all(void)
{
	int rc = link.socket < 0 ? -EAGAIN : 0;

	while (rc == 0)
		rc = receive_one();
	if (rc != -EAGAIN)
		close_link();
	/* An older keeper sends no RELEASE, so our copies would keep closed PTYs open. */
	for (struct terminal_copy *c; rc == -EPROTO && (c = TAILQ_FIRST(&copies));)
		free_copy(c);
	is_complete &= rc != -EPROTO;
	watchdog_set_periodic(live_count);
}

static void on_readable(void *context UNUSED)
{
	bool was_pending = descriptors_are_pending();

	receive_all();
	if (was_pending != descriptors_are_pending())
		events->changed();
}

void descriptors_connect(void)
{
	struct keeper_packet request = keeper_packet(KEEPER_LINK, NULL);

	receive_all(); /* the end of the last link may still be unread */
	if (link.socket >= 0)
		return;
	link.socket = socket_connect_root(&state_root, DAEMON_KEEPER);
	if (link.socket < 0)
		return;
	io_event_start(&link.readable, link.socket, EV_READ, on_readable, NULL);
	io_event_init(&link.writable, link.socket, EV_WRITE, flush, NULL);
	request.flags = keeper_hello().flags;
	keeper_send(link.socket, &request, NULL, 0);
}

void descriptors_start(const struct descriptors_events *handlers)
{
	int64_t deadline_ms = clock_now_ms() + START_MS;

	events = handlers;
	descriptors_connect();
	while (descriptors_are_pending() && fd_await(link.socket, POLLIN, deadline_ms) == 0)
		receive_all();
}
