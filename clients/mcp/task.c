#include "clients/mcp/task.h"

#include <inttypes.h>

#include "proto/lib/clock.h"

/* Often enough for the clients that extend their time limit on progress. */
enum { PROGRESS_FIRST_MS = 1000, PROGRESS_MS = 5000 };
enum { PROGRESS_BACKLOG_MAX = MIB }; /* a client that reads nothing gets no more reports */

struct task {
	TAILQ_ENTRY(task) entry;
	struct request request;
	struct task_plan plan;
	struct batch *batch;
	size_t size;
	bool answered;
	struct worker worker;
	int64_t began_ms, progress_ms;
};

void tasks_init(struct tasks *all, struct outbox *out)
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
	all->lasting -= t->plan.kind != TASK_BRIEF;
	all->bytes -= t->size;
	worker_end(&t->worker);
	batch_release(&t->batch, all->out);
	json_decref(t->request.id);
	json_decref(t->request.params);
	free(t);
}

void tasks_free(struct tasks *all)
{
	struct task *t, *next;

	TAILQ_FOREACH_SAFE(t, &all->list, entry, next)
		tasks_cancel(all, t);
}

/* response is sent unless the task has answered already. */
static void conclude(struct tasks *all, struct task *t, json_t *response)
{
	if (t->answered)
		json_decref(response);
	else
		outbox_add(all->out, t->batch, response);
	tasks_cancel(all, t);
}

int tasks_add(struct tasks *all, const struct request *r, struct batch *batch, size_t size,
              struct task_plan plan, struct error *err)
{
	if (plan.kind != TASK_BRIEF && all->lasting == TASKS_LASTING_MAX)
		return FAIL(err, ERR_TOO_MANY_CALLS,
		            "%d waits and subscriptions are open; cancel one, or follow many "
		            "terminals with watch_open",
		            TASKS_LASTING_MAX);
	if (all->count == TASKS_MAX || all->bytes + size > TASKS_BYTES_MAX)
		return FAIL(err, ERR_TOO_MANY_CALLS,
		            "too many calls are pending; wait for their answers");
	struct task *t = xcalloc(1, sizeof *t);
	*t = (struct task){ .request = *r, .plan = plan, .batch = batch_hold(batch), .size = size };
	json_incref(r->id);
	json_incref(r->params);
	t->began_ms = clock_now_ms();
	t->progress_ms = t->began_ms + PROGRESS_FIRST_MS;
	TAILQ_INSERT_TAIL(&all->list, t, entry);
	all->count++;
	all->lasting += plan.kind != TASK_BRIEF;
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
		if (t->plan.topic && streq(t->plan.topic, topic))
			break;
	return t;
}

void tasks_end_topic(struct tasks *all, const char *topic)
{
	struct task *t = tasks_find_topic(all, topic);

	if (t)
		conclude(all, t, rpc_result(&t->request, json_object()));
}

bool tasks_have(const struct tasks *all, enum task_kind kind)
{
	const struct task *t;

	TAILQ_FOREACH(t, &all->list, entry)
		if (t->plan.kind == kind && !t->answered)
			break;
	return t;
}

/* A stream of notifications ends well with a result; a call that is cut short, with an error. */
static json_t *farewell(const struct task *t)
{
	if (t->plan.kind == TASK_SUBSCRIPTION && t->request.stateless)
		return rpc_result(
		        &t->request,
		        json_pack("{s:{s:O}}", "_meta", MCP_META("subscriptionId"), t->request.id));
	return rpc_fail(&t->request, RPC_INTERNAL_ERROR, ERR_CLOSED,
	                "the server's input was closed while this call was pending");
}

void tasks_dismiss_lasting(struct tasks *all)
{
	struct task *t, *next;

	TAILQ_FOREACH_SAFE(t, &all->list, entry, next)
		if (t->plan.kind != TASK_BRIEF)
			conclude(all, t, farewell(t));
}

static bool has_its_turn(const struct tasks *all, const struct task *t)
{
	const struct task *before = t->plan.lane ? TAILQ_FIRST(&all->list) : t;

	while (before != t && !(before->plan.lane && streq(before->plan.lane, t->plan.lane)))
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

	if (t->plan.kind == TASK_SUBSCRIPTION || !(json_is_string(token) || json_is_number(token)))
		return INT64_MAX;
	if (now_ms < t->progress_ms)
		return t->progress_ms;
	t->progress_ms = now_ms + PROGRESS_MS;
	if (outbox_size(all->out) > PROGRESS_BACKLOG_MAX)
		return t->progress_ms;
	json_t *params = json_pack("{s:O, s:I, s:O*, s:o}", "progressToken", token, "progress",
	                           (json_int_t)ms, "total",
	                           json_integer_value(timeout) >= ms ? timeout : NULL, "message",
	                           json_sprintf("waiting for %" PRId64 " s", ms / 1000));
	outbox_add(all->out, NULL, rpc_notification("notifications/progress", params));
	return t->progress_ms;
}

int64_t tasks_tend(struct tasks *all, struct endpoint *endpoint)
{
	int64_t now_ms = clock_now_ms(), due_ms = INT64_MAX;
	struct task *t, *next;
	size_t brief = 0;
	struct error err;

	TAILQ_FOREACH(t, &all->list, entry)
		brief += t->worker.pid && t->plan.kind == TASK_BRIEF;
	TAILQ_FOREACH_SAFE(t, &all->list, entry, next) {
		if (!t->worker.pid && (t->plan.kind != TASK_BRIEF || brief < TASKS_BRIEF_MAX) &&
		    has_its_turn(all, t)) {
			if (worker_start(&t->worker, t->plan.work, &t->request, endpoint, &err) <
			    0) {
				conclude(all, t,
				         rpc_error(&t->request, RPC_INTERNAL_ERROR,
				                   json_from_error(&err)));
				continue;
			}
			brief += t->plan.kind == TASK_BRIEF;
		}
		int64_t report_ms = report_progress(all, t, now_ms);
		due_ms = MIN(due_ms, report_ms);
	}
	return due_ms;
}

size_t tasks_watch(const struct tasks *all, struct pollfd *fds)
{
	const struct task *t;
	size_t count = 0;

	TAILQ_FOREACH(t, &all->list, entry)
		if (t->worker.pid)
			fds[count++] = (struct pollfd){ .fd = t->worker.fd, .events = POLLIN };
	return count;
}

static void listen_to(struct tasks *all, struct task *t)
{
	bool lives = worker_read(&t->worker), is_answer;
	struct bytes json;

	while (worker_next(&t->worker, &json, &is_answer)) {
		outbox_add_text(all->out, is_answer ? t->batch : NULL, json);
		if (is_answer) {
			t->answered = true;
			batch_release(&t->batch, all->out);
		}
	}
	if (t->answered && !t->plan.topic)
		tasks_cancel(all, t);
	else if (!lives)
		conclude(all, t,
		         rpc_fail(&t->request, RPC_INTERNAL_ERROR, ERR_CRASHED,
		                  "the process that served this call ended; what it asked for may "
		                  "or may not have been done"));
}

void tasks_read(struct tasks *all, const struct pollfd *fds, size_t count)
{
	struct task *t, *next;
	size_t i = 0;

	TAILQ_FOREACH_SAFE(t, &all->list, entry, next)
		if (t->worker.pid && i < count && fds[i++].revents)
			listen_to(all, t);
}
