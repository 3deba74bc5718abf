#include "proto/lib/fd.h"

#include <errno.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "proto/lib/clock.h"

void closep(int *fd)
{
	int saved = errno;

	if (*fd >= 0)
		close(fd_take(fd));
	errno = saved;
}

int fd_await(int fd, short events, int64_t deadline_ms)
{
	for (;;) {
		struct pollfd p = { .fd = fd, .events = events };
		int n = poll(&p, 1, clock_left_ms(deadline_ms));

		if (n > 0)
			return 0;
		if (n < 0 && errno != EINTR)
			return -errno;
		if (clock_now_ms() >= deadline_ms)
			return -ETIMEDOUT;
	}
}

int fd_write_all(int fd, struct bytes data)
{
	while (data.len) {
		ssize_t n = write(fd, data.ptr, data.len);

		if (n >= 0)
			data = bytes_skip(data, (size_t)n);
		else if (errno == EAGAIN)
			fd_await(fd, POLLOUT, INT64_MAX);
		else if (errno != EINTR)
			return -errno;
	}
	return 0;
}

int fd_read_all(int fd, size_t max, struct buf *out)
{
	for (size_t total = 0; total <= max;) {
		size_t room = MAX(total, 4 * (size_t)KIB);
		ssize_t n = read(fd, buf_reserve(out, room), room);

		if (n == 0)
			return 0;
		if (n > 0) {
			out->len += (size_t)n;
			total += (size_t)n;
		} else if (errno == EAGAIN) {
			fd_await(fd, POLLIN, INT64_MAX);
		} else if (errno != EINTR) {
			return -errno;
		}
	}
	return -EFBIG;
}

int fd_from_bytes(const char *name, struct bytes data)
{
	AUTO(closep) int fd = memfd_create(name, MFD_CLOEXEC);
	if (fd < 0)
		return -errno;
	int rc = fd_write_all(fd, data);
	if (rc < 0)
		return rc;
	lseek(fd, 0, SEEK_SET);
	return fd_take(&fd);
}

static struct rlimit original_limit;

void fd_limit_raise(void)
{
	if (getrlimit(RLIMIT_NOFILE, &original_limit) < 0)
		return;
	setrlimit(RLIMIT_NOFILE,
	          &(struct rlimit){ original_limit.rlim_max, original_limit.rlim_max });
}

void fd_limit_restore(void)
{
	if (original_limit.rlim_max)
		setrlimit(RLIMIT_NOFILE, &original_limit);
}

/* The kernel hands out the lowest free number. */
bool fd_is_near_limit(int fd, int spare)
{
	struct rlimit limit;

	return getrlimit(RLIMIT_NOFILE, &limit) == 0 &&
	       (rlim_t)fd + (rlim_t)spare >= limit.rlim_cur;
}
