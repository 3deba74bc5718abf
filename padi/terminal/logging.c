#include "padi/terminal/logging.h"

#include <malloc.h>

#include "padi/base/disk_warning.h"
#include "padi/base/job_queue.h"
#include "padi/base/settings.h"
#include "padi/base/state_root.h"
#include "padi/connections/kaval.h"
#include "proto/lib/clock.h"

enum {
	COPY_MS = 1000,
	RETRY_MS = 2000,
	FAILING_MS = 60000,
	SETTINGS_MS = 250, /* a flood does not have the config file read more often than this */
	TRIM_MS = 2000,
	SYNCS_AT_ONCE = 8, /* they share the waits for the disk */
};

/* What kaval is to keep, as in struct store_backlog. */
struct keep {
	unsigned keeps;
	uint64_t offset, line;
};

struct logging {
	struct log *log;
	uint64_t serial; /* tells this process of the terminal from earlier ones */
	struct timer timer;
	enum { NOT_TRIED, WORKING, FAILING, OFF } state;
	int64_t failing_since_ms;
	bool has_warned;
	struct keep told;           /* by the last call to kaval */
	uint64_t ends[LOG_STREAMS]; /* after the last copy */
	uint64_t noted_offset;      /* of the output when the last routine copy began */
	bool is_copying;            /* a routine copy is under way */
	bool has_backlog;           /* another is wanted at once */
	bool is_at_rest;            /* by the last frame that is known to be on the disk */
};

/* One copy, on the writer's thread, and then perhaps a sync. */
struct copy_job {
	char id[ID_SIZE];
	uint64_t serial;
	struct log_source source;
	struct log_copy how;
	bool is_on;
	int rc;
	struct log_state after;
	logging_flushed *done; /* NULL for a routine copy */
	void *context;
};

static TAILQ_HEAD(, output_hold) holds = TAILQ_HEAD_INITIALIZER(holds);
static struct job_queue syncs = { .limit = SYNCS_AT_ONCE };
static loop_fn on_copy_due;

static void release(void *state)
{
	struct logging *l = state;

	timer_free(&l->timer);
	log_drop(l->log);
}

static struct logging *state_of(const struct terminal *t)
{
	static const struct terminal_key key = { sizeof(struct logging), true, .release = release };
	static uint64_t last_serial;
	struct logging *l = terminal_data(t, &key);

	if (!l->log) {
		*l = (struct logging){ log_get(terminal_id(t)), ++last_serial, .is_at_rest = true };
		timer_init(&l->timer, on_copy_due, (void *)t);
	}
	return l;
}

bool logging_is_on(void)
{
	return settings_get(CONFIG_HISTORY_SAVE)->on;
}

/* A new value may be only the default, read while an editor was replacing the file. */
struct log_budget logging_budget(void)
{
	static struct log_budget last;
	static int64_t changed_ms;
	struct log_budget budget = { .per_terminal =
		                             settings_get(CONFIG_HISTORY_MAX_PER_TERMINAL)->number,
		                     .total = settings_get(CONFIG_HISTORY_MAX_TOTAL)->number };

	if (budget.per_terminal != last.per_terminal || budget.total != last.total)
		changed_ms = clock_now_ms();
	last = budget;
	budget.is_tentative =
	        !settings_are_sound() ||
	        clock_now_ms() - changed_ms < clock_env_ms("KOLU_TEST_BUDGET_DELAY_MS", 5000);
	return budget;
}

static bool is_retrying(const struct logging *l)
{
	return l->state == FAILING && clock_now_ms() - l->failing_since_ms < FAILING_MS;
}

/* Before the first copy, everything is kept. */
static struct keep wanted_keep(const struct terminal *t)
{
	const struct logging *l = state_of(t);
	const struct output_hold *hold;
	struct keep wanted = { 0 };

	if (l->state == NOT_TRIED || l->state == WORKING)
		return (struct keep){ KEEP_OUTPUT | KEEP_LINES | KEEP_PACING, l->ends[LOG_OUTPUT],
			              l->ends[LOG_LINES] };
	if (is_retrying(l))
		wanted = (struct keep){ KEEP_OUTPUT | KEEP_LINES, l->ends[LOG_OUTPUT],
			                l->ends[LOG_LINES] };
	TAILQ_FOREACH(hold, &holds, entry) {
		if (!streq(hold->id, terminal_id(t)))
			continue;
		wanted.offset = wanted.keeps ? MIN(wanted.offset, hold->offset) : hold->offset;
		wanted.keeps |= KEEP_OUTPUT;
	}
	return wanted;
}

