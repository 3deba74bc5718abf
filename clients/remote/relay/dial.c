#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdatomic.h>
#include <sys/socket.h>
#include <unistd.h>

#include "clients/common/endpoint.h"
#include "clients/common/stall.h"
#include "clients/remote/greeting.h"
#include "clients/remote/helper.h"
#include "clients/remote/relay/relay.h"
#include "proto/lib/clock.h"
#include "proto/lib/fd.h"

enum { DIAL_MS = 7000, PULSE_MS = 30000, CHUNK = 64 * KIB };

static struct endpoint endpoint;
static atomic_bool is_unanswered; /* the client has spoken last */

static bool copy_some(int from, int to)
{
	uint8_t data[CHUNK];
	ssize_t n = read(from, data, sizeof data);

	return n > 0 && fd_write_all(to, (struct bytes){ data, (size_t)n }) == 0;
}

static void *carry_requests(void *context)
{
	int daemon = *(int *)context;

	for (struct stall stall = stall_begin();;) {
		/* One check for each silence, as some calls rightly take long. */
		if (is_unanswered && fd_await(STDIN_FILENO, POLLIN, stall.due_ms) == -ETIMEDOUT &&
		    atomic_exchange(&is_unanswered, false))
			stall_step(&stall, &endpoint.root);
		fd_await(STDIN_FILENO, POLLIN, INT64_MAX);
		if (!atomic_exchange(&is_unanswered, true))
			stall = stall_begin();
		if (!copy_some(STDIN_FILENO, daemon))
			break;
	}
	shutdown(daemon, SHUT_WR);
	return NULL;
}

/* sshd finds out that a client has vanished only by sending to it. Until then its viewer would
 * count as attached, so a silent one is sent a byte on stderr now and then. */
static void carry_answers(int daemon, bool pulses)
{
	for (;;) {
		if (pulses && fd_await(daemon, POLLIN, clock_now_ms() + PULSE_MS) == -ETIMEDOUT)
			fd_write_all(STDERR_FILENO, bytes_of("\n"));
		else if (copy_some(daemon, STDOUT_FILENO))
			is_unanswered = false;
		else
			return;
	}
}

/* Every client begins with a hello, which a daemon answers at once unless it hangs. */
static void await_first_answer(int daemon)
{
	for (struct stall stall = stall_begin();
	     fd_await(daemon, POLLIN, stall.due_ms) == -ETIMEDOUT;)
		stall_step(&stall, &endpoint.root);
}

static int connect_daemon(enum daemon daemon, enum starting starting, struct error *err)
{
	if (endpoint_choose(NULL, NULL, NULL, &endpoint, err) < 0)
		return -1;
	int fd = endpoint_dial(&endpoint, daemon, START_NEVER, clock_now_ms() + DIAL_MS, err);
	if (fd >= 0 || err->kind != ERR_NOT_RUNNING || daemon != DAEMON_PADI)
		return fd;
	if (starting == START_ALWAYS ||
	    (starting == START_IF_KEPT && endpoint_keeps_terminals(&endpoint)))
		relay_adopt_path(); /* padi runs git and gh */
	return endpoint_dial(&endpoint, daemon, starting, clock_now_ms() + DIAL_MS, err);
}

void relay_share_agent(void)
{
	struct error ignored;
	AUTO(closep)
	int padi =
	        getenv("SSH_AUTH_SOCK") ? connect_daemon(DAEMON_PADI, START_ALWAYS, &ignored) : -1;

	if (padi >= 0)
		endpoint_share_login(&endpoint, false);
}

void relay_lift_restrictions(void)
{
	struct error ignored;

	if (endpoint.root.path || (endpoint_choose(NULL, NULL, NULL, &endpoint, &ignored) == 0 &&
	                           endpoint_root(&endpoint, &ignored)))
		endpoint_lift_restrictions(&endpoint);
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
	helper_thread(carry_requests, &fd);
	await_first_answer(fd);
	carry_answers(fd, daemon == DAEMON_KAVAL);
	return 0;
}
