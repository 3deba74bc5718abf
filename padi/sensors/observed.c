#include "padi/sensors/observed.h"

#include "padi/base/cmdline_quoting.h"
#include "padi/base/text.h"
#include "proto/lib/clock.h"
#include "proto/store/reader.h"

enum {
	IDLE_MS = 500,
	REREAD_MS = 10000, /* bounds how long a directory that was renamed keeps its old path */
};

struct sensor {
	/* It runs only while the terminal has these, and is stopped when the process goes. */
	bool needs_process, needs_store;
	void (*run)(struct observed *o, const struct sensor_input *in);
	/* The rest are optional. */
	void (*stop)(struct observed *o);
	void (*describe)(const struct observed *o, struct pack *out);
	bool (*is_pending)(const struct observed *o);
	struct sensor_field fields[2];
};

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
	o->idle.leader = o->group = 0;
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
	o->idle.leader = led || o->root_in_foreground ? group : 0;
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

/* /proc costs far more than a CPU clock does, and most terminals are idle: a process that has not
 * run has not changed its directory or name, or handed the terminal on. A child that takes the
 * terminal by itself does so just after its parent has run, so idleness must last for IDLE_MS. */
static void run_processes(struct observed *o, const struct sensor_input *in)
{
	struct process root = in->root;
	pid_t leader = o->idle.leader;
	int64_t now_ms = clock_now_ms();
	int64_t used_ns = cpu_ns(root.pid) + (leader == root.pid ? 0 : cpu_ns(leader));

	if (used_ns < 0 || used_ns != o->idle.cpu_ns) {
		o->idle.cpu_ns = used_ns;
		o->idle.since_ms = now_ms;
	} else if (o->idle.read_ms - o->idle.since_ms >= IDLE_MS &&
	           now_ms - o->idle.read_ms < REREAD_MS) {
		return;
	}
	o->idle.read_ms = now_ms;
	read_processes(root, o);
}

static void observe_command(struct bytes image, const struct screen_head *head, struct observed *o)
{
	const struct screen_metadata *metadata = head->metadata;
	struct bytes finished = screen_metadata_text(image, head, SCREEN_MARK_FINISHED);
	struct bytes line = screen_metadata_text(image, head, SCREEN_COMMAND_LINE);
	AUTO(freep) char *mark = xstrndup((const char *)finished.ptr, finished.len);

	o->command.running =
	        metadata[SCREEN_MARK_OUTPUT].offset > metadata[SCREEN_MARK_FINISHED].offset;
	o->command.status = !o->command.running && starts_with(mark, "D;")
	                            ? (int)strtol(mark + 2, NULL, 10)
	                            : -1;
	o->command.finished_offset = metadata[SCREEN_MARK_FINISHED].offset;
	free(o->command.line);
	o->command.line = metadata[SCREEN_MARK_OUTPUT].offset > metadata[SCREEN_MARK_PROMPT].offset
	                          ? cmdline_from_mark(line)
	                          : NULL;
}

void observed_read_screen(struct observed *o, const struct store *store)
{
	AUTO(store_copy_free) struct store_copy copy = { 0 };
	struct screen_head head;

	o->offset = store->ring.head;
	o->last_activity_at = store->ring.last_epoch_ms;
	o->viewers = store->viewers;
	o->busy = o->last_activity_at &&
	          clock_now_ms() - store->ring.last_monotonic_ms < OBSERVED_QUIET_MS;
	if (store_read_metadata(store, &copy, &head) < 0)
		return;
	struct bytes title = screen_metadata_text(buf_bytes(&copy.image), &head, SCREEN_TITLE);
	free(o->title);
	o->title = title.len ? xstrndup((const char *)title.ptr, title.len) : NULL;
	free(o->reported.path);
	o->reported = (struct directory_report){ screen_directory(buf_bytes(&copy.image), &head),
		                                 head.metadata[SCREEN_DIRECTORY].offset };
	o->cols = head.cols;
	o->rows = head.rows;
	observe_command(buf_bytes(&copy.image), &head, o);
	/* Focus reports and the mouse do not count: a user causes them while shutting down. */
	o->input_ms = store->line.typed_ms;
	o->input_at_prompt = o->input_ms && !o->command.running &&
	                     store->line.typed_offset >= o->command.finished_offset;
}

static void run_screen(struct observed *o, const struct sensor_input *in)
{
	observed_read_screen(o, in->store);
}

static void describe_foreground(const struct observed *o, struct pack *out)
{
	if (!*o->foreground) {
		pack_nil(out, "foreground");
		return;
	}
	pack_map(out, "foreground");
	pack_str(out, "name", o->foreground);
	pack_str(out, "title", o->title);
	pack_end(out);
}

static void run_ports(struct observed *o, const struct sensor_input *in)
{
	if (!o->ports)
		o->ports = port_watch_new(in->root, in->changed, in->context);
}

static void stop_ports(struct observed *o)
{
	port_watch_free(o->ports);
	o->ports = NULL;
}

static void describe_ports(const struct observed *o, struct pack *out)
{
	port_watch_describe(o->ports, out);
}

