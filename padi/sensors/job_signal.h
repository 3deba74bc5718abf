/* job_signal.h: signal the processes of a shell's job, and nothing else in its terminal. */
#pragma once
#include "proto/lib/process.h"

enum { JOB_MEMBERS_MAX = 256 };

struct job_members {
	struct process items[JOB_MEMBERS_MAX];
	size_t count;
};

/* List the leader of a process group, and those of its descendants that are in that group or in the
 * group of `inner`, to which a sandbox may have given a session of its own. A daemon that the job
 * has started is in neither. */
void job_members_list(pid_t group, struct process inner, struct job_members *out);
/* signo may be 0. Returns how many of them live and can be signalled. */
size_t job_members_signal(const struct job_members *m, int signo);
