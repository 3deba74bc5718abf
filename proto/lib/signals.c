#include "proto/lib/signals.h"

#include <stdlib.h>
#include <sys/signalfd.h>
#include <unistd.h>

sigset_t signals_of_termination(void)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGTERM);
	sigaddset(&set, SIGHUP);
	sigaddset(&set, SIGINT);
	return set;
}

int signals_open(sigset_t set)
{
	int fd = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);

	if (fd < 0)
		abort();
	pthread_sigmask(SIG_BLOCK, &set, NULL);
	return fd;
}

pid_t signals_take(int fd)
{
	struct signalfd_siginfo info;

	return read(fd, &info, sizeof info) == sizeof info ? (pid_t)info.ssi_pid : -1;
}
