#include "proto/wire/fdpass.h"

#include <assert.h>
#include <errno.h>
#include <sys/socket.h>

#include "proto/lib/fd.h"

union control {
	struct cmsghdr aligned;
	uint8_t space[CMSG_SPACE(FDPASS_MAX * sizeof(int))];
};

ssize_t fdpass_send(int socket, struct bytes data, const int *fds, size_t count)
{
	union control control = { .space = { 0 } };
	struct iovec iov = { (void *)data.ptr, data.len };
	struct msghdr message = { .msg_iov = &iov, .msg_iovlen = 1 };

	assert(count <= FDPASS_MAX);
	if (count) {
		message.msg_control = &control;
		message.msg_controllen = CMSG_SPACE(count * sizeof(int));
		control.aligned.cmsg_level = SOL_SOCKET;
		control.aligned.cmsg_type = SCM_RIGHTS;
		control.aligned.cmsg_len = CMSG_LEN(count * sizeof(int));
		memcpy(CMSG_DATA(&control.aligned), fds, count * sizeof(int));
	}
	ssize_t n = sendmsg(socket, &message, MSG_DONTWAIT | MSG_NOSIGNAL);
	return n < 0 ? -errno : n;
}

ssize_t fdpass_receive(int socket, void *data, size_t cap, struct fds *fds)
{
	union control control;
	struct iovec iov = { data, cap };
	struct msghdr message = {
		.msg_iov = &iov,
		.msg_iovlen = 1,
		.msg_control = &control,
		.msg_controllen = sizeof control,
	};

	*fds = (struct fds){ 0 };
	ssize_t n = recvmsg(socket, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
	if (n < 0)
		return -errno;
	struct cmsghdr *passed = CMSG_FIRSTHDR(&message);
	if (passed && passed->cmsg_level == SOL_SOCKET && passed->cmsg_type == SCM_RIGHTS) {
		fds->count = (passed->cmsg_len - CMSG_LEN(0)) / sizeof(int);
		memcpy(fds->fd, CMSG_DATA(passed), fds->count * sizeof(int));
	}
	fds->truncated = message.msg_flags & MSG_CTRUNC;
	return n;
}

void fds_close(struct fds *fds)
{
	while (fds->count)
		closep(&fds->fd[--fds->count]);
}
