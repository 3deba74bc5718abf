#include "clients/mcp/task.h"

#include <inttypes.h>

#include "proto/lib/clock.h"

/* Often enough for the clients that extend their time limit on progress. */
enum { PROGRESS_FIRST_MS = 1000, PROGRESS_MS = 5000 };
enum { PROGRESS_BACKLOG_MAX = MIB }; /* a client that reads nothing gets no more reports */

struct task {
	TAILQ_ENTRY(task) entry;
	struct jsonrpc_request request;
	struct task_spec spec;
	struct batch *batch;
	size_t size;
	bool answered;
	struct task_process process;
	int64_t began_ms, progress_ms;
};

void tasks_init(struct tasks *all, struct write_queue *out)
{
	*all = (struct tasks){ .out = out };
	TAILQ_INIT(&all->list);
}

void tasks_cancel(struct tasks *all, struct task *t)
{
	if (!t)
		return;
	TAILQ_REMOVE(&all->list, t, entry);
	all->count--;
	all->waits -= t->spec.kind != TASK_SHORT;
	all->bytes -= t->size;
	task_process_end(&t->process);
	batch_release(&t->batch, all->out);
	json_decref(t->request.id);
	json_decref(t->request.params);
	free(t);
}

/* response is sent unless the task has answered already. */
static void finish(struct tasks *all, struct task *t, json_t *response)
{
	if (t->answered)
		json_decref(response);
	else
		write_queue_add(all->out, t->batch, response);
	tasks_cancel(all, t);
}

int tasks_add(struct tasks *all, const struct jsonrpc_request *r, struct batch *batch, size_t size,
              struct task_spec spec, struct error *err)
{
	if (spec.kind != TASK_SHORT && all->waits == TASKS_WAITS_MAX)
		return FAIL(err, ERR_TOO_MANY_CALLS,
		            "%d waits and subscriptions are open; cancel one, or follow many "
		            "terminals with watch_open",
		            TASKS_WAITS_MAX);
	if (all->count == TASKS_MAX || all->bytes + size > TASKS_BYTES_MAX)
		return FAIL(err, ERR_TOO_MANY_CALLS,
		            "too many calls are pending; wait for their answers");
	struct task *t = xcalloc(1, sizeof *t);
	*t = (struct task){ .request = *r, .spec = spec, .batch = batch_hold(batch), .size = size };
	json_incref(r->id);
	json_incref(r->params);
	t->began_ms = clock_now_ms();
	t->progress_ms = t->began_ms + PROGRESS_FIRST_MS;
	TAILQ_INSERT_TAIL(&all->list, t, entry);
	all->count++;
	all->waits += spec.kind != TASK_SHORT;
	all->bytes += size;
	return 0;
}

struct task *tasks_find(const struct tasks *all, const json_t *id)
{
	struct task *t;

	TAILQ_FOREACH(t, &all->list, entry)
		if (!t->answered && json_equal(t->request.id, id))
			break;
	return t;
}

struct task *tasks_find_topic(const struct tasks *all, const char *topic)
{
	struct task *t;

	TAILQ_FOREACH(t, &all->list, entry)
		if (streq_ptr(t->spec.topic, topic))
			break;
	return t;
}

void tasks_end_topic(struct tasks *all, const char *topic)
{
	struct task *t = tasks_find_topic(all, topic);

	if (t)
		finish(all, t, jsonrpc_result(&t->request, json_object()));
}

bool tasks_have(const struct tasks *all, enum task_kind kind)
{
	const struct task *t;

	TAILQ_FOREACH(t, &all->list, entry)
		if (t->spec.kind == kind && !t->answered)
			break;
	return t;
}

/* A stream of notifications ends normally, with a result. Any other call gets an error. */
static json_t *shutdown_response(const struct task *t)
{
	if (t->spec.kind == TASK_SUBSCRIPTION && t->request.stateless)
		return jsonrpc_result(
		        &t->request,
		        json_pack("{s:{s:O}}", "_meta", MCP_META("subscriptionId"), t->request.id));
	return jsonrpc_fail(&t->request, JSONRPC_INTERNAL_ERROR, ERR_CLOSED,
	                    "the server's input was closed while this call was pending");
}

