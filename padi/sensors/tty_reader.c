/* Each thread of the root process and its descendants is judged by the system call that it is
 * blocked in. The kernel shows that only to a process that may trace it, which rules out sudo, and
 * under Yama's ptrace_scope every program. For those, the tty itself is asked. */
#include "padi/sensors/tty_reader.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <termios.h>
#include <unistd.h>

#include "proto/base/fd.h"
#include "proto/base/file.h"

enum { THREADS_MAX = 512, FDS_MAX = 64, SYSCALL_ARGS = 6, PROC_FILE_MAX = 64 * KIB };
enum { PTS_MAJOR = 136 };

enum thread_wait { WAITS_ELSEWHERE, WAITS_HIDDEN, WAITS_ON_TTY_TOO, WAITS_ON_TTY, WAIT_KINDS };

struct survey {
	dev_t tty;
	pid_t foreground_group;
	size_t threads;
	size_t waits[WAIT_KINDS]; /* how many threads wait in each way */
	/* Threads that could print without input. One that sleeps and has a child is taken to be
	 * waiting for that child. */
	size_t independent;
};

static bool read_proc(pid_t pid, const char *name, struct buf *out)
{
	AUTO(freep) char *path = xasprintf("/proc/%d/task/%d/%s", pid, pid, name);

	return file_read(path, PROC_FILE_MAX, out) == 0;
}

static bool read_memory(pid_t tid, unsigned long address, void *out, size_t len)
{
	AUTO(freep) char *path = xasprintf("/proc/%d/mem", tid);
	AUTO(closep) int fd = open(path, O_RDONLY | O_CLOEXEC);

	return fd >= 0 && pread(fd, out, len, (off_t)address) == (ssize_t)len;
}

/* It compares names, as a stat of another kind of file could hang on its mount. */
static bool is_tty(const struct survey *s, pid_t tid, int fd)
{
	AUTO(freep) char *path = xasprintf("/proc/%d/fd/%d", tid, fd);
	AUTO(freep) char *ours = xasprintf("/dev/pts/%u", minor(s->tty));
	char target[32] = "";

	return readlink(path, target, sizeof target - 1) > 0 &&
	       (streq(target, ours) || streq(target, "/dev/tty"));
}

static enum thread_wait wait_on(bool tty, bool anything_else)
{
	return !tty ? WAITS_ELSEWHERE : anything_else ? WAITS_ON_TTY_TOO : WAITS_ON_TTY;
}

static enum thread_wait judge_select(const struct survey *s, pid_t tid, const unsigned long *args)
{
	unsigned long set[FDS_MAX / LONG_BIT] = { 0 };
	int count = MIN((int)args[0], FDS_MAX);
	bool tty = false, other = args[4] || args[2] || (int)args[0] > FDS_MAX;

	if (count <= 0 || !args[1])
		return WAITS_ELSEWHERE;
	if (!read_memory(tid, args[1], set,
	                 (size_t)(count + LONG_BIT - 1) / LONG_BIT * sizeof *set))
		return WAITS_HIDDEN;
	for (int fd = 0; fd < count; fd++)
		if (set[fd / LONG_BIT] >> fd % LONG_BIT & 1)
			*(is_tty(s, tid, fd) ? &tty : &other) = true;
	return wait_on(tty, other);
}

static enum thread_wait judge_poll(const struct survey *s, pid_t tid, const unsigned long *args,
                                   bool has_timeout)
{
	struct pollfd fds[FDS_MAX];
	size_t count = MIN((unsigned)args[1], FDS_MAX);
	bool tty = false, other = has_timeout || (unsigned)args[1] > FDS_MAX;

	if (!read_memory(tid, args[0], fds, count * sizeof *fds))
		return WAITS_HIDDEN;
	for (size_t i = 0; i < count; i++)
		if (fds[i].fd >= 0)
			*(fds[i].events & POLLIN && is_tty(s, tid, fds[i].fd) ? &tty : &other) =
			        true;
	return wait_on(tty, other);
}

/* fdinfo has a line "tfd: FD events: HEX ..." for each descriptor in the set. */
static enum thread_wait judge_epoll(const struct survey *s, pid_t tid, int epoll_fd)
{
	AUTO(freep) char *name = xasprintf("fdinfo/%d", epoll_fd);
	AUTO(buf_free) struct buf info = { 0 };

