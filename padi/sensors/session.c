#include "padi/sensors/session.h"

#include <dirent.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include "proto/lib/fd.h"

static bool signal_member(pid_t pid, struct process root, int signo)
{
	/* Look after taking the pidfd, so that what we looked at is what gets the signal. */
	AUTO(closep) int pidfd = process_open_pid(pid);
	struct process_stat stat;

	if (pidfd < 0 || process_stat(pid, &stat) < 0 || stat.session != root.pid ||
	    stat.start_ticks < root.start_ticks || fd_await(pidfd, POLLIN, 0) == 0 ||
	    process_signal(pidfd, signo) < 0)
		return false;
	if (signo == SIGHUP)
		process_signal(pidfd, SIGCONT);
	return true;
}

static int by_leader(const void *a, const void *b)
{
	return (*(struct session *const *)a)->root.pid - (*(struct session *const *)b)->root.pid;
}

/* A pid is reused only once no session goes by it, so ours would be empty. */
static bool is_reused(struct process root)
{
	struct process_stat leader;

	return process_stat(root.pid, &leader) == 0 && leader.start_ticks != root.start_ticks;
}

struct session session_apart(struct process process, struct process root)
{
	struct process_stat own, leader;

	if (process.pid <= 0 || process_stat(process.pid, &own) < 0 ||
	    own.start_ticks != process.start_ticks || own.session == root.pid ||
	    process_stat(own.session, &leader) < 0 || leader.start_ticks < root.start_ticks)
		return (struct session){ 0 };
	return (struct session){ .root = { .pid = own.session,
		                           .start_ticks = leader.start_ticks } };
}

void session_signal_all(struct session **sessions, size_t count)
{
	DIR *all = count ? opendir("/proc") : NULL;

	for (size_t i = 0; i < count; i++)
		sessions[i]->living = 0;
	if (!all)
		return;
	qsort(sessions, count, sizeof(struct session *), by_leader);
	for (const struct dirent *entry; (entry = readdir(all));) {
		pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
		struct session own = { .root.pid = pid > 0 ? getsid(pid) : 0 }, *key = &own;
		struct session **found =
		        bsearch(&key, sessions, count, sizeof(struct session *), by_leader);

		if (found && !is_reused((*found)->root))
			(*found)->living += signal_member(pid, (*found)->root, (*found)->signo);
	}
	closedir(all);
}
