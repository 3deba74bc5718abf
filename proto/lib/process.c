#include "proto/lib/process.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "proto/lib/fd.h"
#include "proto/lib/file.h"

/* Numbered as in proc(5). */
enum {
	FIELD_STATE = 3,
	FIELD_PARENT = 4,
	FIELD_SESSION = 6,
	FIELD_TTY = 7,
	FIELD_TPGID = 8,
	FIELD_USER_TIME = 14,
	FIELD_SYSTEM_TIME = 15,
	FIELD_START = 22,
	FIELD_EXIT = 52
};

int process_stat(pid_t pid, struct process_stat *out)
{
	char text[1200];

	snprintf(text, sizeof text, "/proc/%d/stat", pid);
	AUTO(closep) int fd = open(text, O_RDONLY | O_CLOEXEC);
	ssize_t len = fd < 0 ? -1 : read(fd, text, sizeof text - 1);
	if (len < 0)
		return errno == ENOENT ? -ESRCH : -errno;
	text[len] = 0;

	/* The name may hold anything, parentheses too. */
	char *name = strchr(text, '('), *at = strrchr(text, ')');
	if (!name || !at || at < name || !at[1])
		return -EBADMSG;
	*out = (struct process_stat){ .state = at[2] };
	memcpy(out->name, name + 1, MIN((size_t)(at - name - 1), sizeof out->name - 1));
	for (int field = FIELD_STATE; (at = strchr(at + 1, ' ')); field++) {
		if (field == FIELD_PARENT)
			out->parent = (pid_t)strtol(at, NULL, 10);
		else if (field == FIELD_SESSION)
			out->session = (pid_t)strtol(at, NULL, 10);
		else if (field == FIELD_TTY)
			out->tty = (uint32_t)strtol(at, NULL, 10);
		else if (field == FIELD_TPGID)
			out->foreground_group = (pid_t)strtol(at, NULL, 10);
		else if (field == FIELD_USER_TIME || field == FIELD_SYSTEM_TIME)
			out->cpu_ticks += strtoull(at, NULL, 10);
		else if (field == FIELD_START)
			out->start_ticks = strtoull(at, NULL, 10);
		else if (field == FIELD_EXIT)
			out->wait_status = (int)strtol(at, NULL, 10);
	}
	return 0;
}

char *process_directory(pid_t pid)
{
	static const char DELETED[] = " (deleted)";
	char link[32], path[PATH_MAX];

	snprintf(link, sizeof link, "/proc/%d/cwd", pid);
	ssize_t n = readlink(link, path, sizeof path);
	if (n <= 0)
		return NULL;
	size_t len = (size_t)n, mark = strlen(DELETED);
	if (len > mark && !memcmp(path + len - mark, DELETED, mark))
		len -= mark;
	return xstrndup(path, len);
}

/* The kernel lists a child under the thread that forked it. */
static size_t list_children(pid_t pid, pid_t *out, size_t max)
{
	AUTO(freep) char *tasks = xasprintf("/proc/%d/task", pid);
	DIR *threads = opendir(tasks);
	size_t count = 0;

	for (const struct dirent *t; threads && count < max && (t = readdir(threads));) {
		AUTO(freep) char *path = xasprintf("%s/%s/children", tasks, t->d_name);
		AUTO(buf_free) struct buf list = { 0 };

		if (*t->d_name == '.' || file_read(path, MIB, &list) < 0)
			continue;
		for (char *at = buf_str(&list); count < max && *at; at += *at == ' ')
			out[count++] = (pid_t)strtol(at, &at, 10);
	}
	if (threads)
		closedir(threads);
	return count;
}

size_t process_descendants(pid_t pid, pid_t *out, size_t max)
{
	size_t count = list_children(pid, out, max);

	for (size_t i = 0; i < count && count < max; i++)
		count += list_children(out[i], out + count, max - count);
	return count;
}

int process_open_pid(pid_t pid)
{
	int fd = (int)syscall(SYS_pidfd_open, pid, 0);

	return fd < 0 ? -errno : fd;
}

int process_open(struct process process)
{
	struct process_stat stat = { 0 };
	AUTO(closep) int fd = process_open_pid(process.pid);
	if (fd < 0)
		return fd;
	int rc = process_stat(process.pid, &stat);
	if (rc < 0)
		return rc;
	return stat.start_ticks == process.start_ticks ? fd_take(&fd) : -ESRCH;
}

int process_signal(int pidfd, int signo)
{
	return syscall(SYS_pidfd_send_signal, pidfd, signo, NULL, 0) < 0 ? -errno : 0;
}

bool process_gone(struct process process)
{
	struct process_stat stat = { 0 };
	int rc = process_stat(process.pid, &stat);

	if (rc < 0)
		return rc == -ESRCH;
	return stat.start_ticks != process.start_ticks || stat.state == 'Z';
}

void process_prefer_latency(void)
{
	enum { RESET_ON_FORK = 1, SLICE_NS = 300000 };
	struct {
		uint32_t size, policy;
		uint64_t flags;
		int32_t nice;
		uint32_t priority;
		uint64_t runtime, deadline, period;
	} attributes = { 0 };

	if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) < 0 ||
	    attributes.policy != SCHED_OTHER)
		return;
	attributes.flags = RESET_ON_FORK;
	attributes.runtime = SLICE_NS;
	syscall(SYS_sched_setattr, 0, &attributes, 0);
}

bool process_shares_group(pid_t pid)
{
	AUTO(freep) char *path = xasprintf("/proc/%d/cgroup", pid);
	AUTO(buf_free) struct buf theirs = { 0 }, ours = { 0 };

	file_read(path, MIB, &theirs);
	file_read("/proc/self/cgroup", MIB, &ours);
	return bytes_equal(buf_bytes(&theirs), buf_bytes(&ours));
}

bool process_shares_mounts(pid_t pid)
{
	AUTO(freep) char *path = xasprintf("/proc/%d/ns/mnt", pid);
	struct stat theirs, ours;

	return stat(path, &theirs) == 0 && stat("/proc/self/ns/mnt", &ours) == 0 &&
	       theirs.st_ino == ours.st_ino;
}
