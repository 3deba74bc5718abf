#include "proto/endpoint/listener.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "proto/endpoint/socket.h"
#include "proto/lib/clock.h"
#include "proto/lib/fd.h"
#include "proto/lib/log.h"

enum {
	REBIND_DELAY_MS = 100, /* lets an `rm -r` finish, and succeed */
	RECHECK_MS = 1000,     /* without inotify, or after a failure */
	RESERVED_FDS = 16,     /* new clients are refused, so that connected ones can be served */
};

struct listener {
	struct root *root;
	enum daemon daemon;
	char *path;
	struct stat bound;
	int epoll, socket, directory, inotify, timer;
	int directory_watch;
	int spare; /* closed to accept and drop a connection when no descriptor is left */
};

static void poll_add(const struct listener *l, int fd)
{
	epoll_ctl(l->epoll, EPOLL_CTL_ADD, fd, &(struct epoll_event){ EPOLLIN, { .fd = fd } });
}

static void check_after(const struct listener *l, long ms)
{
	struct itimerspec when = { .it_value = { ms / 1000, ms % 1000 * 1000000 } };

	timerfd_settime(l->timer, 0, &when, NULL);
}

static bool still_bound(const struct listener *l)
{
	struct stat st;

	return l->path && stat(l->path, &st) == 0 && st.st_ino == l->bound.st_ino &&
	       st.st_dev == l->bound.st_dev;
}

static void watch_directory(struct listener *l)
{
	/* systemd-tmpfiles leaves a locked directory alone. */
	closep(&l->directory);
	l->directory = open(l->root->sockets, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (l->directory >= 0)
		flock(l->directory, LOCK_SH | LOCK_NB);

	inotify_rm_watch(l->inotify, l->directory_watch);
	l->directory_watch =
	        inotify_add_watch(l->inotify, l->root->sockets, IN_DELETE | IN_MOVE | IN_MOVE_SELF);
	if (l->directory_watch < 0)
		check_after(l, RECHECK_MS);
}

/* Another daemon can listen here only if the lock file was deleted while it ran. A dying daemon
 * drops its lock just before its socket, so only one that stays for a second counts. */
static bool other_daemon_listens(const char *path, enum daemon daemon)
{
	AUTO(closep) int fd = socket_connect(path, daemon);

	return fd >= 0 && fd_await(fd, POLLRDHUP, clock_now_ms() + 1000) == -ETIMEDOUT;
}

static int bind_socket(struct listener *l, struct error *err)
{
	if (root_prepare_sockets(l->root, err) < 0)
		return -1;
	AUTO(freep) char *path = root_socket_path(l->root, l->daemon);
	if (other_daemon_listens(path, l->daemon))
		return FAIL(err, ERR_RUNNING, "another %s listens on %s", daemon_name(l->daemon),
		            path);
	watch_directory(l);

	AUTO(closep) int fd = socket(AF_UNIX, socket_type(l->daemon), 0);
	struct sockaddr_un address;
	socket_address(path, &address);
	unlink(path);
	if (fd < 0 || bind(fd, (struct sockaddr *)&address, sizeof address) < 0 ||
	    listen(fd, SOMAXCONN) < 0 || stat(path, &l->bound) < 0)
		return FAIL_SYSTEM(err, "cannot listen on %s", path);

	epoll_ctl(l->epoll, EPOLL_CTL_DEL, l->socket, NULL);
	closep(&l->socket);
	l->socket = fd_take(&fd);
	poll_add(l, l->socket);
	free(l->path);
	l->path = xstrdup(path);
	return 0;
}

struct listener *listener_new(struct root *root, enum daemon daemon, struct error *err)
{
	struct listener *l = xcalloc(1, sizeof *l);

	*l = (struct listener){ .root = root, .daemon = daemon, .socket = -1, .directory = -1 };
	l->inotify = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
	l->spare = open("/", O_PATH | O_CLOEXEC);
	l->epoll = epoll_create1(EPOLL_CLOEXEC);
	l->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
	if (l->epoll < 0 || l->timer < 0)
		error_set_system(err, "cannot listen");
	if (l->epoll < 0 || l->timer < 0 || bind_socket(l, err) < 0) {
		listener_free(l);
		return NULL;
	}
	poll_add(l, l->inotify);
	poll_add(l, l->timer);
	return l;
}

void listener_free(struct listener *l)
{
	if (!l)
		return;
	if (still_bound(l)) {
		unlink(l->path);
		*strrchr(l->path, '/') = 0;
		rmdir(l->path); /* succeeds for the last daemon to leave */
	}
	int *fds[] = { &l->socket, &l->epoll, &l->directory, &l->inotify, &l->timer, &l->spare };
	for (size_t i = 0; i < COUNT(fds); i++)
		closep(fds[i]);
	free(l->path);
	free(l);
}

int listener_fd(const struct listener *l)
{
	return l->epoll;
}

const char *listener_path(const struct listener *l)
{
	return l->path;
}

static bool drain_events(int fd)
{
	char events[4096];

	return read(fd, events, sizeof events) > 0;
}

static void rebind_if_lost(struct listener *l)
{
	struct error err;

	if (drain_events(l->timer)) {
		if (!still_bound(l) && bind_socket(l, &err) < 0) {
			log_line("%s", err.message);
			check_after(l, RECHECK_MS);
		} else if (l->directory_watch < 0) {
			check_after(l, RECHECK_MS);
		}
	}
	if (drain_events(l->inotify) && !still_bound(l))
		check_after(l, REBIND_DELAY_MS);
}

int listener_accept(struct listener *l)
{
	AUTO(closep) int fd = accept4(l->socket, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);

	if (fd >= 0)
		return socket_peer(fd) < 0 || fd_is_near_limit(fd, RESERVED_FDS) ? -1
		                                                                 : fd_take(&fd);
	if (errno == EMFILE || errno == ENFILE) {
		closep(&l->spare);
		fd = accept4(l->socket, NULL, NULL, SOCK_CLOEXEC);
		closep(&fd);
		l->spare = open("/", O_PATH | O_CLOEXEC);
	}
	rebind_if_lost(l);
	return -1;
}
