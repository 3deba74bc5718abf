#include "clients/common/endpoint.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <unistd.h>

#include "clients/common/hang_check.h"
#include "clients/common/restart_if_restricted.h"
#include "clients/remote/ssh_command.h"
#include "proto/endpoint/launch.h"
#include "proto/endpoint/login_env.h"
#include "proto/endpoint/socket.h"
#include "proto/endpoint/systemd_units.h"
#include "proto/lib/clock.h"
#include "proto/lib/fd.h"
#include "proto/lib/file.h"
#include "proto/lib/id.h"
#include "proto/lib/rate.h"

enum { RETRY_US = 1000, MANAGER_TRIES = 20, MANAGER_PAUSE_US = 50000 };
enum {
	BARE_SOCKET_MS = 3000,   /* for somebody else to restart the daemon */
	KEEPER_RESTART_MS = 300, /* for the keeper to restart padi, with the same build */
	PAUSE_MS = 2,
	HOST_MIN_TIMEOUT_MS = 10000,
	HOST_RETRY_LIMIT_MS = 60 * 60 * 1000,
	HOST_PAUSE_MS = 125,
	HOST_PAUSE_MAX_MS = 64 * HOST_PAUSE_MS,
};

static const char *getenv_nonempty(const char *name)
{
	const char *text = getenv(name);

	return text && *text ? text : NULL;
}

int endpoint_choose(const char *socket, const char *state_root, const char *host,
                    struct endpoint *out, struct error *err)
{
	if (!!socket + !!state_root + !!host > 1)
		return FAIL(err, ERR_USAGE,
		            "give at most one of --socket, --state-root and --host");
	if (host) {
		bool interactive = tcgetpgrp(STDIN_FILENO) == getpgrp() && isatty(STDERR_FILENO);

		*out = (struct endpoint){ .remote = { .host = host, .interactive = interactive } };
		return ssh_check_host(host, err);
	}
	if (!socket && !state_root && !getenv_nonempty("KOLU_PADI_STATE_DIR"))
		socket = getenv_nonempty("PADI_SOCKET");
	*out = (struct endpoint){ .socket = socket, .state_root = state_root };
	return 0;
}

struct root *endpoint_root(struct endpoint *e, struct error *err)
{
	if (e->root.path)
		return &e->root;
	if (e->remote.host) {
		error_set(err, ERR_USAGE, "this verb cannot be used with --host");
		return NULL;
	}
	if (e->socket) {
		error_set(err, ERR_UNREACHABLE, "no padi on %s has named its state root",
		          e->socket);
		return NULL;
	}
	return root_open(e->state_root, false, &e->root, err) < 0 ? NULL : &e->root;
}

void endpoint_set_root(struct endpoint *e, const char *state_root)
{
	struct error ignored;

	if (!e->root.path && !e->remote.host && state_root)
		root_open(state_root, false, &e->root, &ignored);
}

void endpoint_share_login(struct endpoint *e, bool is_window)
{
	/* On a host each ssh session is a new login, so every connection has to share it again. */
	e->remote.is_window = is_window;
	login_export_agent(&e->root);
	/* Inside a kolu terminal, our own display variables are the stale ones. */
	if (is_window && !getenv_nonempty("KAVAL_TERMINAL_ID"))
		login_export_display(&e->root);
}

static int launch_padi(struct root *root, int64_t deadline_ms, struct error *err)
{
	AUTO(closep) int program = launch_open(launch_directory(), daemon_program(DAEMON_PADI));
	AUTO(closep)
	int link = program < 0 ? program : launch(root, DAEMON_PADI, program, false, NULL);

	if (link < 0)
		return FAIL(err, ERR_NOT_STARTED, "cannot run %s/padi: %s", launch_directory(),
		            strerror(-link));
	if (fd_await(link, POLLIN, deadline_ms) < 0)
		return FAIL(err, ERR_NOT_STARTED, "padi is slow to start; its log is in %s",
		            root->machine);
	/* Losing a race to a padi that somebody started by hand is no failure. */
	if (launch_read_report(link, DAEMON_PADI, err) < 0 && !root_holder(root, DAEMON_PADI))
		return -1;
	return 0;
}

/* systemd may still count a padi that has just ended as running, so the start is retried. If it
 * fails, the caller has a quarter of the time left to launch padi directly. */
