#include "kaval/keeper/handover.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "kaval/keeper/spawn.h"
#include "kaval/keeper/terminals.h"
#include "kaval/keeper/worker.h"
#include "proto/endpoint/launch.h"
#include "proto/lib/clock.h"
#include "proto/lib/fd.h"

enum { TRIAL_MS = 5000 };

/* The handover file is this head, with KEEPER_VERSION, and a terminal_record per terminal. */
struct handover_head {
	uint32_t version;
	int32_t lock_fd, worker_program;
};

int handover_trial(void)
{
	struct keeper_packet packet, ready = keeper_packet(KEEPER_READY, NULL);

	if (keeper_await(LAUNCH_SOCKET_FD, KEEPER_HELLO, clock_now_ms() + TRIAL_MS, &packet) < 0 ||
	    packet.version != KEEPER_VERSION)
		return 1;
	return keeper_send(LAUNCH_SOCKET_FD, &ready, NULL, 0) < 0;
}

static int try_as_child(const struct root *root, int program, struct error *err)
{
	struct keeper_packet packet = keeper_hello();
	pid_t pid = 0;
	AUTO(closep) int ours = launch(root, DAEMON_KEEPER, program, true, &pid);

	if (ours < 0)
		return FAIL(err, ERR_SYSTEM, "cannot try the new keeper: %s", strerror(-ours));
	keeper_send(ours, &packet, NULL, 0);
	int rc = keeper_await(ours, KEEPER_READY, clock_now_ms() + TRIAL_MS, &packet);
	kill(pid, SIGKILL);
	waitpid(pid, NULL, 0);
	if (rc < 0)
		return FAIL(err, ERR_UPGRADE, "the new keeper %s before it was ready",
		            rc == -ETIMEDOUT ? "hung" : "ended");
	return 0;
}

static void set_inherited(const struct root *root, bool inherited)
{
	int flags = inherited ? 0 : FD_CLOEXEC;
	const struct keeper_terminal *t;

	fcntl(root->lock_fd, F_SETFD, flags);
	fcntl(worker_program(), F_SETFD, flags);
	TAILQ_FOREACH(t, &terminals, entry)
		for (int i = 0; i < KEEPER_TERMINAL_FDS; i++)
			fcntl(t->fds[i], F_SETFD, flags);
}

static int write_handover(const struct root *root)
{
	struct handover_head head = { KEEPER_VERSION, root->lock_fd, worker_program() };
	AUTO(buf_free) struct buf file = { 0 };
	struct keeper_terminal *t;

	buf_add(&file, &head, sizeof head);
	TAILQ_FOREACH(t, &terminals, entry) {
		spawn_open_gate(t);
		struct terminal_record entry = terminals_record(t);
		buf_add(&file, &entry, sizeof entry);
	}
	return fd_from_bytes("kolu-handover", buf_bytes(&file));
}

int handover_exec(const struct root *root, const char *directory, struct error *err)
{
	AUTO(closep) int program = launch_open(directory, daemon_program(DAEMON_KEEPER));
	if (program < 0)
		return FAIL(err, ERR_SYSTEM, "cannot run %s/kaval-keeper: %s", directory,
		            strerror(-program));
	if (try_as_child(root, program, err) < 0)
		return -1;
	AUTO(closep) int file = write_handover(root);
	if (file < 0)
		return FAIL(err, ERR_SYSTEM, "cannot write the handover: %s", strerror(-file));

	set_inherited(root, true);
	launch_in_place(root, DAEMON_KEEPER, program, file);
	error_set_system(err, "cannot become the new keeper");
	set_inherited(root, false);
	return -1;
}

int handover_resume(int fd, struct root *root_out, int *worker_program_out, struct error *err)
{
	AUTO(closep) int file = fd;
	struct handover_head head;
	struct terminal_record entry;

	if (read(file, &head, sizeof head) != sizeof head || head.version != KEEPER_VERSION ||
	    !root_inherit(head.lock_fd, root_out))
		return FAIL(err, ERR_UPGRADE, "the handover is unreadable");
	while (read(file, &entry, sizeof entry) == sizeof entry) {
		for (int i = 0; i < KEEPER_TERMINAL_FDS; i++)
			fcntl(entry.fds[i], F_SETFD, FD_CLOEXEC);
		terminals_add(entry.id, entry.process, entry.exit_info, entry.fds)->in_fdstore =
		        entry.in_fdstore;
	}
	fcntl(head.worker_program, F_SETFD, FD_CLOEXEC);
	*worker_program_out = head.worker_program;
	return 0;
}
