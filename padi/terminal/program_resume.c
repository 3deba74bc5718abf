#include "padi/terminal/program_resume.h"

#include <unistd.h>

#include "padi/base/job.h"
#include "padi/base/text.h"
#include "padi/db/record_store.h"
#include "padi/sensors/agents/resume_reports.h"
#include "padi/sensors/resume/report_apply.h"
#include "padi/terminal/exit_cause.h"
#include "padi/terminal/private.h"
#include "padi/terminal/resume_state.h"
#include "proto/lib/clock.h"

struct report_job {
	struct terminal *terminal; /* NULL once that has been removed, or is to get a new process */
	struct resume_reports reports;
	struct start_evidence evidence;
	struct saved_program saved; /* a copy of the record's */
};

struct program_state {
	struct report_job *job; /* NULL unless one is under way */
	uint64_t read_offset;   /* of the last report that was read, whether valid or not */
	uint64_t generation;    /* of the store, when it was last read */
	loop_fn *changed;
	struct reported_line typed;
	int64_t missed_ms;      /* when the owner was found gone; else 0 */
	struct process watched; /* the owner whose end `exited` waits for, or has waited for */
	struct io_event exited;
	int pidfd;
};

static void stop_watching(struct program_state *state)
{
	if (!state->exited.event)
		return;
	io_event_free(&state->exited);
	close(state->pidfd);
}

static void release_state(void *context)
{
	struct program_state *state = context;

	if (state->job)
		state->job->terminal = NULL;
	stop_watching(state);
	reported_line_free(&state->typed);
}

static struct program_state *state_of(const struct terminal *t)
{
	static const struct terminal_key key = { sizeof(struct program_state),
		                                 .is_per_process = true, .release = release_state };

	return terminal_data(t, &key);
}

void program_resume_add_token(struct strv *env, struct pack *spawn)
{
	char token[STORE_TOKEN_SIZE + 1];

	id_new_secret(token, sizeof token);
	env_set(env, RESUME_TOKEN_VARIABLE, token);
	pack_str(spawn, "resumeToken", token);
}

bool program_resume_is_pending(const struct terminal *t)
{
	return state_of(t)->job;
}

static struct start_evidence gather_evidence(const struct terminal *t)
{
	const struct record *r = &t->record;
	const struct program_state *state = state_of(t);
	bool given_runs = !record_has_shell(r) || !t->observed.command.finished_offset;
	/* A wake runs a reported command in that command's directory. */
	const char *directory = given_runs && r->program.start.directory
	                                ? r->program.start.directory
	                                : r->start_directory;

	return (struct start_evidence){
		.root = terminal_is_active(t) ? r->life.active.process : (struct process){ 0 },
		.has_shell = record_has_shell(r),
		.given = given_runs ? xstrdup(r->command) : NULL,
		.directory = xstrdup(directory ? directory : "/"),
		.path = xstrdup(env_get(&r->inherited, "PATH")),
		.typed = reported_line_dup(&state->typed),
	};
}

static int apply_reports(void *context, struct error *err UNUSED)
{
	struct report_job *job = context;

	for (size_t i = 0; i < job->reports.count; i++)
		resume_report_apply(&job->reports.items[i], &job->evidence, &job->saved);
	return 0;
}

static void on_applied(void *context, const struct error *err UNUSED)
{
	AUTO(freep) struct report_job *job = context;
	struct terminal *t = job->terminal;

	if (t) {
		state_of(t)->job = NULL;
		state_of(t)->changed(t);
	}
	if (t && t->record.life.state != LIFE_EXITED) {
		struct saved_program old = t->record.program;

		t->record.program = job->saved;
		job->saved = old;
		record_store_save(&t->record, NULL, NULL);
	}
	resume_reports_free(&job->reports);
	start_evidence_free(&job->evidence);
	saved_program_free(&job->saved);
}