static bool keep_equals(struct keep a, struct keep b)
{
	return a.keeps == b.keeps && a.offset == b.offset && a.line == b.line;
}

/* Nothing is repeated, as each call lets kaval pace the terminal for another ten seconds. Until the
 * first copy, what an earlier padi has asked for stands. */
static void tell_kaval(const struct terminal *t)
{
	struct logging *l = state_of(t);
	struct pack args = { 0 };

	if (!terminal_store(t) || !terminal_is_active(t))
		return;
	const struct store_backlog *backlog = &terminal_store(t)->backlog;
	struct keep wanted = wanted_keep(t),
	            stored = { backlog->keeps, backlog->offset, backlog->line };

	if ((l->state == NOT_TRIED && stored.keeps) ||
	    (keep_equals(wanted, stored) && keep_equals(wanted, l->told)))
		return;
	l->told = wanted;
	pack_str(&args, "id", terminal_id(t));
	if (wanted.keeps & KEEP_OUTPUT)
		pack_int(&args, "offset", (int64_t)wanted.offset);
	if (wanted.keeps & KEEP_LINES)
		pack_int(&args, "line", (int64_t)wanted.line);
	pack_bool(&args, "pace", wanted.keeps & KEEP_PACING);
	kaval_call(VERB_PTY_KEEP, &args, KAVAL_SYNC_MS, NULL, NULL);
}

static void note_outcome(struct terminal *t, const struct copy_job *job)
{
	struct logging *l = state_of(t);

	if (job->rc < 0 && l->state != FAILING)
		l->failing_since_ms = clock_now_ms();
	l->state = !job->is_on ? OFF : job->rc < 0 ? FAILING : WORKING;
	memcpy(l->ends, job->after.end, sizeof l->ends);
	/* Only `status` and `doctor` speak of a nearly full disk, which may stay so for months. */
	l->has_warned = job->rc < 0 && job->rc != LOG_IN_RESERVE;
	if (l->has_warned)
		disk_warning_set(
		        WARNING_LOG,
		        "cannot write the log in %s/log: %s. Older output may be lost; padi "
		        "tries again by itself",
		        state_root.machine, strerror(-job->rc));
	if (is_retrying(l) && terminal_store(t))
		timer_ensure(&l->timer, RETRY_MS);
	tell_kaval(t);
}

void logging_update_warning(void)
{
	const struct terminal *t;

	TERMINAL_FOREACH(t)
		if (terminal_is_active(t) && state_of(t)->has_warned)
			return;
	disk_warning_clear(WARNING_LOG);
}

/* NULL if it has been removed, or has had a new process since the job began. */
static struct terminal *terminal_of(const struct copy_job *job)
{
	struct terminal *t = terminal_find(job->id);

	return t && state_of(t)->serial == job->serial ? t : NULL;
}

static void finish(struct copy_job *job)
{
	static const uint64_t NOTHING[LOG_STREAMS];

	if (job->done)
		job->done(job->context, job->rc < 0 ? NOTHING : job->after.end);
	log_source_free(&job->source);
	free(job);
}

static int sync_log(void *context, struct error *err UNUSED)
{
	struct copy_job *job = context;

	job->rc = log_sync(job->source.log);
	return 0;
}

static void on_synced(void *context, const struct error *err)
{
	struct copy_job *job = context;
	struct terminal *t = terminal_of(job);

	if (err) /* there was no thread for it */
		job->rc = -EAGAIN;
	if (t && job->rc < 0)
		note_outcome(t, job);
	finish(job);
}

static int trim(void *context UNUSED, struct error *err UNUSED)
{
	log_writer_trim();
	malloc_trim(0);
	return 0;
}

static void on_trim_due(void *context UNUSED)
{
	log_writer_run(trim, NULL, NULL);
}

static void on_copied(void *context, const struct error *err UNUSED)
{
	static struct timer trim_timer = { .fn = on_trim_due };
	struct copy_job *job = context;
	struct terminal *t = terminal_of(job);
	bool needs_sync = job->done;

	timer_start(&trim_timer, TRIM_MS);
	if (t) {
		struct logging *l = state_of(t);

		needs_sync |= l->is_at_rest && job->after.is_mid_output;
		l->is_at_rest = !job->after.is_mid_output;
		l->is_copying &= job->done != NULL;
		note_outcome(t, job);
		if (l->has_backlog && l->state == WORKING)
			timer_start(&l->timer, 0);
	}
	if (needs_sync && job->is_on && job->rc == 0)
		job_queue_run(&syncs, sync_log, on_synced, job);
	else
		finish(job);
}

