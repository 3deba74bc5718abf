/* process.h: identify a process safely, and read what /proc says of it. Functions that return an
 * int return a negative errno on failure. */
#pragma once
#include <sys/types.h>

#include "proto/lib/buf.h"
#include "proto/lib/strv.h"

/* A pid alone may be reused. With its start time, it identifies one process of this boot. */
struct process {
	int32_t pid;
	uint32_t reserved;
	uint64_t start_ticks;
};

struct process_stat {
	char name[64];
	char state;
	pid_t parent, session, foreground_group;
	dev_t tty; /* the controlling terminal; 0 if there is none */
	uint64_t start_ticks, cpu_ticks;
	int wait_status; /* of a zombie */
};

/* Zero-initialised is empty. */
struct process_list {
	pid_t *pids;
	size_t count;
};

enum { PROCESS_STRINGS_MAX = 4 * MIB }; /* a limit for reading cmdline and environ */

static inline bool process_same(struct process a, struct process b)
{
	return a.pid == b.pid && a.start_ticks == b.start_ticks;
}

int process_stat(pid_t pid, struct process_stat *out);
/* Append /proc/PID/FILE; -EFBIG past max bytes. */
int process_read(pid_t pid, const char *file, size_t max, struct buf *out);
/* Append the strings of "cmdline" or "environ". Returns true if the process has overwritten them
 * with a title. This can block on the process's memory. */
bool process_read_strings(pid_t pid, const char *file, size_t max, struct strv *out);

/* The next three return a string that the caller frees, or NULL if it cannot be read. */
char *process_read_link(pid_t pid, const char *file);
/* The rest of the first line of /proc/PID/FILE after key. "\nKEY" matches the start of a line. */
char *process_read_field(pid_t pid, const char *file, const char *key);
/* The working directory, even if it has been deleted. */
char *process_directory(pid_t pid);

/* These append to *out: every process; a process's threads; the children that one thread has
 * forked; and a process's descendants, nearest first, until the list has max. */
int process_list_all(struct process_list *out);
void process_list_threads(pid_t pid, struct process_list *out);
void process_list_children(pid_t thread, struct process_list *out);
void process_list_descendants(pid_t pid, size_t max, struct process_list *out);
void process_list_free(struct process_list *list);

/* Both return a pidfd. process_open gives -ESRCH if the pid now belongs to another process. */
int process_open_pid(pid_t pid);
int process_open(struct process process);
int process_signal(int pidfd, int signo);
/* True only if the process is known to have ended. */
bool process_gone(struct process process);
/* The same, or it has been sent SIGKILL. A large process takes a while to end. */
bool process_is_ending(struct process process);
/* What getpid() gives that process. In a sandbox, that may not be the pid that we see. */
pid_t process_namespace_pid(pid_t pid);
/* Whether the process is in our control group, and whether it is in our mount namespace. */
bool process_shares_cgroup(pid_t pid);
bool process_shares_mounts(pid_t pid);
/* Ask the scheduler for short time slices, which it starts sooner (Linux 6.12). Our share of the
 * CPU stays the same. */
void process_prefer_latency(void);
