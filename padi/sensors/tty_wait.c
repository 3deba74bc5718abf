/* Each thread of the root process and its descendants is classified by the system call in which it
 * is blocked. The kernel shows that call only to a process that may trace the thread. Under Yama's
 * ptrace_scope it still shows the kernel function in which the thread sleeps (wchan), and for sudo
 * not even that. The last resort is the tty's modes. */
#include "padi/sensors/tty_wait.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <termios.h>
#include <unistd.h>

#include "proto/lib/fd.h"
#include "proto/lib/file.h"

enum { THREADS_MAX = 512, FDS_MAX = 64, SYSCALL_ARGS = 6, PROC_FILE_MAX = 64 * KIB };
enum { PTS_MAJOR = 136 };

enum fd_kind { FD_OTHER, FD_TTY, FD_SOCKET, FD_INOTIFY };
enum thread_wait { WAITS_ELSEWHERE, WAITS_UNKNOWN, WAITS_ON_TTY_TOO, WAITS_ON_TTY, WAIT_KINDS };

struct thread_scan {
	dev_t tty;
	pid_t foreground_group;
	bool may_trace;
	bool has_socket; /* a foreground process has a socket open */
	size_t threads;
	size_t waits[WAIT_KINDS]; /* how many threads wait in each way */
	/* Threads that could print without input. A sleeping thread that has a child is assumed to
	 * be waiting for that child. */
	size_t independent;
};

static bool read_memory(pid_t tid, unsigned long address, void *out, size_t len)
{
	AUTO(freep) char *path = xasprintf("/proc/%d/mem", tid);
	AUTO(closep) int fd = open(path, O_RDONLY | O_CLOEXEC);

	return fd >= 0 && pread(fd, out, len, (off_t)address) == (ssize_t)len;
}

/* Link targets are compared, because a stat of an ordinary file could hang on its mount. */
static enum fd_kind kind_of(const struct thread_scan *s, pid_t tid, int fd)
{
	AUTO(freep) char *link = xasprintf("fd/%d", fd), *target = process_read_link(tid, link);
	AUTO(freep) char *ours = xasprintf("/dev/pts/%u", minor(s->tty));

	if (!target)
		return FD_OTHER;
	if (streq(target, ours) || streq(target, "/dev/tty"))
		return FD_TTY;
	if (starts_with(target, "socket:"))
		return FD_SOCKET;
	return streq(target, "anon_inode:inotify") ? FD_INOTIFY : FD_OTHER;
}

static bool has_open(const struct thread_scan *s, pid_t tid, enum fd_kind kind)
{
	for (int fd = 0; fd < FDS_MAX; fd++)
		if (kind_of(s, tid, fd) == kind)
			return true;
	return false;
}

static enum thread_wait wait_on(bool tty, bool anything_else)
{
	return !tty ? WAITS_ELSEWHERE : anything_else ? WAITS_ON_TTY_TOO : WAITS_ON_TTY;
}

static enum thread_wait classify_select(const struct thread_scan *s, pid_t tid,
                                        const unsigned long *args)
{
	unsigned long set[FDS_MAX / LONG_BIT] = { 0 };
	int count = MIN((int)args[0], FDS_MAX);
	bool tty = false, other = args[4] || args[2] || (int)args[0] > FDS_MAX;

	if (count <= 0 || !args[1])
		return WAITS_ELSEWHERE;
	if (!read_memory(tid, args[1], set,
	                 (size_t)(count + LONG_BIT - 1) / LONG_BIT * sizeof *set))
		return WAITS_UNKNOWN;
	for (int fd = 0; fd < count; fd++)
		if (set[fd / LONG_BIT] >> fd % LONG_BIT & 1)
			*(kind_of(s, tid, fd) == FD_TTY ? &tty : &other) = true;
	return wait_on(tty, other);
}