static void read_reports(struct terminal *t, const struct store *store)
{
	AUTO(store_copy_free) struct store_copy copy = { 0 };
	struct program_state *state = state_of(t);
	uint64_t after = MAX(state->read_offset, t->record.program.offset);
	struct resume_reports reports = { 0 };
	uint64_t generation = store->generation;
	struct screen_head head;

	if (generation == state->generation || store_read_metadata(store, &copy, &head) < 0)
		return;
	struct bytes image = buf_bytes(&copy.image);

	reported_line_update(&state->typed, store, image, &head);
	if (state->job)
		return;
	state->generation = generation;
	if (head.metadata[SCREEN_RESUME].offset <= after)
		return;
	state->read_offset = head.metadata[SCREEN_RESUME].offset;
	resume_reports_read(store, screen_metadata_text(image, &head, SCREEN_RESUME), after,
	                    &reports);
	if (!reports.count)
		return;
	state->job = xcalloc(1, sizeof *state->job);
	*state->job = (struct report_job){ t, reports, gather_evidence(t),
		                           saved_program_dup(&t->record.program) };
	state->job->saved.offset = state->read_offset;
	job_spawn(apply_reports, on_applied, state->job);
}

void program_resume_read(struct terminal *t, loop_fn *changed)
{
	const struct record *r = &t->record;

	state_of(t)->changed = changed;
	if (t->is_spawning && !terminal_is_active(t)) /* a wake is checking what is saved */
		return;
	/* What a program says while kolu hangs up on it is not its user's wish. */
	if (terminal_store(t) && !terminal_hangup(t) && !record_has_final_screen(r) &&
	    r->life.state != LIFE_EXITED && !record_store_unread() && r->launch != LAUNCH_PANE)
		read_reports(t, terminal_store(t));
}

static void on_owner_exited(void *t)
{
	stop_watching(state_of(t));
	state_of(t)->changed(t);
}

/* An owner in the background ends without any output. */
static void watch_owner(struct terminal *t)
{
	struct program_state *state = state_of(t);
	struct process owner = t->record.program.owner;

	if (process_same(owner, state->watched))
		return;
	stop_watching(state);
	state->watched = owner;
	if (owner.pid && (state->pidfd = process_open(owner)) >= 0)
		io_event_start(&state->exited, state->pidfd, EV_READ, on_owner_exited, t);
}

/* One that was killed counts as cut off, until the shell's next command has ended. */
static bool owner_has_exited(const struct terminal *t)
{
	const struct saved_program *p = &t->record.program;
	const struct observed *o = &t->observed;

	if (!p->name || state_of(t)->exited.event || exit_cause_is_killed_status(o->command.status))
		return false;
	return p->owner.pid ? process_gone(p->owner) : o->command.finished_offset != 0;
}

static void forget(struct record *r, const struct observed *o)
{
	if (!r->program.owner.pid && !o->input_ms && o->command.status > 0) {
		free(r->notice);
		r->notice = xasprintf(
		        "%s did not resume: `%s` ended with status %d; its output is on the screen",
		        r->program.name, r->program.command, o->command.status);
	}
	saved_program_clear(&r->program);
	record_store_save(r, NULL, NULL);
}

int64_t program_resume_update(struct terminal *t, bool now)
{
	struct record *r = &t->record;
	struct program_state *state = state_of(t);
	const struct observed *o = &t->observed;

	if (!terminal_is_active(t) || !terminal_store(t) || terminal_hangup(t) || state->job)
		return 0;
	watch_owner(t);
	if (resume_state_is_shutting_down() || !owner_has_exited(t)) {
		state->missed_ms = 0;
		return 0;
	}
	bool cause_is_known =
	        o->command.status >= 0 && (exit_cause_follows_input(o) || !r->program.owner.pid);

	if (!state->missed_ms)
		state->missed_ms = clock_now_ms();
	int64_t left_ms = state->missed_ms + RESUME_GRACE_MS - clock_now_ms();

	if (!now && !cause_is_known && left_ms > 0)
		return left_ms;
	state->missed_ms = 0;
	forget(r, o);
	return 0;
}