static int copy(void *context, struct error *err UNUSED)
{
	struct copy_job *job = context;
	struct log *log = job->source.log;

	if (!job->is_on) {
		job->rc = log_remove(log);
		return 0;
	}
	if (job->source.store)
		job->rc = log_copy_store(log, job->source.store->store, &job->how);
	int rc = log_read_state(log, &job->after);

	job->rc = job->rc ? job->rc : rc;
	return 0;
}

static void start_copy(struct terminal *t, enum log_amount amount, logging_flushed *done,
                       void *context)
{
	struct copy_job *job = xcalloc(1, sizeof *job);

	*job = (struct copy_job){
		.serial = state_of(t)->serial,
		.source = terminal_source(t),
		.how = { logging_budget(), amount,
		         terminal_hangup(t) || record_has_final_screen(terminal_record(t)) },
		.is_on = logging_is_on(),
		.done = done,
		.context = context,
	};
	id_copy(job->id, terminal_id(t));
	log_writer_run(copy, on_copied, job);
}

void logging_flush(struct terminal *t, bool is_at_rest, logging_flushed *done, void *context)
{
	start_copy(t, is_at_rest ? COPY_AT_REST : COPY_ALL, done, context);
}

static void start_routine_copy(void *context)
{
	AUTO(freep) char *id = context;
	struct terminal *t = terminal_find(id);

	if (!t || state_of(t)->is_copying)
		return;
	struct logging *l = state_of(t);
	bool is_flood = l->has_backlog;

	l->has_backlog = false;
	/* The last copy of a terminal that has ended is the flush before its screen is saved. */
	if (!terminal_store(t) || !terminal_is_active(t))
		return;
	if (!is_flood)
		l->noted_offset = terminal_store(t)->ring.head;
	else
		timer_start(&l->timer, COPY_MS); /* for what is left after the full frames */
	if (l->state == OFF && !logging_is_on()) {
		tell_kaval(t);
		return;
	}
	l->is_copying = true;
	start_copy(t, is_flood ? COPY_FULL_FRAMES : COPY_OUTPUT, NULL, NULL);
}

static void on_copy_due(void *context)
{
	static int64_t refreshed_ms = INT64_MIN / 2;
	const struct terminal *t = context;
	struct logging *l = state_of(t);

	if (l->is_copying) {
		timer_start(&l->timer, COPY_MS);
	} else if (l->state != NOT_TRIED && clock_now_ms() - refreshed_ms < SETTINGS_MS) {
		start_routine_copy(xstrdup(terminal_id(t)));
	} else {
		refreshed_ms = clock_now_ms();
		settings_refresh(start_routine_copy, xstrdup(terminal_id(t)));
	}
}

void logging_note_output(struct terminal *t)
{
	const struct store *store = terminal_is_active(t) ? terminal_store(t) : NULL;

	if (store && state_of(t)->state == NOT_TRIED)
		tell_kaval(t);
	if (!store || state_of(t)->noted_offset == store->ring.head)
		return;
	/* A backlog that has built up while padi was away may be near its bound. */
	bool is_urgent = state_of(t)->state == NOT_TRIED &&
	                 store->backlog.offset + FRAME_BYTES < store->ring.head;

	timer_ensure(&state_of(t)->timer, is_urgent ? 0 : COPY_MS);
}

void logging_note_backlog(value *notification)
{
	AUTO(freep) char *id = value_strdup(notification, "id");
	struct terminal *t = id ? terminal_find(id) : NULL;

	if (!t)
		return;
	struct logging *l = state_of(t);

	if (l->state == FAILING) {
		tell_kaval(t);
		return;
	}
	l->has_backlog = true;
	timer_start(&l->timer, 0);
}

static void update_holds(const char *id)
{
	const struct terminal *t = terminal_find(id);

	if (t && state_of(t)->state == NOT_TRIED)
		timer_ensure(&state_of(t)->timer, COPY_MS);
	else if (t && state_of(t)->state != WORKING)
		tell_kaval(t);
}

void logging_add_hold(struct output_hold *hold)
{
	TAILQ_INSERT_TAIL(&holds, hold, entry);
	update_holds(hold->id);
}

void logging_remove_hold(struct output_hold *hold)
{
	TAILQ_REMOVE(&holds, hold, entry);
	update_holds(hold->id);
}
