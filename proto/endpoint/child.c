#include "proto/endpoint/child.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "proto/endpoint/launch.h"
#include "proto/lib/clock.h"
#include "proto/lib/fd.h"
#include "proto/lib/process.h"
#include "proto/lib/thread.h"

enum { ERR_KEPT = 4 * KIB, READ_SIZE = 64 * KIB, CAPTURE_SIZE = 256 * KIB, GRACE_MS = 1000 };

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

/* Runs after vfork, so it makes only system calls. *failure is in the memory that it shares with
 * the parent. Descriptors are closed before chdir, which may hang. */
static __attribute__((noreturn, noinline)) void exec_child(const struct child_request *r,
                                                           const char *program, const int *stdio,
                                                           volatile int *failure)
{
	char *const *argv = (char *const *)r->argv, *const *env = r->env ? r->env->items : environ;

	if (r->mode != CHILD_FOREGROUND)
		setsid();
	for (int fd = 0; fd < 3; fd++)
		dup2(stdio[fd] < 0 ? stdio[3] : stdio[fd], fd);
	launch_reset_process();
	if (r->ends_with_us)
		prctl(PR_SET_PDEATHSIG, SIGTERM);
	if (r->mode == CHILD_ISOLATED) {
		launch_close_others(3, NULL, 0);
		umask(r->umask ? *r->umask : 022);
		if (chdir(r->directory ? r->directory : "/") < 0) {
			*failure = ENOTDIR;
			_exit(127);
		}
	}
	(r->mode == CHILD_ISOLATED ? execve : execvpe)(program, argv, env);
	*failure = errno;
	_exit(127);
}

/* fork would stop the event loop while it copied padi's mappings, and posix_spawn sets neither a
 * umask nor limits. Returns the pid. */
static pid_t spawn(const struct child_request *r, const char *program, const int *stdio,
                   volatile int *failure)
{
	sigset_t all, before;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	pid_t pid = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
	if (pid == 0)
		exec_child(r, program, stdio, failure); /* NOLINT(clang-analyzer-unix.Vfork) */
	if (pid < 0)
		pid = -errno;
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return pid;
}

/* If SIGCHLD is ignored, the kernel discards the status, and this returns 255. */
static int reap(struct child *c)
{
	int status = W_EXITCODE(255, 0);

	while (waitpid(c->pid, &status, 0) < 0 && errno == EINTR)
		continue;
	closep(&c->pidfd);
	c->pid = 0;
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

/* The group's number is safe to use while its leader has not been reaped. SIGTERM comes first so
 * that git can remove its locks. */
static void terminate(const struct child *c)
{
	if (c->leads_group && kill(-c->pid, SIGTERM) == 0 && c->pidfd >= 0)
		fd_await(c->pidfd, POLLIN, clock_now_ms() + GRACE_MS);
	kill(c->leads_group ? -c->pid : c->pid, SIGKILL);
}

int child_start(const struct child_request *r, const int stdio[static 3], struct child *out)
{
	const char *name = r->program ? r->program : r->argv[0];
	const char *path = r->env ? env_get(r->env, "PATH") : getenv("PATH");
	AUTO(freep)
	char *program = r->mode == CHILD_ISOLATED
	                        ? find_program(name, path ? path : "/usr/bin:/bin")
	                        : xstrdup(name);
	volatile int failure = 0;

	if (!program)
		return -ENOENT;
	AUTO(closep) int null = open("/dev/null", O_RDWR | O_CLOEXEC);
	pid_t pid = null < 0 ? -errno
	                     : spawn(r, program, (int[]){ stdio[0], stdio[1], stdio[2], null },
	                             &failure);
	if (pid < 0)
		return pid;
	closep(&null); /* so that there is a descriptor for the pidfd */
	*out = (struct child){ pid, process_open_pid(pid), r->mode != CHILD_FOREGROUND };
	/* ESRCH means that it has ended already, while SIGCHLD is ignored. */
	int rc = failure ? -failure : out->pidfd == -ESRCH ? 0 : MIN(out->pidfd, 0);
	if (rc < 0) {
		terminate(out);
		reap(out);
	}
	return rc;
}

int child_wait(struct child *c, int64_t deadline_ms)
{
	if (c->pidfd < 0 || fd_await(c->pidfd, POLLIN, deadline_ms) == 0)
		return reap(c);
	terminate(c);
	return -1;
}

static void *reap_and_free(void *child)
{
	reap(child);
	free(child);
	return NULL;
}

void child_release(struct child *c)
{
	if (c->pid)
		thread_spawn(reap_and_free, memcpy(xcalloc(1, sizeof *c), c, sizeof *c));
	c->pid = 0;
}

/* At the end of the input, p is switched off. */
static void read_pipe(struct pollfd *p, struct buf *into, size_t most)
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

	for (bool ended = pidfd < 0;;) {
		if (poll(p, COUNT(p), clock_left_ms(deadline_ms)) < 0) {
			if (errno != EINTR)
				return -errno;
			continue;
		}
		/* Once the child has ended, one more read empties each pipe. */
		read_pipe(&p[0], &result->out, ended ? MIB : READ_SIZE);
		read_pipe(&p[1], &result->err, ended ? MIB : READ_SIZE);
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

static void close_pair(int (*pair)[2])
{
	closep(&(*pair)[0]);
	closep(&(*pair)[1]);
}

int child_run(const struct child_request *r, struct child_result *result)
{
	AUTO(close_pair) int out[2] = { -1, -1 };
	AUTO(close_pair) int err[2] = { -1, -1 };
	struct child child;

	child_result_free(result);
	if (pipe2(out, O_CLOEXEC) < 0 || pipe2(err, O_CLOEXEC) < 0)
		return -errno;
	int rc = child_start(r, (int[]){ r->input ? *r->input : -1, out[1], err[1] }, &child);
	if (rc < 0)
		return rc;
	closep(&out[1]);
	closep(&err[1]);
	rc = collect(r, child.pidfd, out[0], err[0], result);
	if (rc < 0)
		terminate(&child);
	result->status = reap(&child);
	return rc;
}

int child_capture_new(void)
{
	int capture = memfd_create("output", MFD_CLOEXEC | MFD_ALLOW_SEALING);

	if (capture >= 0 && ftruncate(capture, CAPTURE_SIZE) == 0)
		fcntl(capture, F_ADD_SEALS, F_SEAL_GROW | F_SEAL_SHRINK);
	return capture;
}

void child_capture_read(int capture, struct buf *out)
{
	off_t written = lseek(capture, 0, SEEK_CUR);
	size_t len = (size_t)MIN(MAX(written, 0), CAPTURE_SIZE);
	ssize_t n = pread(capture, buf_reserve(out, len), len, 0);

	out->len += (size_t)MAX(n, 0);
}
