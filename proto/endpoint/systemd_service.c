#include "proto/endpoint/systemd_service.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proto/endpoint/socket.h"
#include "proto/lib/clock.h"
#include "proto/lib/fd.h"
#include "proto/lib/log.h"
#include "proto/lib/process.h"
#include "proto/wire/fdpass.h"

enum {
	NOTIFY_MS = 2000,
	EXIT_MS = 5000, /* for the daemon that we replace to exit */
	TAKEOVER_TRIES = 5,
	USUAL_DESCRIPTORS = 1024,
};

static char *notify_path, *watchdog_us; /* NULL if not given */
static struct strv passed;

static void take_passed(void)
{
	const char *pid = getenv("LISTEN_PID"), *names = getenv("LISTEN_FDNAMES");

	if (!pid || strtol(pid, NULL, 10) != getpid())
		return;
	while (names && *names) {
		size_t len = strcspn(names, ":");

		fcntl(STDERR_FILENO + 1 + (int)passed.count, F_SETFD, FD_CLOEXEC);
		strv_take(&passed, xstrndup(names, len));
		names += len + (names[len] == ':');
	}
}

/* The unit's limit is high, so that the loader finds a free number above the passed descriptors.
 * Our children get the usual limit, which select() can handle. */
static void lower_inherited_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur == limit.rlim_max) {
		limit.rlim_cur = MIN(limit.rlim_cur, USUAL_DESCRIPTORS);
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

void service_begin(bool is_for_us)
{
	static const char *const VARIABLES[] = {
		"NOTIFY_SOCKET", "WATCHDOG_USEC", "WATCHDOG_PID",
		"LISTEN_PID",    "LISTEN_FDS",    "LISTEN_FDNAMES"
	};

	if (is_for_us && getenv("NOTIFY_SOCKET")) {
		notify_path = xstrdup(getenv("NOTIFY_SOCKET"));
		watchdog_us = xstrdup(getenv("WATCHDOG_USEC"));
		take_passed();
		lower_inherited_limit();
	}
	for (size_t i = 0; i < COUNT(VARIABLES); i++)
		unsetenv(VARIABLES[i]);
}

bool service_is_managed(void)
{
	return notify_path;
}

void service_add_variables(struct strv *env)
{
	if (notify_path)
		env_set(env, "NOTIFY_SOCKET", notify_path);
	if (watchdog_us)
		env_set(env, "WATCHDOG_USEC", watchdog_us);
}

int service_notify(const char *lines, const int *fds, size_t count)
{
	int64_t deadline_ms = clock_now_ms() + NOTIFY_MS;
	struct sockaddr_un address;

	if (!notify_path)
		return 0;
	if (!socket_address(notify_path, &address))
		return -ENAMETOOLONG;
	if (*notify_path == '@')
		address.sun_path[0] = 0;
	socklen_t len = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + strlen(notify_path));
	AUTO(closep) int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	if (fd < 0 || connect(fd, (struct sockaddr *)&address, len) < 0)
		return -errno;

	ssize_t sent;
	while ((sent = fdpass_send(fd, bytes_of(lines), fds, count)) == -EAGAIN)
		if (fd_await(fd, POLLOUT, deadline_ms) < 0)
			return -ETIMEDOUT;
	return sent < 0 ? (int)sent : 0;
}

int service_watchdog_ms(void)
{
	long long us = watchdog_us ? strtoll(watchdog_us, NULL, 10) : 0;

	return us > 0 ? (int)MIN(MAX(us / 3000, 1), INT32_MAX) : 0;
}

const struct strv *service_passed(void)
{
	return &passed;
}

static bool end_holder(struct root *root, enum daemon daemon, bool (*may_end)(struct root *root))
{
	int start_lock = daemon == DAEMON_KEEPER ? ROOT_LOCK_START_KEEPER : ROOT_LOCK_START;
	pid_t pid = 0;
	AUTO(closep) int pidfd = root_open_holder(root, daemon, &pid);

	if (pidfd < 0 || (may_end && !may_end(root)))
		return false;
	log_line("taking over from %s %d", daemon_name(daemon), pid);
	/* This keeps the other daemons from starting a replacement, also if a client holds the
	 * lock. */
	root_lock(root, start_lock, clock_now_ms());
	/* A keeper has nothing to save, and takes a TERM for a shutdown. */
	process_signal(pidfd, daemon == DAEMON_KEEPER ? SIGKILL : SIGTERM);
	if (root_lock(root, daemon, clock_now_ms() + EXIT_MS) < 0)
		process_signal(pidfd, SIGKILL);
	root_unlock(root, start_lock);
	return true;
}

int service_lock(struct root *root, enum daemon daemon, int timeout_ms,
                 bool (*may_end)(struct root *root), struct error *err)
{
	bool took_over = false;

	/* A client may start another daemon before we get the lock. */
	for (int tries = notify_path ? TAKEOVER_TRIES : 0;; tries--) {
		if (root_lock(root, daemon, clock_now_ms() + timeout_ms) == 0)
			return took_over;
		if (!tries)
			return FAIL(err, ERR_RUNNING, "a %s " SERVICE_IS_TAKEN " %s",
			            daemon_name(daemon), root->path);
		took_over |= end_holder(root, daemon, may_end);
	}
}

int service_fail(void)
{
	if (notify_path)
		sleep(1);
	return 1;
}
