#include "proto/endpoint/child.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "proto/endpoint/launch.h"
#include "proto/lib/clock.h"
#include "proto/lib/fd.h"
#include "proto/lib/process.h"

enum { ERR_KEPT = 4 * KIB, PIECE = 64 * KIB, GRACE_MS = 1000 };

void child_result_free(struct child_result *r)
{
	buf_free(&r->out);
	buf_free(&r->err);
	r->status = 0;
}

/* Relative entries are skipped: they would run what a repository has put in its own folder. */
static char *find_program(const char *name, const char *path)
{
	if (strchr(name, '/'))
		return xstrdup(name);
	while (*path) {
		size_t len = strcspn(path, ":");
		char *file = xasprintf("%.*s/%s", (int)len, path, name);
		struct stat st;

		if (*path == '/' && stat(file, &st) == 0 && S_ISREG(st.st_mode) &&
		    access(file, X_OK) == 0)
			return file;
		free(file);
		path += len + (path[len] == ':');
	}
	return NULL;
}

struct launch {
	const struct child_request *request;
	const char *program;
	char *const *env;
	int stdio[3];
	volatile int failure; /* written by the child, which shares our memory until its exec */
};

/* System calls only. Descriptors go before the directory is entered, which may hang. */
static __attribute__((noreturn, noinline)) void become(struct launch *l)
{
	const struct child_request *r = l->request;

	setsid();
	for (int fd = 0; fd < 3; fd++)
		dup2(l->stdio[fd], fd);
	launch_close_others(3, NULL, 0);
	launch_reset_process();
	umask(r->umask ? *r->umask : 022);
	if (r->ends_with_us)
		prctl(PR_SET_PDEATHSIG, SIGTERM);
	if (chdir(r->directory ? r->directory : "/") < 0) {
		l->failure = ENOTDIR;
	} else {
		execve(l->program, (char *const *)r->argv, l->env);
		l->failure = errno;
	}
	_exit(127);
}

/* fork would stop the event loop while it copied padi's mappings, and posix_spawn sets neither a
 * umask nor limits. Returns the pid. */
static pid_t start(struct launch *l)
{
	sigset_t all, before;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	pid_t pid = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
	if (pid == 0)
		become(l); /* NOLINT(clang-analyzer-unix.Vfork) */
	if (pid < 0)
		pid = -errno;
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return pid;
}

/* Read what is there, up to most. The end of the input switches p off. */
static void take(struct pollfd *p, struct buf *into, size_t most)
{
	if (!p->revents)
		return;
	ssize_t n = read(p->fd, buf_reserve(into, most), most);
	if (n > 0)
		into->len += (size_t)n;
	else if (n == 0 || errno != EINTR)
		p->fd = -1;
}

static int collect(const struct child_request *r, int pidfd, int out, int err,
                   struct child_result *result)
{
	struct pollfd p[] = { { out, POLLIN, 0 }, { err, POLLIN, 0 }, { pidfd, POLLIN, 0 } };
	int64_t deadline_ms = clock_now_ms() + r->timeout_ms;

	for (bool ended = false;;) {
		if (poll(p, COUNT(p), clock_left_ms(deadline_ms)) < 0) {
			if (errno != EINTR)
				return -errno;
			continue;
		}
		/* Once it is known to have ended, one more read empties each pipe. */
		take(&p[0], &result->out, ended ? MIB : PIECE);
		take(&p[1], &result->err, ended ? MIB : PIECE);
		if (result->err.len > ERR_KEPT)
			buf_drop(&result->err, result->err.len - ERR_KEPT);
		if (result->out.len > r->output_max) {
			result->out.len = r->output_max;
			return -EFBIG;
		}
		if (ended)
			return 0;
		ended = p[2].revents;
		if (!ended && clock_now_ms() >= deadline_ms)
			return -ETIMEDOUT;
	}
}

/* The group's number is safe to use, as its leader has not been reaped. SIGTERM comes first so
 * that git can remove its locks. */
static void end_group(pid_t pid, int pidfd)
{
	kill(-pid, SIGTERM);
	if (pidfd >= 0)
		fd_await(pidfd, POLLIN, clock_now_ms() + GRACE_MS);
	kill(-pid, SIGKILL);
}

static int reap(pid_t pid)
{
	int status = 0;

	while (waitpid(pid, &status, 0) < 0)
		if (errno != EINTR)
			return 127;
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static void close_pair(int (*pair)[2])
{
	closep(&(*pair)[0]);
	closep(&(*pair)[1]);
}

int child_run(const struct child_request *r, struct child_result *result)
{
	const char *path = r->env ? env_get(r->env, "PATH") : getenv("PATH");
	AUTO(freep) char *program = find_program(r->argv[0], path ? path : "/usr/bin:/bin");
	AUTO(close_pair) int out[2] = { -1, -1 };
	AUTO(close_pair) int err[2] = { -1, -1 };

	child_result_free(result);
	if (!program)
		return -ENOENT;
	AUTO(closep) int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
	if (nothing < 0 || pipe2(out, O_CLOEXEC) < 0 || pipe2(err, O_CLOEXEC) < 0)
		return -errno;

	struct launch launch = {
		.request = r,
		.program = program,
		.env = r->env ? r->env->items : environ,
		.stdio = { r->input ? *r->input : nothing, out[1], err[1] },
	};
	pid_t pid = start(&launch);
	if (pid < 0)
		return pid;
	closep(&out[1]);
	closep(&err[1]);

	AUTO(closep) int pidfd = process_open_pid(pid);
	int rc = launch.failure ? -launch.failure
	         : pidfd < 0    ? pidfd
	                        : collect(r, pidfd, out[0], err[0], result);
	if (rc < 0)
		end_group(pid, pidfd);
	result->status = reap(pid);
	return rc;
}