	if (!read_proc(tid, name, &info))
		return WAITS_HIDDEN;
	for (char *at = buf_str(&info); (at = strstr(at, "tfd:"));) {
		int fd = (int)strtol(at + strlen("tfd:"), &at, 10);
		const char *events = strchr(at, ':');

		if (events && strtoul(events + 1, NULL, 16) & POLLIN && is_tty(s, tid, fd))
			return WAITS_ON_TTY_TOO;
	}
	return WAITS_ELSEWHERE;
}

static enum thread_wait judge_thread(const struct survey *s, pid_t tid)
{
	AUTO(buf_free) struct buf text = { 0 };
	unsigned long args[SYSCALL_ARGS];
	char *at;

	if (!read_proc(tid, "syscall", &text))
		return WAITS_HIDDEN;
	long number = strtol(buf_str(&text), &at, 10);

	if (at == buf_str(&text)) /* "running" */
		return WAITS_ELSEWHERE;
	for (size_t i = 0; i < SYSCALL_ARGS; i++)
		args[i] = strtoul(at, &at, 16);
	switch (number) {
	case SYS_read:
	case SYS_readv:
	case SYS_splice:
		return wait_on(is_tty(s, tid, (int)args[0]), false);
#ifdef SYS_select
	case SYS_select:
#endif
	case SYS_pselect6:
		return judge_select(s, tid, args);
#ifdef SYS_poll
	case SYS_poll:
		return judge_poll(s, tid, args, (int)args[2] >= 0);
#endif
	case SYS_ppoll:
		return judge_poll(s, tid, args, args[2]);
#ifdef SYS_epoll_wait
	case SYS_epoll_wait:
#endif
#ifdef SYS_epoll_pwait2
	case SYS_epoll_pwait2:
#endif
	case SYS_epoll_pwait:
		return judge_epoll(s, tid, (int)args[0]);
	case SYS_io_uring_enter:
	case SYS_restart_syscall:
		return WAITS_HIDDEN;
	default:
		return WAITS_ELSEWHERE;
	}
}

static void survey_process(struct survey *s, pid_t pid)
{
	AUTO(freep) char *folder = xasprintf("/proc/%d/task", pid);
	AUTO(strv_free) struct strv tids = { 0 };
	bool may_read = getpgid(pid) == s->foreground_group;

	file_list(folder, &tids);
	for (size_t i = 0; i < tids.count && s->threads++ < THREADS_MAX; i++) {
		pid_t tid = (pid_t)strtol(tids.items[i], NULL, 10), child;
		AUTO(buf_free) struct buf children = { 0 };
		struct process_stat stat;

		if (tid <= 0 || process_stat(tid, &stat) < 0 || strchr("ZTt", stat.state))
			continue;
		enum thread_wait wait =
		        may_read && stat.state == 'S' ? judge_thread(s, tid) : WAITS_ELSEWHERE;
		size_t before = s->independent;

		read_proc(tid, "children", &children);
		for (char *at = buf_str(&children); (child = (pid_t)strtol(at, &at, 10)) > 0;)
			survey_process(s, child);
		s->waits[wait]++;
		s->independent +=
		        stat.state != 'S' || s->independent == before || wait >= WAITS_ON_TTY_TOO;
	}
}

/* A program that has turned off line editing or the echo wants input. Otherwise it is in read() if
 * a read of no bytes is refused, as a tty serves one reader at a time. */
static enum tty_reader ask_tty(const struct survey *s)
{
	AUTO(freep) char *path = xasprintf("/dev/pts/%u", minor(s->tty));
	AUTO(closep) int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	struct termios modes;
	char none;

	if (fd < 0 || tcgetattr(fd, &modes) < 0)
		return TTY_NOT_READ;
	if (modes.c_lflag & ICANON && read(fd, &none, 0) < 0 && errno == EAGAIN)
		return s->independent == 1 ? TTY_BLOCKED : TTY_WATCHED;
	return modes.c_lflag & ICANON && modes.c_lflag & ECHO ? TTY_NOT_READ : TTY_WATCHED;
}

enum tty_reader tty_reader_observe(struct process root)
{
	struct process_stat stat;

	if (process_stat(root.pid, &stat) < 0 || stat.start_ticks != root.start_ticks ||
	    major(stat.tty) != PTS_MAJOR)
		return TTY_NOT_READ;
	struct survey s = { .tty = stat.tty, .foreground_group = stat.foreground_group };

	survey_process(&s, root.pid);
	if (s.waits[WAITS_ON_TTY] && s.independent == 1)
		return TTY_BLOCKED;
	if (s.waits[WAITS_ON_TTY] || s.waits[WAITS_ON_TTY_TOO])
		return TTY_WATCHED;
	return s.waits[WAITS_HIDDEN] ? ask_tty(&s) : TTY_NOT_READ;
}
