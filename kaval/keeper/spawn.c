#include "kaval/keeper/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "kaval/keeper/fdstore.h"
#include "kaval/keeper/job_control.h"
#include "proto/endpoint/inherit_env_limits.h"
#include "proto/endpoint/launch.h"
#include "proto/lib/fd.h"
#include "proto/store/layout.h"

static void report(int pipe, struct keeper_failure failure)
{
	fd_write_all(pipe, (struct bytes){ (const uint8_t *)&failure, sizeof failure });
}

static _Noreturn void fail_child(int pipe, struct keeper_failure failure, const char *what)
{
	/* Print it on the terminal too, in case the worker that reads the pipe has died. */
	if (what)
		dprintf(STDERR_FILENO, "kolu: %s: %s\n", what, strerror(failure.error));
	report(pipe, failure);
	_exit(127);
}

/* Another daemon may hold this terminal already. The flag makes any worker close it. */
static void mark_released(int store)
{
	uint32_t yes = true;
	ssize_t written UNUSED = pwrite(store, &yes, sizeof yes, offsetof(struct store, released));
}

/* Take count strings off the front of *text, as a list for exec. NULL if there are fewer. */
static char **take_strings(struct bytes *text, size_t count)
{
	char **list = count <= text->len ? xcalloc(count + 1, sizeof *list) : NULL;

	for (size_t i = 0; list && i < count; i++) {
		const uint8_t *end = memchr(text->ptr, 0, text->len);

		if (!end) {
			free(list);
			return NULL;
		}
		list[i] = (char *)text->ptr;
		*text = bytes_skip(*text, (size_t)(end - text->ptr) + 1);
	}
	return list;
}

static bool set_controlling_tty(int master)
{
	int tty = setsid() < 0 ? -1 : ioctl(master, TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC);

	return tty >= 0 && ioctl(tty, TIOCSCTTY, 0) == 0 && dup2(tty, STDIN_FILENO) >= 0 &&
	       dup2(tty, STDOUT_FILENO) >= 0 && dup2(tty, STDERR_FILENO) >= 0;
}

/* Replace a path by /proc/self/fd/N, which the program inherits. Scripts use numbers below 10. */
static void hide_path(char **path)
{
	AUTO(closep) int file = open(*path, O_RDONLY | O_CLOEXEC);
	int inherited = file < 0 ? -1 : fcntl(file, F_DUPFD, 10);

	if (inherited >= 0)
		*path = xasprintf("/proc/self/fd/%d", inherited);
}

static _Noreturn void exec_child(const int *fds, int gate)
{
	int pipe = fds[KEEPER_FD_REPORT];
	int keep[] = { fds[KEEPER_FD_MASTER], fds[KEEPER_FD_STORE], fds[KEEPER_FD_ARGS], pipe,
		       gate };
	struct keeper_spawn_args args;
	struct buf file = { 0 };
	char go;

	launch_close_others(STDERR_FILENO + 1, keep, COUNT(keep));
	/* If the keeper dies before it opens the gate, nothing may run. */
	if (read(gate, &go, 1) != 1) {
		mark_released(fds[KEEPER_FD_STORE]);
		fail_child(pipe, (struct keeper_failure){ KEEPER_DIED, ECANCELED }, NULL);
	}
	if (!set_controlling_tty(fds[KEEPER_FD_MASTER]))
		fail_child(pipe, (struct keeper_failure){ KEEPER_FAILED_SETUP, errno }, NULL);

	struct keeper_failure malformed = { KEEPER_FAILED_SETUP, EINVAL };
	if (fd_read_all(fds[KEEPER_FD_ARGS], KEEPER_SPAWN_ARGS_MAX, &file) < 0 ||
	    file.len < sizeof args)
		fail_child(pipe, malformed, NULL);
	memcpy(&args, file.ptr, sizeof args);
	struct bytes text = bytes_skip(buf_bytes(&file), sizeof args);
	char **directory = take_strings(&text, 1), **ticket = take_strings(&text, 1);
	char **argv = take_strings(&text, args.argument_count);
	environ = take_strings(&text, args.variable_count);
	if (!directory || !ticket || !argv || !environ || !argv[0])
		fail_child(pipe, malformed, NULL);

	if (chdir(*directory) < 0)
		fail_child(pipe, (struct keeper_failure){ KEEPER_FAILED_DIRECTORY, errno },
		           *directory);
	if (**ticket && unlink(*ticket) < 0)
		fail_child(pipe, (struct keeper_failure){ KEEPER_WITHDRAWN, errno }, NULL);
	umask(args.umask);
	struct keeper_spawn_tail tail = { 0 };
	memcpy(&tail, text.ptr, MIN(text.len, sizeof tail));
	if (tail.hidden_argument && tail.hidden_argument < args.argument_count)
		hide_path(&argv[tail.hidden_argument]);
	if (tail.has_job_control)
		job_control_enable();
	launch_reset_process();
	if (tail.caller)
		inherit_from(tail.caller);
	execvp(argv[0], argv);
	fail_child(pipe, (struct keeper_failure){ KEEPER_FAILED_EXEC, errno }, argv[0]);
}

static int start_child(const char *id, int *fds)
{
	int pair[2];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) < 0)
		return -errno;
	AUTO(closep) int gate = pair[0];
	pid_t pid = fork();
	if (pid == 0)
		exec_child(fds, pair[1]);
	closep(&pair[1]);
	if (pid < 0)
		return -errno;

	struct process_stat stat;
	int rc = process_stat(pid, &stat);
	int pidfd = rc < 0 ? rc : process_open_pid(pid);
	if (pidfd < 0) {
		kill(pid, SIGKILL);
		waitpid(pid, NULL, 0);
		return pidfd;
	}
	closep(&fds[KEEPER_FD_ARGS]);
	fds[KEEPER_FD_PROCESS] = pidfd;

	struct process process = { .pid = pid, .start_ticks = stat.start_ticks };
	terminals_add(id, process, (struct exit_info){ 0 }, fds)->gate = fd_take(&gate);
	return 0;
}

void spawn_terminal(const char *id, int fds[static KEEPER_SPAWN_FDS])
{
	int rc = terminals_find(id) ? -EEXIST : start_child(id, fds);

	if (rc < 0)
		report(fds[KEEPER_FD_REPORT], (struct keeper_failure){ KEEPER_FAILED_SETUP, -rc });
}

void spawn_open_gate(struct keeper_terminal *t)
{
	fdstore_add(t);
	if (t->gate >= 0)
		send(t->gate, "", 1, MSG_NOSIGNAL);
	closep(&t->gate);
}