static void run_nested_shell(struct observed *o, const struct sensor_input *in)
{
	if (!o->nested)
		o->nested = nested_shell_new(in->changed, in->context);
	pid_t inner = nested_shell_find(o->nested, o->idle.leader, &o->reported);

	if (inner)
		observe_directory(inner, o);
}

static void stop_nested_shell(struct observed *o)
{
	nested_shell_free(o->nested);
	o->nested = NULL;
}

static void run_agent(struct observed *o, const struct sensor_input *in)
{
	if (!o->agent) {
		o->agent = agent_watch_new(in->changed, in->context);
		in->agent_watch_made(in->context);
	}
	agent_watch_poll(o->agent, in->root, o->group, in->store);
	const struct agent *agent = agent_watch_get(o->agent);

	/* Codex and OpenCode work in a directory without their processes going there. During a
	 * hang-up the agent may end before its shell, but the saved directory must stay. */
	if (agent && agent->is_reachable)
		text_set(&o->directory, agent->directory);
	else if (in->is_ending && in->saved_directory)
		text_set(&o->directory, in->saved_directory);
}

static void stop_agent(struct observed *o)
{
	agent_watch_free(o->agent);
	o->agent = NULL;
}

static void describe_agent(const struct observed *o, struct pack *out)
{
	agent_watch_describe(o->agent, out);
}

static bool is_agent_pending(const struct observed *o)
{
	return agent_watch_is_pending(o->agent);
}

static void stop_git(struct observed *o)
{
	git_watch_free(o->git);
	o->git = NULL;
}

static void run_git(struct observed *o, const struct sensor_input *in)
{
	const char *directory = o->directory ? o->directory : in->saved_directory;

	if (!directory || !in->needs_git) {
		stop_git(o);
		return;
	}
	if (!o->git)
		o->git = git_watch_new(in->changed, in->context);
	git_watch_set_directory(o->git, directory);
}

static void describe_git(const struct observed *o, struct pack *out)
{
	git_watch_describe(o->git, out);
}

static bool is_git_pending(const struct observed *o)
{
	return git_watch_is_pending(o->git);
}

/* They run from first to last, as each may use what those above it have found. A Record has their
 * fields from last to first. */
/* clang-format off */
static const struct sensor SENSORS[] = {
	{ true, true, run_ports, stop_ports, describe_ports,
	  .fields = { { "ports.status", FIELD_PLACEHOLDER, "unknown" } } },
	{ true, false, run_processes, .describe = describe_foreground,
	  .fields = { { "foreground.title", FIELD_COSMETIC, NULL } } },
	/* Every byte of output moves these two. The feed reports `activity` instead. */
	{ false, true, run_screen,
	  .fields = { { "offset", FIELD_VOLATILE, NULL }, { "lastActivityAt", FIELD_VOLATILE, NULL } } },
	{ true, true, run_nested_shell, .stop = stop_nested_shell },
	/* Each padi works these two times out a little differently. */
	{ true, true, run_agent, stop_agent, describe_agent, is_agent_pending,
	  .fields = { { "agent.startedAt", FIELD_VOLATILE, NULL }, { "agent.since", FIELD_VOLATILE, NULL } } },
	{ false, false, run_git, stop_git, describe_git, is_git_pending,
	  .fields = { { "pr.kind", FIELD_PLACEHOLDER, "pending" } } },
};
/* clang-format on */

void observed_update(struct observed *o, const struct sensor_input *in)
{
	for (const struct sensor *s = SENSORS; s < SENSORS + COUNT(SENSORS); s++) {
		bool lacks_process = s->needs_process && !in->root.pid;

		if (lacks_process && s->stop)
			s->stop(o);
		if (!lacks_process && (!s->needs_store || in->store))
			s->run(o, in);
	}
	o->busy &= in->root.pid != 0;
}

void observed_free(struct observed *o)
{
	for (size_t i = 0; i < COUNT(SENSORS); i++)
		if (SENSORS[i].stop)
			SENSORS[i].stop(o);
	free(o->reported.path);
	free(o->directory);
	free(o->title);
	free(o->command.line);
	*o = (struct observed){ 0 };
}

bool observed_is_pending(const struct observed *o)
{
	for (size_t i = 0; i < COUNT(SENSORS); i++)
		if (SENSORS[i].is_pending && SENSORS[i].is_pending(o))
			return true;
	return false;
}

void observed_describe(const struct observed *o, bool is_active, struct pack *out)
{
	for (size_t i = COUNT(SENSORS); i--;)
		if (SENSORS[i].describe && (is_active || !SENSORS[i].needs_process))
			SENSORS[i].describe(o, out);
}

const struct sensor_field *sensor_field_find(const char *path)
{
	for (const struct sensor *s = SENSORS; s < SENSORS + COUNT(SENSORS); s++)
		for (size_t i = 0; i < COUNT(s->fields) && s->fields[i].path; i++)
			if (streq(s->fields[i].path, path))
				return &s->fields[i];
	return NULL;
}
