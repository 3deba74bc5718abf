/* kolu-mcp: the Model Context Protocol on stdin and stdout. `kolu mcp` executes this program.
 *
 * One poll loop feeds stdin to the session (session.h), which answers at once or adds a task
 * (task.h). Each task runs in its own process (task_process.h). All answers go through one queue to
 * stdout. */
#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "clients/common/output.h"
#include "clients/mcp/result_limit.h"
#include "clients/mcp/session.h"
#include "clients/surface/overflow.h"
#include "proto/lib/clock.h"

enum {
	READ_SIZE = 64 * KIB,
	BACKLOG_MAX = 16 * MIB, /* above this, no input is read until the client reads */
	LAST_WAIT_MS = 1000,    /* how long a wait may go on after the end of input */
};

struct input {
	uint8_t data[READ_SIZE];
	struct bytes unread;
	int64_t ended_ms; /* 0 while it is open */
};

static void read_input(struct input *in)
{
	ssize_t n = read(STDIN_FILENO, in->data, sizeof in->data);

	if (n > 0) {
		in->unread = (struct bytes){ in->data, (size_t)n };
	} else if (n == 0 || (errno != EAGAIN && errno != EINTR)) {
		in->unread = bytes_of("\n"); /* the last line may lack its own */
		in->ended_ms = clock_now_ms();
	}
}

static bool is_backed_up(const struct mcp_session *s)
{
	return write_queue_size(&s->out) > BACKLOG_MAX;
}

/* After the end of input, pending calls are still answered, but waits and subscriptions are ended.
 * Returns when to call again. */
static int64_t expire_waits(struct mcp_session *s, const struct input *in)
{
	if (!in->ended_ms || in->unread.len || !s->tasks.waits)
		return INT64_MAX;
	if (tasks_have(&s->tasks, TASK_WAIT) && clock_now_ms() < in->ended_ms + LAST_WAIT_MS)
		return in->ended_ms + LAST_WAIT_MS;
	tasks_end_waits(&s->tasks);
	return INT64_MAX;
}

static int serve(struct mcp_session *s, struct endpoint *endpoint, struct error *err)
{
	static struct pollfd fds[2 + TASKS_RUNNING_MAX];
	static struct input in;

	for (;;) {
		while (in.unread.len && !is_backed_up(s))
			session_take(s, &in.unread);
		int64_t end_ms = expire_waits(s, &in), due_ms = tasks_schedule(&s->tasks, endpoint);
		int rc = write_queue_flush(&s->out, STDOUT_FILENO);
		if (rc < 0)
			return rc == -EPIPE || rc == -ECONNRESET
			               ? 0
			               : FAIL(err, ERR_SYSTEM, "cannot write the output: %s",
			                      strerror(-rc));
		if (in.unread.len && !is_backed_up(s))
			continue;
		if (in.ended_ms && !s->tasks.count && !write_queue_size(&s->out))
			return 0;

		size_t count = is_backed_up(s) ? 0 : tasks_pollfds(&s->tasks, fds + 2);
		fds[0] = (struct pollfd){ in.ended_ms || in.unread.len ? -1 : STDIN_FILENO, POLLIN,
			                  0 };
		fds[1] = (struct pollfd){ write_queue_size(&s->out) ? STDOUT_FILENO : -1, POLLOUT,
			                  0 };
		due_ms = MIN(due_ms, end_ms);
		if (poll(fds, 2 + count, due_ms == INT64_MAX ? -1 : clock_left_ms(due_ms)) < 0) {
			if (errno != EINTR)
				return FAIL_SYSTEM(err, "cannot wait for input");
			continue;
		}
		tasks_read(&s->tasks, fds + 2, count);
		if (fds[0].revents)
			read_input(&in);
	}
}

static int read_flags(int argc, char **argv, struct invocation *in, struct mcp_session *s,
                      struct error *err)
{
	int64_t max_bytes = 0;

	in->command = command_find("mcp");
	if (arguments_parse(argc, argv, in, err) < 0 || flag_value(in, "help") ||
	    flag_value(in, "version"))
		return FAIL(err, ERR_USAGE,
		            "this is the program behind `kolu mcp`; see `kolu mcp --help`");
	const char *limit = flag_value(in, "max-bytes");
	if (limit && parse_number(limit, "--max-bytes", RESULT_LIMIT_MIN, RESULT_LIMIT_MAX,
	                          &max_bytes, err) < 0)
		return -1;
	s->max_bytes = (size_t)max_bytes;
	s->reads_ignored = flag_value(in, "read-ignored");
	return endpoint_choose(flag_value(in, "socket"), flag_value(in, "state-root"),
	                       flag_value(in, "host"), &in->endpoint, err);
}

/* Works on a copy, so that each call reopens the state root, which may have been replaced. */
static int check_connection(struct endpoint endpoint, struct error *err)
{
	struct rpc_client padi = rpc_new(&endpoint, DAEMON_PADI);
	int rc = rpc_open(&padi, err);

	rpc_close(&padi);
	if (endpoint.root.path)
		root_close(&endpoint.root);
	return rc;
}

int main(int argc, char **argv)
{
	static struct invocation in;
	static struct mcp_session session;
	struct error err;

	signal(SIGPIPE, SIG_IGN);
	signal(SIGCHLD, SIG_DFL); /* if it were ignored, a child's pid could be reused early */
	output_on_interrupt(NULL);
	session_init(&session);
	if (read_flags(argc, argv, &in, &session, &err) == 0 && overflow_init(&err) == 0 &&
	    check_connection(in.endpoint, &err) == 0 && serve(&session, &in.endpoint, &err) == 0)
		return 0;
	output_complaint("%s", err.message);
	return 1;
}
