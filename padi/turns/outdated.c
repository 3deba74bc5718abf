#include "padi/turns/outdated.h"

#include "padi/base/inotify_reader.h"
#include "padi/base/job_queue.h"
#include "padi/terminal/observe.h"
#include "padi/turns/agent_program.h"
#include "proto/lib/clock.h"

enum {
	QUIET_MS = 100, /* an installer changes several files in a row */
	/* Replacing or removing a file changes its count of links, which is an attribute. */
	EVENTS = IN_ATTRIB | IN_CLOSE_WRITE | IN_DELETE_SELF | IN_MOVE_SELF | IN_DONT_FOLLOW,
};

struct outdated_check {
	struct tracker *tracker; /* NULL once that is freed */
	int inotify_fd;
	struct agent_program program;
	struct agent_program_reading reading;
};

/* Agents share their programs, so all share the watches, and any event has them all read again. A
 * watch goes when its file does. */
static struct inotify_reader inotify = { .fd = -1 };
static struct job_queue reads = { .limit = 8 };

static void recheck_all(void *context UNUSED)
{
	struct tracker *k;

	TAILQ_FOREACH(k, &trackers, entry)
		outdated_recheck(k, 0);
}

static void on_event(const struct inotify_event *event UNUSED)
{
	static struct timer timer = { .fn = recheck_all };
	struct tracker *k;

	TAILQ_FOREACH(k, &trackers, entry)
		k->outdated.read_ms = 0;
	timer_ensure(&timer, QUIET_MS);
}

/* Whether the followed agent is in the foreground, and the record says how it was started. */
static bool is_readable(const struct tracker *k)
{
	const struct agent *a = k && k->terminal ? terminal_agent(k->terminal) : NULL;

	return a && a->argv.count && process_same(a->process, k->state.agent.process) &&
	       process_same(a->process, terminal_record(k->terminal)->agent.process);
}

static int read_files(void *context, struct error *err UNUSED)
{
	struct outdated_check *c = context;

	agent_program_read(&c->program, &c->reading);
	for (size_t i = 0; i < c->reading.paths.count && c->inotify_fd >= 0; i++)
		inotify_add_watch(c->inotify_fd, c->reading.paths.items[i], EVENTS);
	return 0;
}

static void apply(struct tracker *k, const struct outdated_check *c)
{
	struct followed_agent *agent = &k->state.agent;

	/* If the files are newer than the agent, no reading is to match what it started from. */
	if (!agent->program_identity) {
		agent->program_identity = c->reading.is_newer ? INT64_MAX : c->reading.identity;
		tracker_mark_changed(k);
	}
	bool is_marked = c->reading.is_replaced || agent->program_identity != c->reading.identity;

	if (is_marked != k->outdated.is_marked)
		terminal_observe_soon(k->terminal);
	k->outdated.is_marked = is_marked;
}

static void on_read(void *context, const struct error *err)
{
	AUTO(freep) struct outdated_check *c = context;
	struct tracker *k = c->tracker;

	if (k) {
		k->outdated.check = NULL;
		if (!err && is_readable(k) &&
		    process_same(c->program.process, k->outdated.process) &&
		    !process_gone(c->program.process))
			apply(k, c);
		outdated_update(k);
	}
	agent_program_free(&c->program);
	strv_free(&c->reading.paths);
}

void outdated_update(struct tracker *k)
{
	/* Until the agent is ready, it may yet replace itself by exec. */
	if (!is_readable(k) || !k->state.agent.is_ready)
		return;
	if (!process_same(k->outdated.process, k->state.agent.process)) {
		k->outdated.process = k->state.agent.process;
		k->outdated.is_marked = false;
		k->outdated.is_due = true;
	}
	if (!k->outdated.is_due || k->outdated.check)
		return;
	if (inotify.fd < 0 && inotify_reader_open(&inotify, on_event) < 0)
		inotify.fd = -1;
	struct outdated_check *c = xcalloc(1, sizeof *c);

	*c = (struct outdated_check){ .tracker = k,
		                      .inotify_fd = inotify.fd,
		                      .program = agent_program_of(k->terminal) };
	k->outdated.check = c;
	k->outdated.is_due = false;
	k->outdated.read_ms = clock_now_ms();
	job_queue_run(&reads, read_files, on_read, c);
}

void outdated_free(struct tracker *k)
{
	if (k->outdated.check)
		k->outdated.check->tracker = NULL;
}

bool outdated_is_marked(const struct tracker *k)
{
	return is_readable(k) && k->outdated.is_marked &&
	       process_same(k->outdated.process, k->state.agent.process);
}

void outdated_recheck(struct tracker *k, int64_t age_ms)
{
	if (!k || (k->outdated.read_ms && clock_now_ms() - k->outdated.read_ms < age_ms))
		return;
	k->outdated.is_due = true;
	outdated_update(k);
}

bool outdated_is_pending(const struct tracker *k)
{
	return is_readable(k) && k->outdated.check;
}
