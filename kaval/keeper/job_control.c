#include "kaval/keeper/job_control.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "proto/endpoint/launch.h"
#include "proto/lib/fd.h"
#include "proto/lib/process.h"

static _Noreturn void exit_with(int pidfd)
{
	while (poll(&(struct pollfd){ pidfd, POLLIN, 0 }, 1, -1) < 1)
		continue;
	_exit(0);
}

/* Closing ready_fd says that the child has joined the leader's group. */
static _Noreturn void run_parent(pid_t leader, int leader_pidfd, int ready_fd)
{
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	prctl(PR_SET_NAME, "job-control");
	launch_close_others(0, (int[]){ leader_pidfd, ready_fd }, 2);
	if (chdir("/") < 0 || setpgid(0, 0) < 0)
		_exit(1);
	pid_t child = fork();

	if (child == 0)
		prctl(PR_SET_PDEATHSIG, SIGKILL); /* it may be stopped when the leader ends */
	else if (child > 0)
		setpgid(child, leader);
	close(ready_fd);
	exit_with(leader_pidfd);
}

void job_control_enable(void)
{
	pid_t leader = getpid();
	AUTO(closep) int pidfd = process_open_pid(leader);
	int ready[2];
	char byte;

	if (pidfd < 0 || pipe2(ready, O_CLOEXEC) < 0)
		return;
	/* Fork twice, so that the program finds no child that it has not started. */
	pid_t middle = fork();

	if (middle == 0 && fork() == 0)
		run_parent(leader, pidfd, ready[1]);
	if (middle == 0)
		_exit(0);
	close(ready[1]);
	if (middle > 0 && read(ready[0], &byte, 1) == 0)
		waitpid(middle, NULL, 0);
	close(ready[0]);
}
