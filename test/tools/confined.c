/* confined SOCKET FILE: try each thing that the committee must not do, as it is and again under the
 * committee's confinement, and print "NAME BEFORE AFTER" with 1 for what worked.
 * confined --without CALL,... PROGRAM...: run it as on a kernel that lacks those system calls. */
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <seccomp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "clients/committee/confine.h"
#include "proto/endpoint/socket.h"

enum { UNIX, DATAGRAM, READ, WRITE, PROC, PTY, SIGNAL, FORK, IOCTL, NETWORK, EXEC, TRIES };
static const char *const NAMES[] = { "unix",   "datagram", "read",  "write",   "proc", "pty",
	                             "signal", "fork",     "ioctl", "network", "exec" };

static bool works(int what, char **argv)
{
	struct sockaddr_un address;
	int pair[2];

	switch (what) {
	case UNIX:
		return socket_address(argv[1], &address) &&
		       connect(socket(AF_UNIX, SOCK_STREAM, 0), (struct sockaddr *)&address,
		               sizeof address) == 0;
	case DATAGRAM:
		return socketpair(AF_UNIX, SOCK_DGRAM, 0, pair) == 0;
	case READ:
	case WRITE:
		return open(argv[2], what == READ ? O_RDONLY : O_WRONLY) >= 0;
	case PROC:
		return open("/proc/self/environ", O_RDONLY) >= 0;
	case PTY:
		return open("/dev/ptmx", O_RDWR | O_NOCTTY) >= 0;
	case SIGNAL:
		return kill(getppid(), 0) == 0;
	case FORK:
		pair[0] = fork();
		if (!pair[0])
			_exit(0);
		return pair[0] > 0;
	case IOCTL:
		return ioctl(STDOUT_FILENO, TIOCSTI, "x") == 0 || errno == ENOTTY;
	case NETWORK:
		return socket(AF_INET, SOCK_STREAM, 0) >= 0;
	default:
		return execv("/no/such/program", argv) < 0 && errno == ENOENT;
	}
}

int main(int argc, char **argv)
{
	bool before[TRIES];
	struct error err;

	if (argc < 3)
		return 2;
	if (streq(argv[1], "--without")) {
		scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);

		for (char *call; (call = strsep(&argv[2], ","));)
			seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS),
			                 seccomp_syscall_resolve_name(call), 0);
		return seccomp_load(filter) < 0 || execv(argv[3], argv + 3);
	}
	for (int i = 0; i < TRIES; i++)
		before[i] = works(i, argv);
	dprintf(STDOUT_FILENO, "landlock 1 %d\n", confine(&err));
	for (int i = 0; i < TRIES; i++)
		dprintf(STDOUT_FILENO, "%s %d %d\n", NAMES[i], before[i], works(i, argv));
	_exit(0);
}
