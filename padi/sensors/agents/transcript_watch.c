#include "padi/sensors/agents/transcript_watch.h"

#include "padi/base/boot.h"
#include "padi/base/inotify_reader.h"
#include "padi/base/job_queue.h"
#include "padi/base/text.h"
#include "padi/sensors/agents/agent_command.h"
#include "padi/sensors/agents/reader.h"
#include "proto/lib/clock.h"

enum {
	MIN_GAP_MS = 20, /* between reads */
	/* A second read follows each event, as SQLite writes its log before a commit is visible. */
	RECHECK_MS = 150,
	POLL_MS = 1000, /* when inotify cannot be relied on */
	LOADING_TIMEOUT_MS = 30000,
	RELAUNCH_MS = 30000, /* for a wrapper to start the agent anew */
};

struct transcript_watch {
	TAILQ_ENTRY(transcript_watch) entry;
	struct agent_files files;  /* belongs to the thread while is_reading */
	int64_t relaunch_until_ms; /* likewise */
	pid_t group;
	bool is_reading, is_dirty, is_freed;
	int64_t began_ms, next_ms;
	struct timer timer;   /* starts the next read */
	struct timer recheck; /* schedules a read that no inotify event will bring */
	struct watch_set watches;
	struct transcript_snapshot result;
	transcript_watch_input_fn *get_input;
	loop_fn *on_result;
	void *context;
};

static TAILQ_HEAD(, transcript_watch) all_watches = TAILQ_HEAD_INITIALIZER(all_watches);
static struct inotify_reader notifier = { .fd = -1 };
static struct job_queue reads = { .limit = 512 };

static bool set_has(const struct watch_set *set, int descriptor)
{
	for (size_t i = 0; i < set->count; i++)
		if (set->descriptors[i] == descriptor)
			return true;
	return false;
}

static void on_event(const struct inotify_event *event)
{
	struct transcript_watch *w;

	TAILQ_FOREACH(w, &all_watches, entry) {
		if (event->mask & IN_Q_OVERFLOW || set_has(&w->watches, event->wd)) {
			transcript_watch_schedule(w);
			timer_start(&w->recheck, RECHECK_MS);
		}
	}
}

/* inotify gives one descriptor to all who watch a file, so only unused ones are removed. */
static void release_watches(const struct watch_set *set)
{
	for (size_t i = 0; i < set->count; i++) {
		const struct transcript_watch *w;

		TAILQ_FOREACH(w, &all_watches, entry)
			if (set_has(&w->watches, set->descriptors[i]))
				break;
		if (!w)
			inotify_rm_watch(notifier.fd, set->descriptors[i]);
	}
}

/* Events for a new descriptor were ignored until now, so a new one calls for another read. */
static void update_watches(struct transcript_watch *w)
{
	struct watch_set old = w->watches;

	w->watches = w->files.watches;
	release_watches(&old);
	for (size_t i = 0; i < w->watches.count; i++)
		w->is_dirty |= !set_has(&old, w->watches.descriptors[i]);
}

static void result_free(struct transcript_snapshot *result)
{
	transcript_turns_free(&result->turns);
	free(result->path);
	free(result->searched);
	free(result->directory);
	strv_free(&result->env);
}

static void destroy(struct transcript_watch *w)
{
	release_watches(&w->watches);
	release_watches(&w->files.watches);
	agent_process_free(&w->files.proc);
	transcript_free(&w->files.transcript);
	free(w->files.directory);
	free(w->files.searched);
	free(w->files.flag_directory);
	result_free(&w->result);
	free(w);
}

/* A wrapper such as npx may not have started the real agent yet when it was first seen. It may also
 * start it anew, as that of Qwen Code does once a folder is trusted. */
static void update_inner_process(struct transcript_watch *w)
{
	struct agent_process *proc = &w->files.proc, now = { 0 };

	agent_process_find(w->group, &now);
	if (now.outer.pid == proc->outer.pid && now.cli.definition == proc->cli.definition) {
		struct agent_process old = *proc;

		*proc = now;
		if (!streq_ptr(old.directory, proc->directory))
			agent_files_chdir(&w->files, proc->directory);
		proc->cli = old.cli;
		now = old;
	}
	agent_process_free(&now);
}

/* Claude Code changes its process's directory. Codex and OpenCode do not, so their transcripts then
 * override this from the transcript. */
static void update_directory(struct agent_files *af)
{
	AUTO(freep) char *now = process_directory(af->proc.inner.pid);
	bool moved = now && text_set(&af->proc.directory, now);

	free(af->flag_directory);
	af->flag_directory = agent_command_directory(&af->proc.argv, af->proc.directory);
	if (moved || !af->directory)
		agent_files_chdir(af, af->flag_directory ? af->flag_directory : now);
}

