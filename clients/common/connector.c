#include "clients/common/connector.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <sys/eventfd.h>

#include "proto/lib/fd.h"
#include "proto/lib/thread.h"

struct connector {
	atomic_int references; /* held by the caller and by the thread */
	struct endpoint endpoint;
	char *socket, *state_root, *host;
	enum daemon daemon;
	enum starting starting;
	int64_t deadline_ms;

	int done_fd;
	atomic_int fd; /* err is written first */
	struct error err;
};

void connector_free(struct connector **pointer)
{
	struct connector *c = *pointer;

	*pointer = NULL;
	if (!c || --c->references)
		return;
	closep(&(int){ c->fd });
	closep(&c->done_fd);
	root_close(&c->endpoint.root);
	free(c->socket);
	free(c->state_root);
	free(c->host);
	free(c);
}

static void *connect_thread(void *context)
{
	AUTO(connector_free) struct connector *c = context;

	c->fd = endpoint_connect(&c->endpoint, c->daemon, c->starting, c->deadline_ms, &c->err);
	eventfd_write(c->done_fd, 1);
	return NULL;
}

static struct root copy_root(const struct root *root)
{
	return (struct root){ xstrdup(root->path), xstrdup(root->machine), xstrdup(root->sockets),
		              root->path ? fcntl(root->lock_fd, F_DUPFD_CLOEXEC, 0) : -1 };
}

struct connector *connector_start(const struct endpoint *e, enum daemon daemon,
                                  enum starting starting, int64_t deadline_ms, struct error *err)
{
	int done_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);

	if (done_fd < 0) {
		error_set_system(err, "cannot reach %s", daemon_name(daemon));
		return NULL;
	}
	struct connector *c = xcalloc(1, sizeof *c);
	*c = (struct connector){
		.references = 2,
		.endpoint = { .root = copy_root(&e->root), .remote = e->remote },
		.daemon = daemon,
		.starting = starting,
		.deadline_ms = deadline_ms,
		.done_fd = done_fd,
		.fd = -1,
	};
	c->endpoint.socket = c->socket = xstrdup(e->socket);
	c->endpoint.state_root = c->state_root = xstrdup(e->state_root);
	c->endpoint.remote.host = c->host = xstrdup(e->remote.host);
	c->endpoint.remote.interactive = false;
	thread_spawn(connect_thread, c);
	return c;
}

int connector_fd(const struct connector *c)
{
	return c->done_fd;
}

int connector_take(struct connector *c, struct error *err)
{
	int fd = atomic_exchange(&c->fd, -1);

	if (fd < 0)
		*err = c->err;
	return fd;
}
