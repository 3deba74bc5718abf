#include "clients/remote/helper.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "proto/lib/fd.h"
#include "proto/lib/process.h"

enum { CELL_GRID_SIZE = 256 * KIB, NOT_RUN = 127 };

struct reaping {
	pid_t pid;
	int report;
};

void helper_thread(void *(*run)(void *context), void *context)
{
	sigset_t all, before;
	pthread_t thread;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	if (pthread_create(&thread, NULL, run, context) != 0)
		abort();
	pthread_detach(thread);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void *reap(void *context)
{
	AUTO(freep) struct reaping *r = context;
	int raw = W_EXITCODE(UINT8_MAX, 0); /* stays if our parent left SIGCHLD ignored */

	waitpid(r->pid, &raw, 0);
	uint8_t status = (uint8_t)(WIFEXITED(raw) ? WEXITSTATUS(raw) : 128 + WTERMSIG(raw));
	send(r->report, &status, 1, MSG_NOSIGNAL);
	close(r->report);
	return NULL;
}

static int spawn(const struct helper_plan *plan, pid_t *pid)
{
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t none, defaults;

	posix_spawn_file_actions_init(&actions);
	for (int i = 0; i < (int)COUNT(plan->fds); i++) {
		if (plan->fds[i] < 0)
			posix_spawn_file_actions_addopen(&actions, i, "/dev/null", O_RDWR, 0);
		else
			posix_spawn_file_actions_adddup2(&actions, plan->fds[i], i);
	}
	sigemptyset(&none);
	sigfillset(&defaults);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setsigdefault(&attributes, &defaults);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
	                                              (plan->detached ? POSIX_SPAWN_SETSID : 0));
	int rc = posix_spawnp(pid, plan->program ? plan->program : plan->argv[0], &actions,
	                      &attributes, plan->argv, plan->env ? plan->env : environ);
	posix_spawnattr_destroy(&attributes);
	posix_spawn_file_actions_destroy(&actions);
	return -rc;
}

int helper_start(const struct helper_plan *plan, struct helper *out)
{
	int pair[2];
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) < 0)
		return -errno;
	AUTO(closep) int ours = pair[0], theirs = pair[1];
	int rc = spawn(plan, &pid);
	if (rc < 0)
		return rc;
	*out = (struct helper){ pid, process_open_pid(pid), fd_take(&ours), plan->detached };

	struct reaping *r = xcalloc(1, sizeof *r);
	*r = (struct reaping){ pid, fd_take(&theirs) };
	helper_thread(reap, r);
	return 0;
}

int helper_finish(struct helper *h, int64_t deadline_ms)
{
	uint8_t status;

	if (fd_await(h->ended, POLLIN, deadline_ms) == 0 && read(h->ended, &status, 1) == 1)
		return status;
	/* While it lives, the group of that number is its own: a wrapper's ssh, or ssh's proxy. */
	if (h->detached && process_signal(h->pidfd, 0) == 0)
		kill(-h->pid, SIGTERM);
	process_signal(h->pidfd, SIGKILL);
	return -1;
}

void helper_leave(struct helper *h)
{
	closep(&h->pidfd);
	closep(&h->ended);
}

int helper_sheet_new(void)
{
	int sheet = memfd_create("output", MFD_CLOEXEC | MFD_ALLOW_SEALING);

	if (sheet >= 0 && ftruncate(sheet, CELL_GRID_SIZE) == 0)
		fcntl(sheet, F_ADD_SEALS, F_SEAL_GROW | F_SEAL_SHRINK);
	return sheet;
}

void helper_sheet_read(int sheet, struct buf *out)
{
	off_t written = lseek(sheet, 0, SEEK_CUR);
	size_t len = (size_t)MIN(MAX(written, 0), CELL_GRID_SIZE);
	ssize_t n = pread(sheet, buf_reserve(out, len), len, 0);

	out->len += (size_t)MAX(n, 0);
}

int helper_ask(struct helper_plan plan, int64_t deadline_ms, struct buf *out)
{
	AUTO(helper_leave) struct helper h = HELPER_NONE;
	AUTO(closep) int sheet = helper_sheet_new();

	plan.fds[STDOUT_FILENO] = sheet;
	if (helper_start(&plan, &h) < 0)
		return NOT_RUN;
	int status = helper_finish(&h, deadline_ms);
	helper_sheet_read(sheet, out);
	return status;
}
