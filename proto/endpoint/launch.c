#include "proto/endpoint/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "proto/endpoint/inherit_env_limits.h"
#include "proto/endpoint/systemd_service.h"
#include "proto/lib/fd.h"
#include "proto/lib/log.h"

static char own_directory[PATH_MAX];

static void find_own_directory(void)
{
	ssize_t len = readlink("/proc/self/exe", own_directory, sizeof own_directory - 1);
	char *slash = len > 0 ? strrchr(own_directory, '/') : NULL;

	if (slash)
		slash[slash == own_directory] = 0;
}

const char *launch_directory(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, find_own_directory);
	return own_directory;
}

static int open_program(const char *path)
{
	int fd = access(path, X_OK) < 0 ? -1 : open(path, O_PATH | O_CLOEXEC);

	return fd < 0 ? -errno : fd;
}

int launch_open(const char *directory, const char *program)
{
	AUTO(freep) char *path = xasprintf("%s/%s", directory, program);

	return open_program(path);
}

int launch_exec(const char *program, char *const *argv, struct error *err)
{
	AUTO(freep) char *path = xasprintf("%s/%s", launch_directory(), program);

	/* Any of these may be a close-on-exec placeholder for a closed one. It must stay open, or a
	 * socket would get its number. */
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		fcntl(fd, F_SETFD, 0);
	execv(path, argv);
	return FAIL_SYSTEM(err, "cannot run %s", path);
}

bool launch_track_program(pid_t pid, int *program)
{
	AUTO(freep) char *path = xasprintf("/proc/%d/exe", pid);
	int running = open_program(path);

	if (running >= 0) {
		closep(program);
		*program = running;
	}
	return running >= 0;
}

void launch_reset_process(void)
{
	static const uint64_t default_action[8]; /* all zeros, whatever the kernel's layout */
	sigset_t none;

	/* libc refuses to touch its own two signals, which posix_spawn leaves ignored. */
	for (int signo = 1; signo < NSIG; signo++)
		syscall(SYS_rt_sigaction, signo, default_action, NULL, NSIG / 8);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	fd_limit_restore();
}

void launch_close_others(int first, const int *keep, size_t count)
{
	for (;;) {
		int next = INT_MAX;

		for (size_t i = 0; i < count; i++)
			if (keep[i] >= first)
				next = MIN(next, keep[i]);
		if (next > first)
			syscall(SYS_close_range, first, next - 1, 0);
		if (next == INT_MAX)
			return;
		first = next + 1;
	}
}

/* The parent may have threads, so this allocates nothing. */
static _Noreturn void exec_daemon(int program, const char *const *argv, char *const *env, int log,
                                  int socket_fd, int lock)
{
	enum { ABOVE = LAUNCH_LOCK_FD + 1 };
	int null = open("/dev/null", O_RDWR | O_CLOEXEC);
	int fds[ABOVE] = { null, null, log < 0 ? null : log, socket_fd, lock };

	program = fcntl(program, F_DUPFD_CLOEXEC, ABOVE);
	for (int i = 0; i < ABOVE; i++)
		fds[i] = fcntl(fds[i], F_DUPFD_CLOEXEC, ABOVE);
	for (int i = 0; i < ABOVE; i++)
		dup2(fds[i], i);
	launch_close_others(ABOVE, &program, 1);
	setsid();
	launch_reset_process();
	inherit_reset_restrictions();
	if (chdir("/") == 0)
		fexecve(program, (char *const *)argv, env);
	_exit(127);
}

int launch(const struct root *root, enum daemon daemon, int program, bool trial, pid_t *pid_out)
{
	const char *argv[] = {
		daemon_process_name(daemon), "--state-root", root->path, "--link",
		trial ? "--trial" : NULL,    NULL,
	};
	int pair[2], status = 0;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, pair) < 0)
		return -errno;
	AUTO(closep) int ours = pair[0], theirs = pair[1];
	AUTO(closep)
	int log = service_is_managed() && log_is_journal()
	                  ? fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0)
	                  : root_open_log(root, daemon);
	AUTO(strv_free) struct strv env = { 0 };
	inherit_environment(&env);
	if (daemon == DAEMON_PADI && trial)
		service_add_variables(&env);
	pid_t pid = fork();
	if (pid < 0)
		return -errno;
	if (pid == 0) {
		pid_t grandchild = pid_out ? 0 : fork();

		if (grandchild == 0)
			exec_daemon(program, argv, env.items, log, theirs, root->lock_fd);
		_exit(grandchild < 0);
	}
	if (pid_out)
		*pid_out = pid;
	while (!pid_out && waitpid(pid, &status, 0) < 0 && errno == EINTR)
		continue;
	return status ? -EAGAIN : fd_take(&ours);
}

int launch_detached(const struct root *root, enum daemon daemon, int program)
{
	if (program >= 0)
		return launch(root, daemon, program, false, NULL);
	AUTO(closep) int on_disk = launch_open(launch_directory(), daemon_program(daemon));

	return on_disk < 0 ? on_disk : launch(root, daemon, on_disk, false, NULL);
}

void launch_in_place(const struct root *root, enum daemon daemon, int program, int resume_fd)
{
	AUTO(freep) char *number = xasprintf("%d", resume_fd);
	const char *argv[] = {
		daemon_process_name(daemon), "--state-root", root->path, "--resume", number, NULL,
	};
	AUTO(strv_free) struct strv env = { 0 };
	sigset_t none, blocked;

	inherit_environment(&env);
	service_add_variables(&env);
	fcntl(resume_fd, F_SETFD, 0);
	/* The new program must see the original limit. Its loader then needs a free descriptor
	 * below that limit: those that close on exec provide one, as they were among the first
	 * opened. */
	fd_limit_restore();
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, &blocked);
	fexecve(program, (char *const *)argv, env.items);

	int cause = errno;
	sigprocmask(SIG_SETMASK, &blocked, NULL);
	fd_limit_raise();
	errno = cause;
}

int launch_read_report(int socket_fd, enum daemon daemon, struct error *err)
{
	char report[sizeof err->message] = "";

	if (read(socket_fd, report, sizeof report - 1) <= 0)
		return FAIL(err, ERR_NOT_STARTED, "%s ended as it started; see %s%s",
		            daemon_program(daemon),
		            log_is_journal() ? "the journal" : daemon_name(daemon),
		            log_is_journal() ? "" : ".log in the state root");
	return streq(report, LAUNCH_READY) ? 0 : FAIL(err, ERR_NOT_STARTED, "%s", report);
}
