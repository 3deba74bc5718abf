#include "proto/wire/peer.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

#include "proto/lib/fd.h"
#include "proto/lib/list.h"
#include "proto/lib/log.h"
#include "proto/lib/loop.h"
#include "proto/wire/fdpass.h"

enum {
	READ_SIZE = 64 * KIB,
	QUEUE_HIGH = MIB,      /* above this a server takes no further request ... */
	STALL_MS = 5000,       /* ... and the client must read something in this time */
	QUEUE_MAX = 320 * MIB, /* replies to requests already taken can exceed QUEUE_HIGH */
	MESSAGES_PER_TURN = 64,
};

struct chunk {
	TAILQ_ENTRY(chunk) entry;
	int fd;
	size_t sent, len;
	uint8_t data[];
};

struct peer {
	int socket;
	bool server, closing;
	bool hung_up; /* the other end has gone; what it sent before is still read */
	const struct peer_events *events;
	void *context;
	struct message_reader reader;
	struct fds received;
	TAILQ_HEAD(, chunk) queue;
	size_t queued;
	struct io_event readable, writable;
	struct timer resume, stall, end;
};

void peer_close(struct peer *p, const char *why)
{
	if (p->closing)
		return;
	if (why)
		log_line("dropping a connection: %s", why);
	p->closing = true;
	io_event_enable(&p->readable, false);
	io_event_enable(&p->writable, false);
	timer_start(&p->end, 0);
}

static void discard_queue(struct peer *p)
{
	struct chunk *c, *next;

	TAILQ_FOREACH_SAFE(c, &p->queue, entry, next) {
		closep(&c->fd);
		free(c);
	}
	TAILQ_INIT(&p->queue);
	p->queued = 0;
}

static void on_end(void *context)
{
	struct peer *p = context;

	p->events->closed(p->context);
	io_event_free(&p->readable);
	io_event_free(&p->writable);
	timer_free(&p->resume);
	timer_free(&p->stall);
	timer_free(&p->end);
	discard_queue(p);
	fds_close(&p->received);
	message_reader_free(&p->reader);
	closep(&p->socket);
	free(p);
}

static void on_stall(void *context)
{
	peer_close(context, "it does not read its replies");
}

static void deliver(struct peer *p, struct message *m)
{
	AUTO(closep) int fd = -1;

	if (!p->server && value_bool(m->body, "fd") && p->received.count) {
		fd = p->received.fd[0];
		memmove(p->received.fd, p->received.fd + 1, --p->received.count * sizeof(int));
	}
	p->events->message(p->context, m, &fd);
}

/* Reading goes on only while the reader holds no whole message. */
static void on_resume(void *context)
{
	struct peer *p = context;

	for (int turn = 0; !p->closing; turn++) {
		bool backed_up = p->server && p->queued > QUEUE_HIGH;

		if ((backed_up || turn == MESSAGES_PER_TURN) &&
		    p->reader.taken < p->reader.data.len) {
			io_event_enable(&p->readable, false);
			timer_ensure(backed_up ? &p->stall : &p->resume, backed_up ? STALL_MS : 0);
			return;
		}
		AUTO(message_free) struct message m = { 0 };
		int rc = message_reader_next(&p->reader, &m);
		if (rc == -EAGAIN) {
			io_event_enable(&p->readable, true);
			return;
		}
		if (rc < 0)
			peer_close(p, rc == -EMSGSIZE ? "its message is too large"
			              : rc == -ELOOP  ? "its message is nested too deeply"
			                              : "its message is malformed");
		else
			deliver(p, &m);
	}
}

static void on_readable(void *context)
{
	static uint8_t data[READ_SIZE];
	struct peer *p = context;
	AUTO(fds_close) struct fds fds = { 0 };
	ssize_t n = fdpass_receive(p->socket, data, sizeof data, &fds);

	if (n == -EAGAIN || n == -EINTR)
		return;
	if (n <= 0) {
		peer_close(p, NULL);
		return;
	}
	if (fds.truncated || (p->server && fds.count) ||
	    p->received.count + fds.count > FDPASS_MAX) {
		peer_close(p, p->server ? "it sent a descriptor" : "a descriptor did not arrive");
		return;
	}
	for (size_t i = 0; i < fds.count; i++)
		p->received.fd[p->received.count++] = fd_take(&fds.fd[i]);
	memcpy(message_reader_reserve(&p->reader, (size_t)n), data, (size_t)n);
	p->reader.data.len += (size_t)n;
	on_resume(p);
}

