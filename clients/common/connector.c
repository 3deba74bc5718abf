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
	struct connector *d = *pointer;

	*pointer = NULL;
	if (!d || --d->references)
		return;
	closep(&(int){ d->fd });
	closep(&d->done_fd);
	root_close(&d->endpoint.root);
	free(d->socket);
	free(d->state_root);
	free(d->host);
	free(d);
}

static void *connect_thread(void *context)
{
	AUTO(connector_free) struct connector *d = context;

	d->fd = endpoint_connect(&d->endpoint, d->daemon, d->starting, d->deadline_ms, &d->err);
	eventfd_write(d->done_fd, 1);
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
	struct connector *d = xcalloc(1, sizeof *d);
	*d = (struct connector){
		.references = 2,
		.endpoint = { .root = copy_root(&e->root), .remote = e->remote },
		.daemon = daemon,
		.starting = starting,
		.deadline_ms = deadline_ms,
		.done_fd = done_fd,
		.fd = -1,
	};
	d->endpoint.socket = d->socket = xstrdup(e->socket);
	d->endpoint.state_root = d->state_root = xstrdup(e->state_root);
	d->endpoint.remote.host = d->host = xstrdup(e->remote.host);
	d->endpoint.remote.interactive = false;
	thread_spawn(connect_thread, d);
	return d;
}

int connector_fd(const struct connector *d)
{
	return d->done_fd;
}

int connector_take(struct connector *d, struct error *err)
{
	int fd = atomic_exchange(&d->fd, -1);

	if (fd < 0)
		*err = d->err;
	return fd;
}