static enum thread_wait classify_poll(const struct thread_scan *s, pid_t tid,
                                      const unsigned long *args, bool has_timeout)
{
	struct pollfd fds[FDS_MAX];
	size_t count = MIN((unsigned)args[1], FDS_MAX);
	bool tty = false, other = has_timeout || (unsigned)args[1] > FDS_MAX;

	if (!read_memory(tid, args[0], fds, count * sizeof *fds))
		return WAITS_UNKNOWN;
	for (size_t i = 0; i < count; i++)
		if (fds[i].events & POLLIN && kind_of(s, tid, fds[i].fd) == FD_TTY)
			tty = true;
		else if (fds[i].fd >= 0)
			other = true;
	return wait_on(tty, other);
}

/* fdinfo has a line "tfd: FD events: HEX ..." for each descriptor in the set. */
static enum thread_wait classify_epoll(const struct thread_scan *s, pid_t tid, int epoll_fd)
{
	AUTO(freep) char *name = xasprintf("fdinfo/%d", epoll_fd);
	AUTO(buf_free) struct buf info = { 0 };

	if (process_read(tid, name, PROC_FILE_MAX, &info) < 0)
		return WAITS_UNKNOWN;
	for (char *at = buf_str(&info); (at = strstr(at, "tfd:"));) {
		int fd = (int)strtol(at + strlen("tfd:"), &at, 10);
		const char *events = strchr(at, ':');

		if (events && strtoul(events + 1, NULL, 16) & POLLIN &&
		    kind_of(s, tid, fd) == FD_TTY)
			return WAITS_ON_TTY_TOO;
	}
	return WAITS_ELSEWHERE;
}

/* A read of a tty sleeps in wait_woken, but so does one of a TCP socket or of inotify. */
static enum thread_wait classify_wchan(const struct thread_scan *s, pid_t tid)
{
	AUTO(buf_free) struct buf name = { 0 };

	process_read(tid, "wchan", PROC_FILE_MAX, &name);
	if (streq(buf_str(&name), "do_wait") || strstr(buf_str(&name), "nanosleep"))
		return WAITS_ELSEWHERE;
	if (!streq(buf_str(&name), "wait_woken"))
		return WAITS_UNKNOWN;
	return wait_on(has_open(s, tid, FD_TTY),
	               has_open(s, tid, FD_SOCKET) || has_open(s, tid, FD_INOTIFY));
}

/* A poll that was interrupted by a suspend or a stop continues as restart_syscall, with the same
 * arguments. So do sleeps and futexes, hence the check of wchan. */
static enum thread_wait classify_restart(const struct thread_scan *s, pid_t tid,
                                         const unsigned long *args)
{
	AUTO(buf_free) struct buf name = { 0 };

	if (process_read(tid, "wchan", PROC_FILE_MAX, &name) < 0 || !strstr(buf_str(&name), "poll"))
		return WAITS_UNKNOWN;
	return classify_poll(s, tid, args, (int)args[2] >= 0);
}

static enum thread_wait classify_thread(const struct thread_scan *s, pid_t tid)
{
	AUTO(buf_free) struct buf text = { 0 };
	unsigned long args[SYSCALL_ARGS];
	char *at;

	if (!s->may_trace || process_read(tid, "syscall", PROC_FILE_MAX, &text) < 0)
		return classify_wchan(s, tid);
	long number = strtol(buf_str(&text), &at, 10);

	if (at == buf_str(&text)) /* "running" */
		return WAITS_ELSEWHERE;
	for (size_t i = 0; i < SYSCALL_ARGS; i++)
		args[i] = strtoul(at, &at, 16);
	switch (number) {
	case SYS_read:
	case SYS_readv:
	case SYS_splice:
		return wait_on(kind_of(s, tid, (int)args[0]) == FD_TTY, false);
#ifdef SYS_select
	case SYS_select:
#endif
	case SYS_pselect6:
		return classify_select(s, tid, args);
#ifdef SYS_poll
	case SYS_poll:
		return classify_poll(s, tid, args, (int)args[2] >= 0);
#endif
	case SYS_ppoll:
		return classify_poll(s, tid, args, args[2]);
#ifdef SYS_epoll_wait
	case SYS_epoll_wait:
#endif
#ifdef SYS_epoll_pwait2
	case SYS_epoll_pwait2:
#endif
	case SYS_epoll_pwait:
		return classify_epoll(s, tid, (int)args[0]);
	case SYS_restart_syscall:
		return classify_restart(s, tid, args);
	case SYS_io_uring_enter:
		return WAITS_UNKNOWN;
	default:
		return WAITS_ELSEWHERE;
	}
}

