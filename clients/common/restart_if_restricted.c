#include "clients/common/restart_if_restricted.h"

#include <poll.h>
#include <signal.h>

#include "proto/endpoint/inherit_env_limits.h"
#include "proto/endpoint/launch.h"
#include "proto/endpoint/socket.h"
#include "proto/keeper/packet.h"
#include "proto/lib/clock.h"
#include "proto/lib/fd.h"

enum { STEP_MS = 3000 };

static bool keeper_is_restricted(const struct root *root)
{
	pid_t pid = root_holder(root, DAEMON_KEEPER);

	return pid > 0 && inherit_is_more_restricted(pid) && process_shares_mounts(pid);
}

/* Wait for the keeper to report that it does not run as a service, and that it and kaval both hold
 * every terminal. */
static bool await_keeper(struct root *root)
{
	int64_t deadline_ms = clock_now_ms() + STEP_MS;
	AUTO(closep) int fd = socket_connect_root(root, DAEMON_KEEPER);
	struct keeper_packet packet;

	return fd >= 0 && keeper_await(fd, KEEPER_HELLO, deadline_ms, &packet) == 0 &&
	       packet.flags & KEEPER_UNMANAGED &&
	       keeper_await(fd, KEEPER_READY, deadline_ms, &packet) == 0 &&
	       !(packet.flags & KEEPER_PARTIAL);
}

static bool kill_daemon(const struct root *root, enum daemon daemon, int signo)
{
	AUTO(closep) int pidfd = root_open_holder(root, daemon, NULL);

	return pidfd >= 0 && process_signal(pidfd, signo) == 0 &&
	       fd_await(pidfd, POLLIN, clock_now_ms() + STEP_MS) == 0;
}

static bool replace_keeper(struct root *root)
{
	AUTO(closep) int program = -1;

	launch_track_program(root_holder(root, DAEMON_KEEPER), &program);
	if (program < 0 || !kill_daemon(root, DAEMON_KEEPER, SIGKILL))
		return false;
	AUTO(closep) int report = launch(root, DAEMON_KEEPER, program, false, NULL);
	return report >= 0 && fd_await(report, POLLIN, clock_now_ms() + STEP_MS) == 0;
}

void restart_if_restricted(struct root *root)
{
	/* While we hold this lock, the other two daemons do not start a keeper. */
	if (!keeper_is_restricted(root) ||
	    root_lock(root, ROOT_LOCK_START_KEEPER, clock_now_ms() + 3L * STEP_MS) < 0)
		return;
	/* If the other two daemons are in another control group, they stay there, so that the end
	 * of our group ends no terminal. */
	bool replaces_all = process_shares_cgroup(root_holder(root, DAEMON_KEEPER));
	/* The new keeper restarts them one at a time, so two daemons always hold the terminals. */
	if (keeper_is_restricted(root) && await_keeper(root) && replace_keeper(root) &&
	    await_keeper(root) && replaces_all && kill_daemon(root, DAEMON_KAVAL, SIGTERM) &&
	    await_keeper(root))
		kill_daemon(root, DAEMON_PADI, SIGTERM);
	root_unlock(root, ROOT_LOCK_START_KEEPER);
}