void tasks_end_waits(struct tasks *all)
{
	struct task *t, *next;

	TAILQ_FOREACH_SAFE(t, &all->list, entry, next)
		if (t->spec.kind != TASK_SHORT)
			finish(all, t, shutdown_response(t));
}

static bool is_next_in_order(const struct tasks *all, const struct task *t)
{
	const struct task *before = t->spec.order_key ? TAILQ_FIRST(&all->list) : t;

	while (before != t && !streq_ptr(before->spec.order_key, t->spec.order_key))
		before = TAILQ_NEXT(before, entry);
	return before == t;
}

/* Returns when the next report is due. */
static int64_t report_progress(struct tasks *all, struct task *t, int64_t now_ms)
{
	json_t *token =
	        json_object_get(json_object_get(t->request.params, "_meta"), "progressToken");
	json_t *timeout =
	        json_object_get(json_object_get(t->request.params, "arguments"), "timeoutMs");
	int64_t ms = now_ms - t->began_ms;

	if (t->spec.kind == TASK_SUBSCRIPTION || !(json_is_string(token) || json_is_number(token)))
		return INT64_MAX;
	if (now_ms < t->progress_ms)
		return t->progress_ms;
	t->progress_ms = now_ms + PROGRESS_MS;
	if (write_queue_size(all->out) > PROGRESS_BACKLOG_MAX)
		return t->progress_ms;
	json_t *params = json_pack("{s:O, s:I, s:O*, s:o}", "progressToken", token, "progress",
	                           (json_int_t)ms, "total",
	                           json_integer_value(timeout) >= ms ? timeout : NULL, "message",
	                           json_sprintf("waiting for %" PRId64 " s", ms / 1000));
	write_queue_add(all->out, NULL, jsonrpc_notification("notifications/progress", params));
	return t->progress_ms;
}

int64_t tasks_schedule(struct tasks *all, struct endpoint *endpoint)
{
	int64_t now_ms = clock_now_ms(), due_ms = INT64_MAX;
	struct task *t, *next;
	size_t short_count = 0;
	struct error err;

	TAILQ_FOREACH(t, &all->list, entry)
		short_count += t->process.pid && t->spec.kind == TASK_SHORT;
	TAILQ_FOREACH_SAFE(t, &all->list, entry, next) {
		if (!t->process.pid &&
		    (t->spec.kind != TASK_SHORT || short_count < TASKS_SHORT_MAX) &&
		    is_next_in_order(all, t)) {
			if (task_process_start(&t->process, t->spec.work, &t->request, endpoint,
			                       &err) < 0) {
				finish(all, t,
				       jsonrpc_error(&t->request, JSONRPC_INTERNAL_ERROR,
				                     json_from_error(&err)));
				continue;
			}
			short_count += t->spec.kind == TASK_SHORT;
		}
		int64_t report_ms = report_progress(all, t, now_ms);
		due_ms = MIN(due_ms, report_ms);
	}
	return due_ms;
}

size_t tasks_pollfds(const struct tasks *all, struct pollfd *fds)
{
	const struct task *t;
	size_t count = 0;

	TAILQ_FOREACH(t, &all->list, entry)
		if (t->process.pid)
			fds[count++] = (struct pollfd){ .fd = t->process.fd, .events = POLLIN };
	return count;
}

static void read_process(struct tasks *all, struct task *t)
{
	bool is_alive = task_process_read(&t->process), is_answer;
	struct bytes json;

	while (task_process_next(&t->process, &json, &is_answer)) {
		write_queue_add_text(all->out, is_answer ? t->batch : NULL, json);
		if (is_answer) {
			t->answered = true;
			batch_release(&t->batch, all->out);
		}
	}
	if (t->answered && !t->spec.topic)
		tasks_cancel(all, t);
	else if (!is_alive)
		finish(all, t,
		       jsonrpc_fail(
		               &t->request, JSONRPC_INTERNAL_ERROR, ERR_CRASHED,
		               "the process that served this call ended; what it asked for may "
		               "or may not have been done"));
}

void tasks_read(struct tasks *all, const struct pollfd *fds, size_t count)
{
	struct task *t, *next;
	size_t i = 0;

	TAILQ_FOREACH_SAFE(t, &all->list, entry, next)
		if (t->process.pid && i < count && fds[i++].revents)
			read_process(all, t);
}
