#include "clients/mcp/task_process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "proto/endpoint/launch.h"
#include "proto/lib/fd.h"

/* On the pipe, a message is one of these, its JSON and a newline. */
enum { ANSWER = 'a', NOTIFICATION = 'n' };
enum { READ_SIZE = 64 * KIB };

static _Noreturn void run_child(task_process_fn *work, const struct jsonrpc_request *r,
                                struct endpoint *endpoint, pid_t server, int pipe)
{
	int null = open("/dev/null", O_RDONLY | O_CLOEXEC);

	if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || getppid() != server || null < 0 ||
	    dup2(null, STDIN_FILENO) < 0 || dup2(pipe, STDOUT_FILENO) < 0)
		_exit(1);
	launch_close_others(STDERR_FILENO + 1, NULL, 0);
	struct rpc_client padi = rpc_new(endpoint, DAEMON_PADI);
	work(r, &padi);
	_exit(0);
}

int task_process_start(struct task_process *w, task_process_fn *work,
                       const struct jsonrpc_request *r, struct endpoint *endpoint,
                       struct error *err)
{
	pid_t server = getpid();
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return FAIL_SYSTEM(err, "cannot start a process for this call");
	AUTO(closep) int ours = ends[0], theirs = ends[1];
	pid_t pid = fork();
	if (pid < 0)
		return FAIL_SYSTEM(err, "cannot start a process for this call");
	if (pid == 0)
		run_child(work, r, endpoint, server, theirs);
	*w = (struct task_process){ .pid = pid, .fd = fd_take(&ours) };
	return 0;
}

void task_process_end(struct task_process *w)
{
	if (!w->pid)
		return;
	kill(w->pid, SIGKILL); /* still our child, as only this reaps it */
	while (waitpid(w->pid, NULL, 0) < 0 && errno == EINTR)
		continue;
	closep(&w->fd);
	buf_free(&w->received);
	*w = (struct task_process){ 0 };
}

bool task_process_read(struct task_process *w)
{
	buf_drop(&w->received, w->taken);
	w->searched -= w->taken;
	w->taken = 0;
	ssize_t n = read(w->fd, buf_reserve(&w->received, READ_SIZE), READ_SIZE);

	w->received.len += (size_t)MAX(n, 0);
	return n > 0 || (n < 0 && errno == EINTR);
}

bool task_process_next(struct task_process *w, struct bytes *json, bool *is_answer)
{
	const uint8_t *start = w->received.ptr + w->taken;
	const uint8_t *end =
	        memchr(w->received.ptr + w->searched, '\n', w->received.len - w->searched);

	w->searched = end ? (size_t)(end + 1 - w->received.ptr) : w->received.len;
	if (!end)
		return false;
	w->taken = w->searched;
	*is_answer = *start == ANSWER;
	*json = (struct bytes){ start + 1, (size_t)(end - start - 1) };
	return true;
}

static void send_message(uint8_t type, json_t *message)
{
	AUTO(buf_free) struct buf line = { 0 };

	buf_byte(&line, type);
	json_append(&line, message, false);
	buf_byte(&line, '\n');
	json_decref(message);
	if (fd_write_all(STDOUT_FILENO, buf_bytes(&line)) < 0)
		_exit(1);
}

void task_process_answer(json_t *response)
{
	send_message(ANSWER, response);
}

void task_process_notify(json_t *notification)
{
	send_message(NOTIFICATION, notification);
}
