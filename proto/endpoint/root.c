#include "proto/endpoint/root.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "proto/lib/clock.h"
#include "proto/lib/fd.h"
#include "proto/lib/file.h"
#include "proto/lib/hash.h"
#include "proto/lib/process.h"

/* The lock file: this line, the socket directory, and the machine folder that it was chosen for. */
#define LOCK_HEAD "kolu-lock 1\n"

enum { SOCKET_DIRECTORY_MAX = sizeof((struct sockaddr_un *)0)->sun_path - sizeof "/keeper.sock" };

const char *daemon_name(enum daemon daemon)
{
	return daemon == DAEMON_KEEPER ? "keeper" : daemon == DAEMON_KAVAL ? "kaval" : "padi";
}

const char *daemon_program(enum daemon daemon)
{
	return daemon == DAEMON_KEEPER ? "kaval-keeper" : daemon_name(daemon);
}

/* `pkill -f kaval` must miss the keeper, and so must the same with kolu or padi. */
const char *daemon_process_name(enum daemon daemon)
{
	return daemon == DAEMON_KEEPER ? "pty-keeper" : daemon_name(daemon);
}

char *root_machine_name(void)
{
	AUTO(buf_free) struct buf id = { 0 };
	char host[HOST_NAME_MAX + 1] = "";

	file_read("/etc/machine-id", 64, &id);
	if (strspn(buf_str(&id), "0123456789abcdef") == 32)
		return xstrndup(buf_str(&id), 32);
	gethostname(host, sizeof host - 1);
	return xasprintf("host-%s", host);
}

static char *parent_of(const char *path)
{
	return xstrndup(path, MAX((size_t)(strrchr(path, '/') - path), 1));
}

bool root_inherit(int lock_fd, struct root *out)
{
	AUTO(freep) char *link = xasprintf("/proc/self/fd/%d", lock_fd);
	char head[sizeof LOCK_HEAD] = "", lock[PATH_MAX] = "";

	if (pread(lock_fd, head, sizeof head - 1, 0) < 0 || !streq(head, LOCK_HEAD) ||
	    readlink(link, lock, sizeof lock - 1) < 0 || *lock != '/')
		return false;
	fcntl(lock_fd, F_SETFD, FD_CLOEXEC);
	*out = (struct root){ .machine = parent_of(lock), .lock_fd = lock_fd };
	out->path = parent_of(out->machine);
	root_refresh(out);
	return true;
}

void root_close(struct root *root)
{
	if (!root->path)
		return;
	closep(&root->lock_fd);
	free(root->path);
	free(root->machine);
	free(root->sockets);
	*root = (struct root){ .lock_fd = -1 };
}

bool root_is_served(const struct root *root)
{
	for (int daemon = 0; daemon < DAEMONS; daemon++)
		if (root_holder(root, daemon))
			return true;
	return false;
}

void root_refresh(struct root *root)
{
	char text[2 * PATH_MAX];
	ssize_t len = pread(root->lock_fd, text, sizeof text - 1, 0);

	free(root->sockets);
	root->sockets = NULL;
	text[MAX(len, 0)] = 0;
	if (!starts_with(text, LOCK_HEAD))
		return;
	char *sockets = text + strlen(LOCK_HEAD), *end = strchr(sockets, '\n');
	if (!end || *sockets != '/' || end - sockets > SOCKET_DIRECTORY_MAX)
		return;
	/* A copy of a root must not lead to the original's daemons. A root that was moved still has
	 * its own, as its locks show. */
	if (streq(end + 1, root->machine) || root_is_served(root))
		root->sockets = xstrndup(sockets, (size_t)(end - sockets));
}

static bool claim_directory(const char *path)
{
	struct stat st;

	if (strlen(path) > SOCKET_DIRECTORY_MAX || strchr(path, '\n'))
		return false;
	if (mkdir(path, 0700) < 0 && errno != EEXIST)
		return false;
	return lstat(path, &st) == 0 && S_ISDIR(st.st_mode) && st.st_uid == geteuid() &&
	       ((st.st_mode & 0777) == 0700 || chmod(path, 0700) == 0);
}

char *root_usual_sockets(const char *machine, const char *runtime)
{
	uint64_t name = hash_bytes(bytes_of(machine));

	return runtime ? xasprintf("%s/kolu-%016" PRIx64, runtime, name)
	               : xasprintf("/tmp/kolu-%u-%016" PRIx64, geteuid(), name);
}

