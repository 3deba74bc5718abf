#include "padi/sensors/job_signal.h"

#include <unistd.h>

#include "proto/lib/fd.h"

void job_members_list(pid_t group, struct process inner, struct job_members *out)
{
	AUTO(process_list_free) struct process_list below = { 0 };
	pid_t inner_group = getpgid(inner.pid);

	out->count = 0;
	process_list_descendants(group, JOB_MEMBERS_MAX - 1, &below);
	for (size_t i = 0; i <= below.count && out->count < JOB_MEMBERS_MAX; i++) {
		pid_t pid = i ? below.pids[i - 1] : group, own = getpgid(pid);
		struct process_stat stat;

		if ((own == group || own == inner_group) && process_stat(pid, &stat) == 0)
			out->items[out->count++] =
			        (struct process){ .pid = pid, .start_ticks = stat.start_ticks };
	}
}

size_t job_members_signal(const struct job_members *m, int signo)
{
	size_t living = 0;

	for (size_t i = 0; i < m->count; i++) {
		AUTO(closep) int pidfd = process_open(m->items[i]);

		living += pidfd >= 0 && !process_gone(m->items[i]) &&
		          process_signal(pidfd, signo) == 0;
	}
	return living;
}