static void scan_process(struct thread_scan *s, pid_t pid)
{
	AUTO(process_list_free) struct process_list threads = { 0 };
	bool in_foreground = getpgid(pid) == s->foreground_group;

	s->has_socket |= in_foreground && has_open(s, pid, FD_SOCKET);
	process_list_threads(pid, &threads);
	for (size_t i = 0; i < threads.count && s->threads++ < THREADS_MAX; i++) {
		AUTO(process_list_free) struct process_list children = { 0 };
		pid_t tid = threads.pids[i];
		struct process_stat stat;

		if (process_stat(tid, &stat) < 0 || strchr("ZTt", stat.state))
			continue;
		/* Job control does not stop a reader without a controlling tty (setsid). */
		bool may_read = in_foreground || !stat.tty;
		enum thread_wait wait =
		        may_read && stat.state == 'S' ? classify_thread(s, tid) : WAITS_ELSEWHERE;
		size_t before = s->independent;

		process_list_children(tid, &children);
		for (size_t k = 0; k < children.count; k++)
			scan_process(s, children.pids[k]);
		s->waits[wait]++;
		s->independent +=
		        stat.state != 'S' || s->independent == before || wait >= WAITS_ON_TTY_TOO;
	}
}

static bool read_modes(const struct thread_scan *s, struct termios *out)
{
	AUTO(freep) char *path = xasprintf("/dev/pts/%u", minor(s->tty));
	AUTO(closep) int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);

	return fd >= 0 && tcgetattr(fd, out) == 0;
}

/* A program that has turned off line editing or the echo wants input. */
static enum tty_wait classify_modes(const struct thread_scan *s)
{
	struct termios modes;

	if (!read_modes(s, &modes))
		return TTY_NOT_READ;
	return modes.c_lflag & ICANON && modes.c_lflag & ECHO ? TTY_NOT_READ : TTY_WATCHED;
}

/* The setting is read instead of tried, because Yama writes each refusal to the kernel's log. */
static bool yama_allows_tracing(void)
{
	AUTO(buf_free) struct buf scope = { 0 };

	return file_read("/proc/sys/kernel/yama/ptrace_scope", PROC_FILE_MAX, &scope) < 0 ||
	       *buf_str(&scope) == '0';
}

static bool scan_terminal(struct process root, struct thread_scan *out)
{
	struct process_stat stat;

	if (process_stat(root.pid, &stat) < 0 || stat.start_ticks != root.start_ticks ||
	    major(stat.tty) != PTS_MAJOR)
		return false;
	*out = (struct thread_scan){ .tty = stat.tty,
		                     .foreground_group = stat.foreground_group,
		                     .may_trace = yama_allows_tracing() };
	scan_process(out, root.pid);
	return true;
}

bool tty_wait_ignores_lines(struct process root)
{
	struct thread_scan s;
	struct termios modes;

	return scan_terminal(root, &s) && read_modes(&s, &modes) && modes.c_lflag & ICANON &&
	       !s.waits[WAITS_ON_TTY] && !s.waits[WAITS_ON_TTY_TOO] && !s.waits[WAITS_UNKNOWN];
}

enum tty_wait tty_wait_detect(struct process root)
{
	struct thread_scan s;

	if (!scan_terminal(root, &s))
		return TTY_NOT_READ;
	if (s.waits[WAITS_ON_TTY] && s.independent == 1)
		return TTY_BLOCKED;
	if (s.waits[WAITS_ON_TTY] || s.waits[WAITS_ON_TTY_TOO])
		return TTY_WATCHED;
	/* tmux, and ssh on a shared connection, pass the tty over a socket for a server to read. */
	if (s.waits[WAITS_UNKNOWN] || s.has_socket)
		return classify_modes(&s);
	return TTY_NOT_READ;
}
