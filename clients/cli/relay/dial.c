/* The requests of the relay that reach this host's daemons: "dial" and "caller". */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdatomic.h>
#include <sys/socket.h>
#include <unistd.h>

#include "clients/cli/relay/relay.h"
#include "clients/common/endpoint.h"
#include "clients/common/hang_check.h"
#include "clients/remote/greeting.h"
#include "proto/endpoint/home.h"
#include "proto/lib/clock.h"
#include "proto/lib/fd.h"
#include "proto/lib/thread.h"

enum { CONNECT_MS = 7000, KEEPALIVE_MS = 30000, CHUNK = 64 * KIB };

static struct endpoint endpoint;
static atomic_bool is_unanswered; /* the latest bytes came from the client */

static bool copy_some(int from, int to)
{
	uint8_t data[CHUNK];
	ssize_t n = read(from, data, sizeof data);

	return n > 0 && fd_write_all(to, (struct bytes){ data, (size_t)n }) == 0;
}

/* Wait for input on fd, and check for hangs while the daemon's answer is late. A daemon answers the
 * hello at once, so its checks repeat. Any other call may take long, and gets one check. */
static void await_input(int fd, struct hang_check *hang_check, bool is_hello)
{
	while ((is_hello || is_unanswered) &&
	       fd_await(fd, POLLIN, hang_check->due_ms) == -ETIMEDOUT)
		if (is_hello || atomic_exchange(&is_unanswered, false))
			hang_check_step(hang_check, &endpoint.root);
	fd_await(fd, POLLIN, INT64_MAX);
}

static void *copy_requests(void *context)
{
	int daemon = *(int *)context;
	struct hang_check hang_check = hang_check_begin();

	do {
		await_input(STDIN_FILENO, &hang_check, false);
		if (!atomic_exchange(&is_unanswered, true))
			hang_check = hang_check_begin();
	} while (copy_some(STDIN_FILENO, daemon));
	shutdown(daemon, SHUT_WR);
	return NULL;
}

/* sshd notices that a client has vanished only when it sends to it, and until then the viewer
 * counts as attached. So an idle connection gets a keepalive byte on stderr. */
static void copy_replies(int daemon, bool keeps_alive)
{
	for (;;) {
		if (keeps_alive &&
		    fd_await(daemon, POLLIN, clock_now_ms() + KEEPALIVE_MS) == -ETIMEDOUT)
			fd_write_all(STDERR_FILENO, bytes_of("\n"));
		else if (copy_some(daemon, STDOUT_FILENO))
			is_unanswered = false;
		else
			return;
	}
}

static int connect_daemon(enum daemon daemon, enum starting starting, struct error *err)
{
	if (endpoint_choose(NULL, NULL, NULL, &endpoint, err) < 0)
		return -1;
	int fd = endpoint_connect(&endpoint, daemon, START_NEVER, clock_now_ms() + CONNECT_MS, err);
	if (fd >= 0 || err->kind != ERR_NOT_RUNNING || daemon != DAEMON_PADI)
		return fd;
	if (starting == START_ALWAYS ||
	    (starting == START_IF_SAVED && endpoint_count_saved_terminals(&endpoint)))
		relay_adopt_path(); /* padi runs git and gh */
	return endpoint_connect(&endpoint, daemon, starting, clock_now_ms() + CONNECT_MS, err);
}

int relay_caller(const char *path, struct error *err)
{
	AUTO(caller_free) struct caller place = { 0 }, login = { 0 };
	struct error ignored;

	path = !path || streq(path, "~") ? "." : starts_with(path, "~/") ? path + 2 : path;
	AUTO(freep) char *whole = *path == '/' ? xstrdup(path) : home_file(path);
	if (caller_here(whole, &place, err) < 0 ||
	    endpoint_choose(NULL, NULL, NULL, &endpoint, err) < 0)
		return -1;
	/* Sharing a forwarded ssh agent needs the socket folder, so it may start padi. */
	int padi =
	        getenv("SSH_AUTH_SOCK") ? connect_daemon(DAEMON_PADI, START_ALWAYS, &ignored) : -1;
	if (padi >= 0)
		endpoint_share_login(&endpoint, false);
	closep(&padi);
	if (endpoint_root(&endpoint, &ignored))
		endpoint_lift_restrictions(&endpoint);
	if (relay_login(&login, err) < 0)
		return -1;
	relay_send_caller(
	        &(struct caller){ place.directory, place.logical, login.env, login.umask });
	return 0;
}

int relay_dial(const char *name, const char *starting_name, bool is_window, struct error *err)
{
	static int fd; /* for the thread */
	enum daemon daemon = streq(name, "kaval") ? DAEMON_KAVAL : DAEMON_PADI;
	enum starting starting = START_NEVER;

	while (starting < START_ALWAYS && !streq(starting_name, endpoint_starting_name(starting)))
		starting++;
	if (!streq(name, daemon_name(daemon)) ||
	    !streq(starting_name, endpoint_starting_name(starting)))
		return FAIL(err, ERR_USAGE,
		            "usage: kolu relay dial padi|kaval WHEN_TO_START [window]");
	fd = connect_daemon(daemon, starting, err);
	if (fd < 0)
		return -1;
	if (daemon == DAEMON_KAVAL && is_window)
		endpoint_share_login(&endpoint, true);
	fcntl(fd, F_SETFL, 0);
	greeting_send(NULL);
	thread_spawn(copy_requests, &fd);
	struct hang_check hang_check = hang_check_begin();
	await_input(fd, &hang_check, true);
	copy_replies(fd, daemon == DAEMON_KAVAL);
	return 0;
}
