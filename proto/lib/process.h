/* process.h: naming a process safely, and what /proc says of it. Failures are negative errnos. */
#pragma once
#include <sys/types.h>

#include "proto/lib/base.h"

/* A pid alone may be reused; with its start time it names one process of this boot. */
struct process {
	int32_t pid;
	uint32_t reserved;
	uint64_t start_ticks;
};

struct process_stat {
	char name[64];
	char state;
	pid_t parent, session, foreground_group;
	dev_t tty; /* its controlling terminal; 0 if it has none */
	uint64_t start_ticks, cpu_ticks;
	int wait_status; /* of a zombie */
};

int process_stat(pid_t pid, struct process_stat *out);
/* Where it is, or was until that was deleted. The caller frees. NULL if unknown. */
char *process_directory(pid_t pid);
/* Up to max of its children, their children and so on, nearest first. Returns how many. */
size_t process_descendants(pid_t pid, pid_t *out, size_t max);
/* Both return a pidfd. process_open gives -ESRCH unless it is that very process. */
int process_open_pid(pid_t pid);
int process_open(struct process process);
int process_signal(int pidfd, int signo);
/* Ask the scheduler for short turns, which it starts sooner (Linux 6.12). Our share is the same. */
void process_prefer_latency(void);
/* True only when the process is known to have ended. */
bool process_gone(struct process process);
/* Whether that process is in our control group; and whether it sees the mounts that we see. */
bool process_shares_group(pid_t pid);
bool process_shares_mounts(pid_t pid);
