#include "padi/sensors/session.h"

#include <dirent.h>
#include <poll.h>
#include <unistd.h>

#include "proto/base/fd.h"

static bool signal_member(pid_t pid, struct process root, int signo)
{
	/* Look after taking the pidfd, so that what we looked at is what gets the signal. */
	AUTO(closep) int pidfd = process_open_pid(pid);
	struct process_stat stat;

	return pidfd >= 0 && process_stat(pid, &stat) == 0 && stat.session == root.pid &&
	       stat.start_ticks >= root.start_ticks && fd_await(pidfd, POLLIN, 0) < 0 &&
	       process_signal(pidfd, signo) == 0;
}

size_t session_signal(struct process root, int signo)
{
	struct process_stat leader;
	size_t count = 0;

	/* A pid is reused only once no session goes by it, so ours would be empty. */
	if (process_stat(root.pid, &leader) == 0 && leader.start_ticks != root.start_ticks)
		return 0;
	DIR *all = opendir("/proc");
	if (!all)
		return 0;
	for (const struct dirent *entry; (entry = readdir(all));) {
		pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);

		if (pid > 0 && getsid(pid) == root.pid)
			count += signal_member(pid, root, signo);
	}
	closedir(all);
	return count;
}
