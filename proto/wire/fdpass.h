/* fdpass.h: bytes with descriptors over a unix socket, without ever waiting. */
#pragma once
#include <sys/types.h>

#include "proto/lib/base.h"

enum { FDPASS_MAX = 4 };

struct fds {
	int fd[FDPASS_MAX];
	size_t count;
	bool truncated; /* the kernel dropped some: too many, or we are at our limit */
};

/* Returns the bytes sent or a negative errno. The descriptors go with the first byte. */
ssize_t fdpass_send(int socket, struct bytes data, const int *fds, size_t count);
/* Returns the bytes received, 0 at the end, or a negative errno. The caller owns *fds. */
ssize_t fdpass_receive(int socket, void *data, size_t cap, struct fds *fds);
/* Close those that have not been taken. Serves AUTO. */
void fds_close(struct fds *fds);
