#include "kaval/keeper/reap.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* From <linux/pidfd.h> and <linux/wait.h>, which are too old on the systems we build for. */
struct pidfd_exit_info {
	uint64_t mask;
	uint32_t unused[13];
	int32_t wait_status;
};
#define GET_INFO _IOWR(0xff, 11, struct pidfd_exit_info)
enum { INFO_EXIT = 1 << 3, WAIT_BY_PIDFD = 3 };

static struct exit_info from_status(int status)
{
	if (WIFSIGNALED(status))
		return (struct exit_info){ EXIT_BY_SIGNAL, WTERMSIG(status) };
	return (struct exit_info){ EXIT_BY_CODE, WEXITSTATUS(status) };
}

/* Linux 6.15 keeps the status for whoever holds a pidfd, once the parent has reaped. */
static bool status_from_pidfd(int pidfd, int *status)
{
	struct pidfd_exit_info info = { .mask = INFO_EXIT };

	if (ioctl(pidfd, GET_INFO, &info) < 0 || !(info.mask & INFO_EXIT))
		return false;
	*status = info.wait_status;
	return true;
}

/* /proc has a zombie's status, but shows 0 for a process that we may not inspect. So a 0 counts
 * only if /proc/PID/io, which needs the same permission, is readable. */
static bool status_from_proc(struct process process, int *status)
{
	AUTO(freep) char *io_path = xasprintf("/proc/%d/io", process.pid);
	struct process_stat stat;

	if (process_stat(process.pid, &stat) < 0 || stat.start_ticks != process.start_ticks)
		return false;
	*status = stat.wait_status;
	return stat.wait_status || access(io_path, R_OK) == 0;
}

struct exit_info reap(int pidfd, struct process process)
{
	siginfo_t info = { 0 };
	int status;

	if (waitid((idtype_t)WAIT_BY_PIDFD, (id_t)pidfd, &info, WEXITED | WNOHANG) == 0 &&
	    info.si_pid)
		return (struct exit_info){ info.si_code == CLD_EXITED ? EXIT_BY_CODE
			                                              : EXIT_BY_SIGNAL,
			                   info.si_status };
	if (status_from_proc(process, &status) || status_from_pidfd(pidfd, &status))
		return from_status(status);
	return (struct exit_info){ EXIT_NOT_KNOWN, 0 };
}

const char *reap_describe(struct exit_info exit_info)
{
	static char text[64];

	if (exit_info.kind == EXIT_BY_CODE)
		snprintf(text, sizeof text, "exited with status %d", exit_info.value);
	else if (exit_info.kind == EXIT_BY_SIGNAL)
		snprintf(text, sizeof text, "was killed by signal %d", exit_info.value);
	else
		return "ended";
	return text;
}

bool reap_was_killed(struct exit_info exit_info)
{
	int signo = exit_info.value;

	return exit_info.kind == EXIT_BY_SIGNAL && signo != SIGSEGV && signo != SIGBUS &&
	       signo != SIGILL && signo != SIGFPE && signo != SIGABRT && signo != SIGSYS &&
	       signo != SIGTRAP;
}