static bool start_by_systemd(const struct root *root, int64_t deadline_ms)
{
	int64_t manager_deadline_ms = deadline_ms - clock_left_ms(deadline_ms) / 4;
	struct error ignored;

	for (int i = 0;
	     i < MANAGER_TRIES && units_start(DAEMON_PADI, manager_deadline_ms, &ignored) == 0;
	     i++) {
		if (root_holder(root, DAEMON_PADI))
			break;
		usleep(MANAGER_PAUSE_US);
	}
	return root_holder(root, DAEMON_PADI);
}

/* Of several concurrent clients, the one that gets the lock starts padi, and the others wait. */
static int start_padi(struct endpoint *e, int64_t deadline_ms, struct error *err)
{
	struct root *root = &e->root;

	/* The lock file that we have open may have been deleted, or be open only for reading. */
	if (!root_is_served(root)) {
		root_close(root);
		if (root_open(e->state_root, true, root, err) < 0)
			return -1;
	}
	int rc = root_lock(root, ROOT_LOCK_START, clock_now_ms());

	if (rc == -EAGAIN || (rc == -EBADF && clock_now_ms() + KEEPER_RESTART_MS < deadline_ms)) {
		usleep(RETRY_US);
		return 0;
	}
	if (rc < 0)
		return FAIL(err, ERR_NOT_STARTED, "cannot start padi, as %s is read-only",
		            root->machine);
	rc = root_holder(root, DAEMON_PADI) ? 0 : root_prepare_sockets(root, err);
	if (rc == 0 && !root_holder(root, DAEMON_PADI) &&
	    !(units_are_installed(root) && start_by_systemd(root, deadline_ms)))
		rc = launch_padi(root, deadline_ms, err);
	root_unlock(root, ROOT_LOCK_START);
	return rc;
}

static int connect_socket(const char *path, int64_t deadline_ms, struct error *err)
{
	int fd;

	while ((fd = socket_connect(path, DAEMON_PADI)) == -EAGAIN && clock_now_ms() < deadline_ms)
		usleep(RETRY_US);
	return fd < 0 ? FAIL(err, ERR_NOT_RUNNING, "no padi answers on %.800s: %s", path,
	                     strerror(-fd))
	              : fd;
}

size_t endpoint_count_saved_terminals(const struct endpoint *e)
{
	AUTO(freep) char *path = xasprintf("%s/screens", e->root.machine);
	AUTO(strv_free) struct strv names = { 0 };
	size_t count = 0;

	file_list(path, &names);
	for (size_t i = 0; i < names.count; i++)
		count += id_valid(bytes_of(names.items[i]));
	return count;
}

static bool may_start(const struct endpoint *e, enum starting starting)
{
	const struct root *root = &e->root;
	AUTO(freep) char *socket = root_socket_path(root, DAEMON_PADI);

	return starting == START_ALWAYS ||
	       (starting == START_IF_SAVED && endpoint_count_saved_terminals(e)) ||
	       (starting == START_IF_KILLED && socket && access(socket, F_OK) == 0) ||
	       (starting != START_NEVER &&
	        (root_holder(root, DAEMON_KEEPER) || root_holder(root, DAEMON_KAVAL)));
}

const char *endpoint_starting_name(enum starting starting)
{
	static const char *const NAMES[] = {
		[START_NEVER] = "never",         [START_IF_TERMINALS] = "if-terminals",
		[START_IF_KILLED] = "if-killed", [START_IF_SAVED] = "if-kept",
		[START_ALWAYS] = "always",
	};

	return NAMES[starting];
}

