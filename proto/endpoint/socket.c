#include "proto/endpoint/socket.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

#include "proto/lib/fd.h"

int socket_type(enum daemon daemon)
{
	return (daemon == DAEMON_KEEPER ? SOCK_SEQPACKET : SOCK_STREAM) | SOCK_CLOEXEC |
	       SOCK_NONBLOCK;
}

bool socket_address(const char *path, struct sockaddr_un *out)
{
	size_t size = strlen(path) + 1;

	*out = (struct sockaddr_un){ .sun_family = AF_UNIX };
	if (size > sizeof out->sun_path)
		return false;
	memcpy(out->sun_path, path, size);
	return true;
}

pid_t socket_peer(int fd)
{
	struct ucred peer;
	socklen_t len = sizeof peer;

	if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &len) < 0 || peer.uid != geteuid())
		return -EACCES;
	return peer.pid;
}

int socket_connect(const char *path, enum daemon daemon)
{
	struct sockaddr_un address;
	if (!socket_address(path, &address))
		return -ENAMETOOLONG;
	AUTO(closep) int fd = socket(AF_UNIX, socket_type(daemon), 0);
	if (fd < 0 || connect(fd, (struct sockaddr *)&address, sizeof address) < 0)
		return -errno;
	return socket_peer(fd) < 0 ? -EACCES : fd_take(&fd);
}

static int connect_known(const struct root *root, enum daemon daemon)
{
	AUTO(freep) char *path = root_socket_path(root, daemon);

	return path ? socket_connect(path, daemon) : -ENOENT;
}

int socket_connect_root(struct root *root, enum daemon daemon)
{
	int fd = connect_known(root, daemon);

	if (fd >= 0)
		return fd;
	root_refresh(root); /* the sockets may have moved */
	return connect_known(root, daemon);
}
