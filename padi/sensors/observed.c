#include "padi/sensors/observed.h"

#include "padi/base/command_line.h"
#include "proto/lib/clock.h"
#include "proto/store/reader.h"

/* The second bounds how long a directory that was renamed keeps its old path. */
enum { AT_REST_MS = 500, TRUSTED_MS = 10000 };

void observed_free(struct observed *o)
{
	git_watch_free(o->git);
	agent_watch_free(o->agent);
	port_watch_free(o->ports);
	nested_shell_free(o->nested);
	free(o->reported.path);
	free(o->directory);
	free(o->title);
	free(o->command.line);
	*o = (struct observed){ 0 };
}

static bool observe_directory(pid_t pid, struct observed *o)
{
	char *directory = process_directory(pid);

	if (!directory)
		return false;
	free(o->directory);
	o->directory = directory;
	return true;
}

static void read_processes(struct process root, struct observed *o)
{
	struct process_stat own, leader;

	*o->foreground = 0;
	o->rest.leader = o->group = 0;
	if (process_stat(root.pid, &own) < 0 || own.start_ticks != root.start_ticks)
		return;
	memcpy(o->root_name, own.name, sizeof o->root_name);
	pid_t group = own.foreground_group;
	o->group = MAX(group, 0);
	o->root_in_foreground = group == root.pid || group <= 0;
	/* The first command of a pipeline may have ended, and left its group without a leader. */
	bool led = !o->root_in_foreground && process_stat(group, &leader) == 0;
	memcpy(o->foreground, led ? leader.name : own.name, sizeof o->foreground);
	if (!led || !observe_directory(group, o))
		observe_directory(root.pid, o);
	o->rest.leader = led || o->root_in_foreground ? group : 0;
}

/* Negative if there is no such process. */
static int64_t cpu_ns(pid_t pid)
{
	struct timespec used;
	clockid_t clock;

	if (pid <= 0 || clock_getcpuclockid(pid, &clock) || clock_gettime(clock, &used) < 0)
		return INT64_MIN / 2;
	return used.tv_sec * INT64_C(1000000000) + used.tv_nsec;
}

/* /proc costs far more than a CPU clock does, and most terminals are at rest: a process that
 * has not run has not changed its directory or name, or handed the terminal on. A child that takes
 * the terminal by itself does so just after its parent has run, hence the wait. */
void observe_processes(struct process root, struct observed *o)
{
	pid_t leader = o->rest.leader;
	int64_t now_ms = clock_now_ms();
	int64_t used_ns = cpu_ns(root.pid) + (leader == root.pid ? 0 : cpu_ns(leader));

	if (used_ns < 0 || used_ns != o->rest.cpu_ns) {
		o->rest.cpu_ns = used_ns;
		o->rest.since_ms = now_ms;
	} else if (o->rest.read_ms - o->rest.since_ms >= AT_REST_MS &&
	           now_ms - o->rest.read_ms < TRUSTED_MS) {
		return;
	}
	o->rest.read_ms = now_ms;
	read_processes(root, o);
}

static void observe_command(struct bytes image, const struct screen_head *head, struct observed *o)
{
	const struct screen_said *said = head->said;
	struct bytes finished = screen_said_text(image, head, SCREEN_MARK_FINISHED);
	struct bytes line = screen_said_text(image, head, SCREEN_COMMAND_LINE);
	AUTO(freep) char *mark = xstrndup((const char *)finished.ptr, finished.len);

	o->command.running = said[SCREEN_MARK_OUTPUT].offset > said[SCREEN_MARK_FINISHED].offset;
	o->command.status = !o->command.running && starts_with(mark, "D;")
	                            ? (int)strtol(mark + 2, NULL, 10)
	                            : -1;
	o->command.finished_offset = said[SCREEN_MARK_FINISHED].offset;
	free(o->command.line);
	o->command.line = said[SCREEN_MARK_OUTPUT].offset > said[SCREEN_MARK_PROMPT].offset
	                          ? command_from_mark(line)
	                          : NULL;
}

/* Focus reports and the mouse do not count: they go on while a user reaches to shut down. */
static void observe_input(const struct store *store, const struct screen_head *head,
                          struct observed *o)
{
	o->input_ms = store->line.typed_ms;
	o->input_at_prompt = o->input_ms && !o->command.running &&
	                     store->line.typed_offset >= head->said[SCREEN_MARK_FINISHED].offset;
}

void observe_screen(const struct store *store, struct observed *o)
{
	AUTO(store_copy_free) struct store_copy copy = { 0 };
	struct screen_head head;

	o->offset = store->ring.head;
	o->last_activity_at = store->ring.last_epoch_ms;
	o->viewers = store->viewers;
	o->busy = o->last_activity_at &&
	          clock_now_ms() - store->ring.last_monotonic_ms < OBSERVED_QUIET_MS;
	if (store_read_said(store, &copy, &head) < 0)
		return;
	struct bytes title = screen_said_text(buf_bytes(&copy.image), &head, SCREEN_TITLE);
	free(o->title);
	o->title = title.len ? xstrndup((const char *)title.ptr, title.len) : NULL;
	free(o->reported.path);
	o->reported = (struct directory_report){ screen_directory(buf_bytes(&copy.image), &head),
		                                 head.said[SCREEN_DIRECTORY].offset };
	o->cols = head.cols;
	o->rows = head.rows;
	observe_command(buf_bytes(&copy.image), &head, o);
	observe_input(store, &head, o);
}

void observe_nested_shell(struct observed *o)
{
	pid_t inner = nested_shell_find(o->nested, o->rest.leader, &o->reported);

	if (inner)
		observe_directory(inner, o);
}
