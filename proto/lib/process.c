#include "proto/lib/process.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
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

/* Node.js 24 and later name their first thread, and that replaces the name of the process. */
static void undo_thread_name(pid_t pid, struct process_stat *stat)
{
	if (!streq(stat->name, "MainThread") && !streq(stat->name, "node-MainThread"))
		return;
	AUTO(freep) char *program = process_read_link(pid, "exe");

	if (program) /* " (deleted)" may follow its name */
		snprintf(stat->name, sizeof stat->name, "%.*s",
		         (int)strcspn(basename(program), " "), basename(program));
}

int process_stat(pid_t pid, struct process_stat *out)
{
	char text[1200];

	snprintf(text, sizeof text, "/proc/%d/stat", pid);
	AUTO(closep) int fd = open(text, O_RDONLY | O_CLOEXEC);
	ssize_t len = fd < 0 ? -1 : read(fd, text, sizeof text - 1);
	if (len < 0)
		return errno == ENOENT ? -ESRCH : -errno;
	text[len] = 0;

	/* The name may contain any character, including parentheses. */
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
	undo_thread_name(pid, out);
	return 0;
}

int process_read(pid_t pid, const char *file, size_t max, struct buf *out)
{
	AUTO(freep) char *path = xasprintf("/proc/%d/%s", pid, file);

	return file_read(path, max, out);
}

bool process_read_strings(pid_t pid, const char *file, size_t max, struct strv *out)
{
	AUTO(buf_free) struct buf text = { 0 };

	if (process_read(pid, file, max, &text) < 0)
		return false;
	const char *start = buf_str(&text);
	size_t end = text.len;

	while (end && !start[end - 1])
		end--;
	/* A title is a single string padded with NULs. After several strings, extra NULs are empty
	 * arguments, as in `--tools ""`, and one of those is kept. */
	bool is_title = end + 1 < text.len && end == strlen(start);

	end = is_title ? end : MIN(text.len, end + 2);
	for (const char *at = start; at < start + end; at += strlen(at) + 1)
		strv_add(out, at);
	return is_title;
}

char *process_read_link(pid_t pid, const char *file)
{
	AUTO(freep) char *path = xasprintf("/proc/%d/%s", pid, file);
	char target[PATH_MAX];
	ssize_t len = readlink(path, target, sizeof target);

	return len <= 0 ? NULL : xstrndup(target, (size_t)len);
}

char *process_read_field(pid_t pid, const char *file, const char *key)
{
	AUTO(buf_free) struct buf text = { 0 };

	buf_byte(&text, '\n');
	process_read(pid, file, MIB, &text);
	const char *at = strstr(buf_str(&text), key);
	return at ? xstrndup(at + strlen(key), strcspn(at + strlen(key), "\n")) : NULL;
}

char *process_directory(pid_t pid)
{
	static const char DELETED[] = " (deleted)";
	char *path = process_read_link(pid, "cwd");

	if (path && strlen(path) > strlen(DELETED)) {
		char *suffix = path + strlen(path) - strlen(DELETED);

		if (streq(suffix, DELETED))
			*suffix = 0;
	}
	return path;
}

static void add_pid(struct process_list *list, pid_t pid)
{
	list->pids = xgrow(list->pids, list->count, sizeof pid);
	list->pids[list->count++] = pid;
}

static int list_numbered(const char *folder, struct process_list *out)
{
	AUTO(strv_free) struct strv names = { 0 };
	int rc = file_list(folder, &names);

	for (size_t i = 0; i < names.count; i++) {
		pid_t pid = (pid_t)strtol(names.items[i], NULL, 10);

		if (pid > 0)
			add_pid(out, pid);
	}
	return rc;
}

int process_list_all(struct process_list *out)
{
	return list_numbered("/proc", out);
}

void process_list_threads(pid_t pid, struct process_list *out)
{
	AUTO(freep) char *folder = xasprintf("/proc/%d/task", pid);

	list_numbered(folder, out);
}

void process_list_children(pid_t thread, struct process_list *out)
{
	AUTO(freep) char *file = xasprintf("task/%d/children", thread);
	AUTO(buf_free) struct buf text = { 0 };
	pid_t child;

	if (process_read(thread, file, MIB, &text) < 0)
		return;
	for (char *at = buf_str(&text); (child = (pid_t)strtol(at, &at, 10)) > 0;)
		add_pid(out, child);
}

void process_list_descendants(pid_t pid, size_t max, struct process_list *out)
{
	for (size_t next = out->count; out->count < max; pid = out->pids[next++]) {
		AUTO(process_list_free) struct process_list threads = { 0 };

		process_list_threads(pid, &threads);
		for (size_t i = 0; i < threads.count && out->count < max; i++)
			process_list_children(threads.pids[i], out);
		if (next == out->count)
			break;
	}
	out->count = MIN(out->count, max);
}

void process_list_free(struct process_list *list)
{
	free(list->pids);
	*list = (struct process_list){ 0 };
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

pid_t process_namespace_pid(pid_t pid)
{
	AUTO(freep) char *pids = process_read_field(pid, "status", "\nNSpid:");
	const char *last = pids ? strrchr(pids, '\t') : NULL;

	return last ? (pid_t)strtol(last, NULL, 10) : pid;
}

bool process_is_ending(struct process process)
{
	AUTO(freep) char *pending = process_read_field(process.pid, "status", "\nShdPnd:");

	return (pending && strtoull(pending, NULL, 16) & UINT64_C(1) << (SIGKILL - 1)) ||
	       process_gone(process);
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

bool process_shares_cgroup(pid_t pid)
{
	AUTO(buf_free) struct buf theirs = { 0 }, ours = { 0 };

	process_read(pid, "cgroup", MIB, &theirs);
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