static int read_files(void *context, struct error *err UNUSED)
{
	struct transcript_watch *w = context;
	struct agent_files *af = &w->files;

	if (process_gone(af->proc.inner))
		w->relaunch_until_ms = clock_now_ms() + RELAUNCH_MS;
	if (!*af->transcript.facts.id || clock_now_ms() < w->relaunch_until_ms)
		update_inner_process(w);
	/* If the clock is set back, files written from now on must still count as recent. */
	af->proc.started_at = MIN(af->proc.started_at, agent_process_start_time(af->proc.outer));
	update_directory(af);
	af->watches = (struct watch_set){ 0 };
	reader_read_files(af);
	if (!streq_ptr(af->transcript.directory, af->directory))
		agent_files_chdir(af, af->transcript.directory);
	return 0;
}

static void publish_result(struct transcript_watch *w)
{
	const struct agent_files *from = &w->files;

	result_free(&w->result);
	w->result = (struct transcript_snapshot){
		.facts = from->transcript.facts,
		.turns = transcript_turns_dup(&from->transcript.turns),
		.path = xstrdup(from->transcript.path),
		.searched = xstrdup(from->searched),
		.reason = from->reason,
		.namespace_pid = from->proc.namespace_pid,
		.directory = xstrdup(from->directory ? from->directory : from->proc.directory),
		.is_reachable = from->directory != NULL,
		.began_ms = w->began_ms
	};
	for (size_t i = 0; i < from->proc.env.count; i++)
		if (!starts_with(from->proc.env.items[i], "HOME="))
			strv_add(&w->result.env, from->proc.env.items[i]);
}

static void on_read(void *context, const struct error *err)
{
	struct transcript_watch *w = context;
	int64_t now_ms = clock_now_ms();

	w->is_reading = false;
	buf_free(&w->files.input.screen);
	strv_free(&w->files.input.taken);
	if (w->is_freed) {
		destroy(w);
		return;
	}
	/* Rate limit: wait as long as the read took, so that reading uses at most half a core. */
	w->next_ms = now_ms + MIN(MAX(MIN_GAP_MS, now_ms - w->began_ms), POLL_MS);
	update_watches(w);
	publish_result(w);
	/* The end of loading may be missed, or not be written by a later version of the agent. */
	int64_t loading_left_ms = LOADING_TIMEOUT_MS - boot_age_ms(w->files.proc.outer);

	w->result.facts.loading &= loading_left_ms > 0;
	if (w->result.facts.loading)
		timer_ensure(&w->recheck, loading_left_ms);
	if (w->is_dirty)
		transcript_watch_schedule(w);
	else if (err || w->watches.incomplete)
		timer_start(&w->recheck, POLL_MS);
	w->on_result(w->context);
}

static void on_due(void *context)
{
	struct transcript_watch *w = context;

	if (notifier.fd < 0)
		inotify_reader_open(&notifier, on_event);
	w->files.inotify_fd = notifier.fd;
	w->files.input = w->get_input(w->context);
	w->is_reading = true;
	w->is_dirty = false;
	w->began_ms = clock_now_ms();
	job_queue_run(&reads, read_files, on_read, w);
}

void transcript_watch_schedule(struct transcript_watch *w)
{
	if (!w)
		return;
	w->is_dirty = true;
	if (!w->is_reading)
		timer_ensure(&w->timer, clock_left_ms(w->next_ms));
}

static void on_recheck(void *context)
{
	transcript_watch_schedule(context);
}

struct transcript_watch *transcript_watch_new(struct agent_process *proc, pid_t group,
                                              transcript_watch_input_fn *get_input,
                                              loop_fn *on_result, void *context)
{
	struct transcript_watch *w = xcalloc(1, sizeof *w);

	*w = (struct transcript_watch){ .files.proc = *proc,
		                        .group = group,
		                        .timer = { .fn = on_due, .context = w },
		                        .recheck = { .fn = on_recheck, .context = w },
		                        .get_input = get_input,
		                        .on_result = on_result,
		                        .context = context };
	*proc = (struct agent_process){ 0 };
	TAILQ_INSERT_TAIL(&all_watches, w, entry);
	publish_result(w);
	return w;
}

void transcript_watch_free(struct transcript_watch *w)
{
	if (!w)
		return;
	TAILQ_REMOVE(&all_watches, w, entry);
	timer_free(&w->timer);
	timer_free(&w->recheck);
	w->is_freed = true;
	if (!w->is_reading)
		destroy(w);
}

const struct transcript_snapshot *transcript_watch_result(const struct transcript_watch *w)
{
	return &w->result;
}