static char *choose_socket_directory(const struct root *root)
{
	const char *runtime = getenv("XDG_RUNTIME_DIR");
	char *path;

	if (runtime && *runtime == '/') {
		path = root_usual_sockets(root->machine, runtime);
		if (claim_directory(path))
			return path;
		free(path);
	}
	path = root_usual_sockets(root->machine, NULL);
	if (claim_directory(path))
		return path;
	free(path);
	/* Another user has taken the name. */
	char unique[] = "/tmp/kolu-XXXXXX";
	return mkdtemp(unique) ? xstrdup(unique) : NULL;
}

static int prepare_sockets_locked(struct root *root, struct error *err)
{
	root_refresh(root);
	if (root->sockets && claim_directory(root->sockets))
		return 0;
	AUTO(freep) char *sockets = choose_socket_directory(root);
	if (!sockets)
		return FAIL_SYSTEM(err, "cannot make a socket directory in /tmp");

	AUTO(freep) char *text = xasprintf(LOCK_HEAD "%s\n%s", sockets, root->machine);
	ssize_t len = (ssize_t)strlen(text);
	errno = ENOSPC; /* what a short write means */
	if (pwrite(root->lock_fd, text, (size_t)len, 0) != len ||
	    ftruncate(root->lock_fd, len) < 0) {
		error_set_system(err, "cannot write %s/lock", root->machine);
		rmdir(sockets);
		return -1;
	}
	free(root->sockets);
	root->sockets = xstrdup(sockets);
	return 0;
}

int root_prepare_sockets(struct root *root, struct error *err)
{
	if ((errno = -root_lock(root, ROOT_LOCK_TEXT, clock_now_ms() + 1000)))
		return FAIL_SYSTEM(err, "cannot lock %s/lock", root->machine);
	int rc = prepare_sockets_locked(root, err);
	root_unlock(root, ROOT_LOCK_TEXT);
	return rc;
}

void root_replace_lost_lock(const struct root *root)
{
	AUTO(freep) char *path = xasprintf("%s/lock", root->machine);
	char text[2 * PATH_MAX];
	ssize_t len = pread(root->lock_fd, text, sizeof text, 0);
	/* O_EXCL ensures that this is not the locked file: closing that would drop our locks. */
	AUTO(closep)
	int fd = len <= 0 ? -1 : open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (fd >= 0)
		fd_write_all(fd, (struct bytes){ (uint8_t *)text, (size_t)len });
}

static struct flock lock_range(int lock, short type)
{
	return (struct flock){ .l_type = type, .l_whence = SEEK_SET, .l_start = lock, .l_len = 1 };
}

int root_lock(const struct root *root, int lock, int64_t deadline_ms)
{
	struct flock want = lock_range(lock, F_WRLCK);

	while (fcntl(root->lock_fd, F_SETLK, &want) < 0) {
		if (errno != EAGAIN && errno != EACCES)
			return -errno;
		if (clock_now_ms() >= deadline_ms)
			return -EAGAIN;
		usleep(1000);
	}
	return 0;
}

void root_unlock(const struct root *root, int lock)
{
	struct flock want = lock_range(lock, F_UNLCK);

	fcntl(root->lock_fd, F_SETLK, &want);
}

pid_t root_holder(const struct root *root, int lock)
{
	struct flock held = lock_range(lock, F_WRLCK);

	if (root->lock_fd < 0)
		return 0;
	if (fcntl(root->lock_fd, F_GETLK, &held) < 0)
		return -1;
	return held.l_type == F_UNLCK ? 0 : held.l_pid > 0 ? held.l_pid : -1;
}

int root_open_holder(const struct root *root, enum daemon daemon, pid_t *pid_out)
{
	pid_t pid = root_holder(root, (int)daemon);
	AUTO(closep) int pidfd = pid > 0 ? process_open_pid(pid) : -ESRCH;

	if (pidfd < 0)
		return pidfd;
	/* That it still holds the lock proves that the number has not been reused. */
	if (root_holder(root, (int)daemon) != pid)
		return -ESRCH;
	if (pid_out)
		*pid_out = pid;
	return fd_take(&pidfd);
}

void root_signal(const struct root *root, enum daemon daemon, int signo)
{
	AUTO(closep) int pidfd = root_open_holder(root, daemon, NULL);

	if (pidfd >= 0)
		process_signal(pidfd, signo);
}

char *root_socket_path(const struct root *root, enum daemon daemon)
{
	return root->sockets ? xasprintf("%s/%s.sock", root->sockets, daemon_name(daemon)) : NULL;
}

int root_open_log(const struct root *root, enum daemon daemon)
{
	AUTO(freep) char *path = xasprintf("%s/%s.log", root->machine, daemon_name(daemon));

	return open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
}