int endpoint_connect(struct endpoint *e, enum daemon daemon, enum starting starting,
                     int64_t deadline_ms, struct error *err)
{
	if (e->remote.host) {
		int fd = remote_connect(&e->remote, daemon_name(daemon),
		                        endpoint_starting_name(starting), err);

		/* A prompt or a progress bar at a reconnect would disturb the command's output. */
		e->remote.interactive = false;
		return fd;
	}
	if (e->socket && daemon == DAEMON_PADI)
		return connect_socket(e->socket, deadline_ms, err);
	struct root *root = endpoint_root(e, err);
	if (!root)
		return -1;

	int64_t keeper_deadline_ms = clock_now_ms() + KEEPER_RESTART_MS;
	for (struct hang_check hang_check = hang_check_begin();;) {
		int fd = socket_connect_root(root, daemon);
		if (fd >= 0)
			return fd;
		bool is_starting =
		        root_holder(root, (int)daemon) ||
		        (root_holder(root, DAEMON_KEEPER) &&
		         (daemon == DAEMON_KAVAL || clock_now_ms() < keeper_deadline_ms));

		if (starting != START_NEVER)
			hang_check_step(&hang_check, root);
		if (!is_starting && (daemon != DAEMON_PADI || !may_start(e, starting)))
			return FAIL(err, ERR_NOT_RUNNING, "%s is not running", daemon_name(daemon));
		if (clock_now_ms() >= deadline_ms && !is_starting &&
		    root_holder(root, ROOT_LOCK_START))
			return FAIL(err, ERR_NOT_STARTED,
			            "process %d has been starting padi for too long",
			            root_holder(root, ROOT_LOCK_START));
		if (clock_now_ms() >= deadline_ms)
			return FAIL(err, ERR_UNREACHABLE, "cannot reach %s (%s); see `%s doctor`",
			            daemon_name(daemon), strerror(-fd), endpoint_kolu(e));
		if (is_starting)
			usleep(RETRY_US);
		else if (start_padi(e, deadline_ms, err) < 0)
			return -1;
	}
}

int endpoint_min_timeout_ms(const struct endpoint *e)
{
	return e->remote.host ? HOST_MIN_TIMEOUT_MS : 0;
}

bool endpoint_is_network_down(const struct endpoint *e, const struct error *why)
{
	/* A laptop that is offline resolves no names. */
	return e->remote.host && (why->kind == ERR_HOST_DOWN || why->kind == ERR_HOST_UNKNOWN ||
	                          why->kind == ERR_CLOSED || why->kind == ERR_UNANSWERED);
}

int64_t endpoint_retry_limit_ms(const struct endpoint *e, const struct error *why)
{
	return endpoint_is_network_down(e, why) ? HOST_RETRY_LIMIT_MS
	       : e->socket                      ? BARE_SOCKET_MS
	                                        : 0;
}

/* The jitter makes clients that lost the network together return at different times, so that they
 * can share the next ssh connection. */
int endpoint_backoff_ms(const struct endpoint *e, int failures)
{
	int longest_ms = (int)backoff_after(failures + 1, HOST_PAUSE_MS, HOST_PAUSE_MAX_MS);

	if (!e->remote.host || failures < 1)
		return PAUSE_MS;
	return longest_ms - (int)(id_new_token() % MAX(longest_ms / 2, 1));
}

char *endpoint_describe_wait(struct endpoint *e, enum daemon daemon)
{
	if (e->root.path)
		return hang_check_describe(&e->root);
	return xasprintf("waiting for %s%s%s", daemon_name(daemon), e->remote.host ? " on " : "",
	                 e->remote.host ? e->remote.host : "");
}

void endpoint_lift_restrictions(struct endpoint *e)
{
	if (e->root.path && !e->socket)
		restart_if_restricted(&e->root);
}

bool endpoint_sees_caller(const struct endpoint *e)
{
	return !e->remote.host;
}

int endpoint_caller(struct endpoint *e, const char *path, struct caller *out, struct error *err)
{
	AUTO(message_free) struct message login = { 0 };

	if (!e->remote.host)
		return caller_here(path, out, err);
	if (remote_caller(&e->remote, path, &login, err) < 0)
		return -1;
	return caller_read(login.body, out)
	               ? 0
	               : FAIL(err, ERR_HOST_UNFIT, "%s named no directory", e->remote.host);
}

char *endpoint_machine_name(const struct endpoint *e)
{
	char own[HOST_NAME_MAX + 1] = "";

	gethostname(own, sizeof own - 1);
	return xstrdup(e->remote.host ? e->remote.host : own);
}

int endpoint_run_command(const struct endpoint *e, const struct strv *words, struct error *err)
{
	return e->remote.host ? remote_run_command(&e->remote, words, err) : ENDPOINT_HERE;
}

int endpoint_run_program(const struct endpoint *e, const struct strv *argv, struct error *err)
{
	return e->remote.host ? remote_run_program(&e->remote, argv, err) : ENDPOINT_HERE;
}
