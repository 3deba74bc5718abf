/* fd.h: descriptors. Functions return 0 or a negative errno unless they say otherwise. */
#pragma once
#include "proto/lib/buf.h"

/* Close *fd if it is open and leave -1, and errno as it was. Serves AUTO(closep). */
void closep(int *fd);

static inline int fd_take(int *fd)
{
	int taken = *fd;

	*fd = -1;
	return taken;
}

/* Blocks until all is written, so it is not for an event loop's sockets. */
int fd_write_all(int fd, struct bytes data);
/* Append up to the end of input; -EFBIG past max bytes. */
int fd_read_all(int fd, size_t max, struct buf *out);
/* Wait for poll events. -ETIMEDOUT at the deadline (clock_now_ms). */
int fd_await(int fd, short events, int64_t deadline_ms);
/* Returns a new memfd that holds data and is positioned at its start. */
int fd_from_bytes(const char *name, struct bytes data);

/* Daemons raise RLIMIT_NOFILE, as they hold several descriptors per terminal, and restore it for
 * their children. */
void fd_limit_raise(void);
void fd_limit_restore(void);
/* Whether fewer than spare descriptors are left, judging by one that was just opened. */
bool fd_is_near_limit(int fd, int spare);
