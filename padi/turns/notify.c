#include "padi/turns/notify.h"

#include <errno.h>
#include <jansson.h>

#include "padi/base/job_queue.h"
#include "padi/base/settings.h"
#include "padi/turns/attention.h"
#include "proto/endpoint/child.h"
#include "proto/lib/clock.h"
#include "proto/lib/fd.h"
#include "proto/lib/log.h"
#include "proto/wire/json.h"

enum { HOLD_MS = 500, TIMEOUT_MS = 30000, RUNNING_MAX = 4, WAITING_MAX = 256 };

struct notification {
	char id[ID_SIZE];
	char *command;
	struct buf event;
};

static struct job_queue commands = { .limit = RUNNING_MAX };
static size_t waiting_count;

static void notification_free(struct notification *n)
{
	waiting_count--;
	free(n->command);
	buf_free(&n->event);
	free(n);
}

/* The event goes to standard input, so the shell never parses it. */
static int run_command(void *context, struct error *err)
{
	const struct notification *n = context;
	AUTO(closep) int input = fd_from_bytes("event", buf_bytes(&n->event));
	AUTO(child_result_free) struct child_result result = { 0 };
	AUTO(freep) char *home = xstrdup(getenv("HOME"));
	const struct child_request request = {
		.argv = WORDS("/bin/sh", "-c", n->command),
		.directory = home,
		.input = &input,
		.timeout_ms = TIMEOUT_MS,
		.output_max = MIB,
	};
	int rc = child_run(&request, &result);

	if (rc < 0)
		return FAIL(err, ERR_SYSTEM, "%s", strerror(-rc));
	if (result.status)
		return FAIL(err, ERR_SYSTEM, "status %d: %.300s", result.status,
		            buf_str(&result.err));
	return 0;
}

static void on_finished(void *context, const struct error *err)
{
	struct notification *n = context;

	if (err)
		log_line("%s: the [notify] command failed: %s", n->id, err->message);
	notification_free(n);
}

static void describe_event(const struct terminal *t, struct buf *out)
{
	AUTO(msgpack_unpacked_destroy) msgpack_unpacked room = { 0 };
	AUTO(pack_free) struct pack event = { 0 };

	pack_str(&event, "kind", "attention");
	pack_int(&event, "at", clock_epoch_ms());
	terminal_describe(t, &event);
	AUTO(json_decrefp) json_t *json = json_from_value(value_unpack(pack_finish(&event), &room));

	json_append(out, json, false);
	buf_byte(out, '\n');
}

static void on_settings_read(void *context)
{
	struct notification *n = context;
	const struct tracker *k = tracker_find(n->id);

	n->command = xstrdup(settings_get(CONFIG_NOTIFY_COMMAND)->text);
	if (!*n->command || !k || !attention_of(k).reason) {
		notification_free(n);
		return;
	}
	describe_event(k->terminal, &n->event);
	job_queue_run(&commands, run_command, on_finished, n);
}

static void announce(const struct tracker *k)
{
	if (waiting_count == WAITING_MAX) {
		log_line("%s: the [notify] command was not run, as %d others wait", k->id,
		         WAITING_MAX);
		return;
	}
	struct notification *n = xcalloc(1, sizeof *n);

	waiting_count++;
	id_copy(n->id, k->id);
	settings_refresh(on_settings_read, n);
}

void notify_update(struct tracker *k)
{
	struct attention now = attention_of(k);
	int64_t *announced = &k->state.announced_since[now.reason == ATTENTION_QUESTION];

	if (!now.reason || now.since == *announced) {
		k->notify.since = 0;
		return;
	}
	if (now.since != k->notify.since) {
		k->notify.since = now.since;
		k->notify.due_ms = clock_now_ms() + HOLD_MS;
	}
	if (clock_left_ms(k->notify.due_ms)) {
		tracker_update_in(k, clock_left_ms(k->notify.due_ms));
		return;
	}
	*announced = now.since;
	tracker_mark_changed(k);
	announce(k);
}
