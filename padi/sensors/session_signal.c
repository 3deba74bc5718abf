#include "padi/sensors/session_signal.h"

#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include "proto/lib/fd.h"

static bool signal_member(pid_t pid, struct process root, int signo)
{
	/* The pidfd is opened first, so that the checked process is the signalled one. */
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
	return (*(struct process_session *const *)a)->root.pid -
	       (*(struct process_session *const *)b)->root.pid;
}

/* Whether another process has the root's pid. If so, the root's session has no process left. */
static bool is_reused(struct process root)
{
	struct process_stat leader;

	return process_stat(root.pid, &leader) == 0 && leader.start_ticks != root.start_ticks;
}

struct process_session session_of_sandbox(struct process process, struct process root)
{
	struct process_stat own, leader;

	if (process.pid <= 0 || process_stat(process.pid, &own) < 0 ||
	    own.start_ticks != process.start_ticks || own.session == root.pid ||
	    process_stat(own.session, &leader) < 0 || leader.start_ticks < root.start_ticks)
		return (struct process_session){ 0 };
	return (struct process_session){ .root = { .pid = own.session,
		                                   .start_ticks = leader.start_ticks } };
}

void session_signal_all(struct process_session **sessions, size_t count)
{
	AUTO(process_list_free) struct process_list all = { 0 };

	for (size_t i = 0; i < count; i++)
		sessions[i]->living = 0;
	if (!count)
		return;
	process_list_all(&all);
	qsort(sessions, count, sizeof(struct process_session *), by_leader);
	for (size_t i = 0; i < all.count; i++) {
		struct process_session own = { .root.pid = getsid(all.pids[i]) }, *key = &own;
		struct process_session **found =
		        bsearch(&key, sessions, count, sizeof(struct process_session *), by_leader);

		if (found && !is_reused((*found)->root))
			(*found)->living +=
			        signal_member(all.pids[i], (*found)->root, (*found)->signo);
	}
}
