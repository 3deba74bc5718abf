#include "proto/endpoint/probe.h"

#include <poll.h>
#include <sys/socket.h>

#include "proto/endpoint/socket.h"
#include "proto/lib/clock.h"
#include "proto/lib/fd.h"

int probe_start(struct root *root, enum daemon daemon)
{
	/* [0, 0, "hello", [{}]], spelled out as the keeper has no MessagePack library. */
	static const char HELLO[] = "\x94\x00\x00\xa5hello\x91\x80";
	int fd = socket_connect_root(root, daemon);

	/* The keeper sends its HELLO without a request. */
	if (fd >= 0 && daemon != DAEMON_KEEPER)
		send(fd, HELLO, sizeof HELLO - 1, MSG_NOSIGNAL);
	return fd;
}

unsigned probe_find_silent(struct root *root, int timeout_ms)
{
	int64_t deadline_ms = clock_now_ms() + timeout_ms;
	int probes[DAEMONS];
	unsigned silent = 0;

	for (enum daemon d = 0; d < DAEMONS; d++)
		probes[d] = probe_start(root, d);
	for (enum daemon d = 0; d < DAEMONS; d++) {
		bool has_answered = probes[d] >= 0 && fd_await(probes[d], POLLIN, deadline_ms) == 0;

		if (!has_answered && root_holder(root, (int)d))
			silent |= 1U << d;
		closep(&probes[d]);
	}
	return silent;
}