/* Returns how much the socket took. */
static size_t write_some(struct peer *p, struct bytes data, int fd)
{
	ssize_t n = fdpass_send(p->socket, data, &fd, fd >= 0);

	if (n == -EPIPE || n == -ECONNRESET)
		p->hung_up = true;
	else if (n < 0 && n != -EAGAIN && n != -EINTR)
		peer_close(p, strerror((int)-n));
	return n < 0 ? 0 : (size_t)n;
}

static void write_queue(struct peer *p)
{
	struct chunk *c, *next;

	TAILQ_FOREACH_SAFE(c, &p->queue, entry, next) {
		size_t n =
		        write_some(p, (struct bytes){ c->data + c->sent, c->len - c->sent }, c->fd);

		if (n)
			closep(&c->fd);
		c->sent += n;
		p->queued -= n;
		if (c->sent < c->len)
			break;
		TAILQ_REMOVE(&p->queue, c, entry);
		free(c);
	}
	if (p->hung_up)
		discard_queue(p);
}

static void on_writable(void *context)
{
	struct peer *p = context;
	bool was_backed_up = p->queued > QUEUE_HIGH;

	write_queue(p);
	if (was_backed_up) {
		timer_stop(&p->stall);
		timer_start(&p->resume, 0);
	}
	if (p->queued || p->closing)
		return;
	io_event_enable(&p->writable, false);
	if (p->events->drained && !p->hung_up)
		p->events->drained(p->context);
}

void peer_send(struct peer *p, struct bytes data, int fd)
{
	size_t sent = peer_busy(p) ? 0 : write_some(p, data, fd);

	if (sent == data.len || p->closing || p->hung_up)
		return;
	data = bytes_skip(data, sent);
	if (p->queued + data.len > QUEUE_MAX) {
		on_stall(p);
		return;
	}
	struct chunk *c = xrealloc(NULL, sizeof *c + data.len);
	*c = (struct chunk){ .fd = -1, .len = data.len };
	memcpy(c->data, data.ptr, data.len);
	TAILQ_INSERT_TAIL(&p->queue, c, entry);
	p->queued += data.len;
	io_event_enable(&p->writable, true);
	if (fd >= 0 && !sent && (c->fd = fcntl(fd, F_DUPFD_CLOEXEC, 0)) < 0)
		peer_close(p, "out of descriptors");
}

void peer_notify(struct peer *p, const char *method, struct pack *params, int fd)
{
	AUTO(buf_free) struct buf out = { 0 };

	message_notification(&out, method, params);
	peer_send(p, buf_bytes(&out), fd);
}

bool peer_busy(const struct peer *p)
{
	return p->queued || p->closing || p->hung_up;
}

void peer_flush(struct peer *p, int64_t deadline_ms)
{
	while (p->queued && !p->closing && fd_await(p->socket, POLLOUT, deadline_ms) == 0)
		write_queue(p);
}

struct peer *peer_new(int socket, bool server, const struct peer_events *events, void *context)
{
	struct peer *p = xcalloc(1, sizeof *p);

	p->socket = socket;
	p->server = server;
	p->events = events;
	p->context = context;
	p->reader = message_reader_new(server);
	TAILQ_INIT(&p->queue);
	io_event_init(&p->readable, socket, EV_READ, on_readable, p);
	io_event_init(&p->writable, socket, EV_WRITE, on_writable, p);
	timer_init(&p->resume, on_resume, p);
	timer_init(&p->stall, on_stall, p);
	timer_init(&p->end, on_end, p);
	io_event_enable(&p->readable, true);
	return p;
}
