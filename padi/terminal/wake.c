/* Each wake is in one of these steps. step_wake runs whenever the terminal changes.
 *
 *   queued          It waits for its turn to spawn, or in an active terminal for the agent's
 *                   directory or the shell's prompt.
 *   spawning        Load the saved screen, prepare the history, check the saved agent, have kaval
 *                   release the old terminal, and start a shell that runs the agent's command.
 *   checking        In an active terminal: the saved agent is being checked (resume_check.h).
 *   typing          In an active terminal: the agent's command is on its way to kaval.
 *   awaiting agent  The wake ends when the agent is up, has failed, or has taken too long. */
#include "padi/terminal/wake.h"

#include <unistd.h>

#include "padi/base/cmdline_quoting.h"
#include "padi/base/definitions.h"
#include "padi/base/disk.h"
#include "padi/base/path_queue.h"
#include "padi/base/text.h"
#include "padi/connections/kaval.h"
#include "padi/db/env_file.h"
#include "padi/db/record_store.h"
#include "padi/terminal/agent_restart.h"
#include "padi/terminal/ended.h"
#include "padi/terminal/hangup.h"
#include "padi/terminal/observe.h"
#include "padi/terminal/private.h"
#include "padi/terminal/program_resume.h"
#include "padi/terminal/resume_check.h"
#include "padi/terminal/resume_command.h"
#include "padi/terminal/resume_state.h"
#include "padi/terminal/start.h"
#include "padi/terminal/wake_command.h"
#include "padi/terminal/wake_history.h"
#include "proto/lib/clock.h"

enum {
	AGENT_MS = 30000,
	CONVERSATION_MS = 3000, /* for an agent that is ready to show which conversation it has */
	POLL_MS = 250,
	PROMPT_MS = 10000, /* for the shell of an active terminal to be at its prompt */
	PROMPT_POLL_MS = 20,
	DIRECTORY_MS = 5000, /* for a mount to say whether it has a directory */
	SPAWNS_AT_ONCE = 4,  /* each holds megabytes of history in memory */
};

/* Separate from the wake, as a hung mount may make it last longer. */
struct directory_check {
	struct wake *wake; /* NULL once the wake has ended */
	char *path;
};

struct wake {
	TAILQ_ENTRY(wake) entry;
	enum { QUEUED, SPAWNING, CHECKING, TYPING, AWAITING_AGENT } step;
	char *typed;              /* the kind of agent whose command it has typed; else NULL */
	uint64_t finished_before; /* the offset at which that agent's last run ended */
	struct terminal_listener listener;
	struct timer timer;
	int64_t deadline_ms;
	struct wake_request request;
	struct screen_file saved;
	struct strv env; /* the values of --env, from their file */
	struct wake_history history;
	bool has_retried_saving, is_in_home, directory_is_back, is_checked;
	char *notice;         /* what of its history, --env and agent is missing; may be NULL */
	struct record before; /* as it was before the spawn; its id is empty until then */
	struct directory_check *check; /* NULL unless one is under way */
};

static TAILQ_HEAD(, wake) wakes = TAILQ_HEAD_INITIALIZER(wakes);
static unsigned spawning;

static void end_spawning(struct wake *w)
{
	struct terminal *t = terminal_find(w->listener.id);
	struct wake *other;

	if (w->step != SPAWNING)
		return;
	w->step = AWAITING_AGENT;
	spawning--;
	screen_file_free(&w->saved);
	wake_history_free(&w->history);
	if (t)
		t->is_spawning = false;
	ended_schedule_expiry();
	TAILQ_FOREACH(other, &wakes, entry)
		if (other->step == QUEUED)
			timer_start(&other->timer, 0);
}

/* No process was started, so put the record back as it was, for the next wake. */
static void undo_spawn(struct record *before, struct record *r)
{
	struct saved_agent agent = r->agent;
	struct saved_program program = r->program;

	r->launch = before->launch;
	r->launched_at = before->launched_at;
	text_set(&r->command, before->command);
	text_set(&r->notice, before->notice);
	r->agent = before->agent;
	before->agent = agent;
	r->program = before->program;
	before->program = program;
	record_store_save(r, NULL, NULL);
}

static void finish(struct wake *w, const struct error *err)
{
	struct terminal *t = terminal_find(w->listener.id);
	struct error gone;

	if (t && err && w->step == SPAWNING && *w->before.id && !terminal_is_active(t) &&
	    err->kind != ERR_UNANSWERED)
		undo_spawn(&w->before, &t->record);
	if (w->check)
		w->check->wake = NULL;
	end_spawning(w);
	TAILQ_REMOVE(&wakes, w, entry);
	terminal_unlisten(&w->listener);
	timer_free(&w->timer);
	error_set(&gone, ERR_GONE, "terminal %.8s was removed as it woke", w->listener.id);
	w->request.done(w->request.context, t, t ? err : &gone);
	strv_free(&w->request.caller);
	strv_free(&w->env);
	record_free(&w->before);
	free(w->notice);
	free(w->typed);
	free(w);
}

static void spawn(struct wake *w, struct terminal *t, const char *directory);

static void set_notice(struct record *r, char *notice)
{
	free(r->notice);
	r->notice = notice;
}

/* Start only a shell. The agent keeps its conversations by directory, so it is deferred until the
 * directory is back: that may be on a disk that is not mounted yet. */
static void start_in_home(struct wake *w, struct terminal *t, const struct error *err)
{
	struct record *r = &t->record;
	const char *home = env_get(&r->inherited, "HOME");
	AUTO(freep) char *directory = xstrdup(home ? home : "/");
	struct buf notice = { 0 };

	buf_printf(&notice, "%s, so this is a shell at home", err->message);
	if (r->command)
		buf_printf(&notice, ", and `%s` was not run", r->command);
	if (r->command && r->agent.kind)
		buf_puts(&notice, "; wake it again once the directory is back");
	if (w->notice)
		buf_printf(&notice, "; %s", w->notice);
	set_notice(r, buf_str(&notice));
	if (r->agent.kind && !r->agent.directory)
		r->agent.directory =
		        xstrdup(r->saved.directory ? r->saved.directory : r->start_directory);
	w->is_in_home = true;
	spawn(w, t, directory);
}

static void on_started(void *context, const struct error *err)
{
	struct wake *w = context;
	struct terminal *t = terminal_find(w->listener.id);
	bool lacks_directory = t && err && err->kind == ERR_BAD_DIRECTORY && !w->is_in_home;
	struct error refusal;

	if (lacks_directory && t->record.command && w->request.fallback == WAKE_AGENT_OR_FAIL) {
		error_set(&refusal, err->kind,
		          "%s. Try again once that is back; `kolu wake %.8s` gives a shell at home "
		          "meanwhile",
		          err->message, t->record.id);
		finish(w, &refusal);
	} else if (lacks_directory) {
		start_in_home(w, t, err);
	} else if (!t || err) {
		finish(w, err);
	} else {
		end_spawning(w);
		w->deadline_ms = clock_now_ms() + AGENT_MS;
		timer_start(&w->timer, 0);
	}
}

/* A reported command that is run stays saved, in case the new process is cut off before it reports.
 */
static void hand_on_program(struct saved_program *p, bool is_run)
{
	if (!is_run)
		saved_program_free(p);
	p->start.job = p->owner = (struct process){ 0 };
	p->reported_pid = 0;
	p->offset = 0;
}

/* The record keeps its first words, by which `kolu run` finds it. `env` applies the assignments
 * that the command may start with. */
static int plan_start(struct wake *w, struct record *r, struct pack *args, struct error *err)
{
	struct strv first = r->argv;
	AUTO(strv_free) struct strv words = { 0 };

	if (w->request.keeps_launch) {
		const char *line = r->command;

		strv_add(&words, "/usr/bin/env");
		for (char *word; (word = cmdline_take_word(&line));)
			strv_take(&words, word);
		r->argv = words;
	}
	int marked = start_plan(r, &w->request.caller, w->request.caller_pid, args, err);

	r->argv = first;
	return marked;
}

static void spawn(struct wake *w, struct terminal *t, const char *directory)
{
	struct record *r = &t->record;
	enum wake_source source = w->is_in_home ? WAKE_RUNS_NOTHING : wake_command_source(r);
	AUTO(pack_free) struct pack args = { 0 };
	struct error err;

	free(r->command);
	r->command = w->is_in_home ? NULL : wake_command_line(r);
	hand_on_program(&r->program, source == WAKE_RUNS_REPORT);
	r->agent.is_deferred = w->is_in_home && r->agent.kind && r->agent.directory;
	w->request.keeps_launch &= r->command && r->agent.kind;
	if (w->request.keeps_launch)
		pack_int(&args, "umask", w->request.umask);
	else
		r->launch = r->launch == LAUNCH_RUN || r->launch == LAUNCH_WOKEN_RUN
		                    ? LAUNCH_WOKEN_RUN
		                    : LAUNCH_WOKEN;
	if (source == WAKE_RUNS_RESTART && r->restart.is_root)
		r->launch = LAUNCH_PROGRAM;
	r->launched_at = clock_epoch_ms();
	r->agent.process = (struct process){ 0 };
	for (size_t i = 0; i < r->inherited.count; i++)
		env_put(&w->request.caller, r->inherited.items[i]);
	int marked = plan_start(w, r, &args, &err);
	if (marked < 0) {
		finish(w, &err);
		return;
	}
	pack_exact(&args, "cwd", directory ? directory : r->start_directory);
	wake_history_pack(&w->history,
	                  r->notice          ? r->notice
	                  : t->is_restarting ? "refreshed"
	                                     : "woken",
	                  &args);
	terminal_forget_process(t);
	start_terminal(t, &args, marked, on_started, w);
}

/* The shell's last OSC 7 report has its directory's path with any symbolic links unresolved. */
static void recall_logical_directory(struct record *r, const struct store_copy *screen)
{
	struct screen_head head;

	if (screen_head_read(buf_bytes(&screen->image), &head) < 0)
		return;
	AUTO(freep) char *path = screen_directory(buf_bytes(&screen->image), &head);
	if (path)
		env_set(&r->inherited, "PWD", path);
}

/* Takes text, which may be NULL. */
static void add_notice(struct wake *w, char *text)
{
	if (!text)
		return;
	AUTO(freep) char *earlier = w->notice, *later = text;

	w->notice = earlier ? xasprintf("%s; %s", earlier, later) : xstrdup(later);
}

/* Forget an agent that must not be started again, and a report that does not count. The notice says
 * what to run instead. */
static void forget_refused(struct wake *w, struct record *r)
{
	char *refusal = wake_command_refusal(r);
	bool follows_report = wake_command_follows_report(r);

	if (!follows_report)
		saved_program_free(&r->program);
	if (refusal || (follows_report && r->program.refusal))
		saved_agent_free(&r->agent);
	add_notice(w, refusal);
}

static void on_released(void *context, struct kaval_answer *answer UNUSED)
{
	struct wake *w = context;
	struct terminal *t = terminal_find(w->listener.id);

	if (!t || terminal_is_active(t)) {
		on_started(w, NULL);
		return;
	}
	struct record *r = &t->record;

	w->before = record_dup(r);
	recall_logical_directory(r, &w->saved.screen);
	const char *directory = wake_command_directory(&w->before);

	forget_refused(w, r);
	set_notice(r, xstrdup(w->notice));
	spawn(w, t, directory ? directory : r->saved.directory);
}

static void release_old_terminal(void *context, const struct error *err)
{
	struct wake *w = context;

	if (err)
		finish(w, err);
	else
		kaval_call_on(VERB_PTY_RELEASE, w->listener.id, AGENT_MS, on_released, w);
}

static void on_history_prepared(void *context, const struct error *err)
{
	struct wake *w = context;
	const struct terminal *t = terminal_find(w->listener.id);

	if (t && !err)
		resume_check(&t->record, buf_bytes(&w->saved.screen.image), &w->request.caller,
		             release_old_terminal, w);
	else
		finish(w, err);
}

static int load_screen(void *context, struct error *err)
{
	struct wake *w = context;
	AUTO(freep) char *path = screen_file_path(w->listener.id);

	/* It may have been unreadable when padi started. If it still is, the notice says so. */
	env_file_read(w->listener.id, &w->env, &(struct error){ 0 });
	return screen_file_read_or_keep_aside(path, &w->saved, &w->notice, err);
}

/* A saved screen that cannot be read has been set aside, and the wake goes on without it. */
static void on_loaded(void *context, const struct error *err)
{
	struct wake *w = context;
	struct terminal *t = terminal_find(w->listener.id);

	if (err || !t) {
		finish(w, err);
		return;
	}
	/* Only a sleep is sure to have saved a screen: a parking may come before the first save. */
	if (!w->saved.screen.image.len && !w->notice && t->record.life.state == LIFE_SLEEPING)
		w->notice = xstrdup("its last screen is missing, as the saved one is gone");
	record_fill_env(&t->record, &w->env);
	add_notice(w, record_describe_lost_env(&t->record));
	wake_history_prepare(&w->history, t, &w->saved, on_history_prepared, w);
}

/* A spawn makes kaval drop the last screen, so that must be on the disk first. */
static void begin_spawn(struct wake *w, struct terminal *t)
{
	bool is_unsaved = ended_last_screen(t) == LAST_SCREEN_UNSAVED && terminal_store(t);
	struct error err;

	if (t->is_spawning || ended_last_screen(t) == LAST_SCREEN_SAVING ||
	    spawning == SPAWNS_AT_ONCE || hangup_is_under_way(t->record.id) ||
	    program_resume_is_pending(t))
		return;
	if (resume_check_definition(&t->record.agent, &err) < 0) {
		finish(w, &err);
		return;
	}
	if (is_unsaved && !w->has_retried_saving) {
		w->has_retried_saving = true;
		ended_save_screen(t);
		return;
	}
	/* A damaged store can never be saved, so it must not block the wake. */
	if (is_unsaved && ended_last_failure()->kind != ERR_DAMAGED) {
		error_set(&err, ended_last_failure()->kind,
		          "terminal %.8s was not woken, as its last screen would be lost: %s",
		          t->record.id, ended_last_failure()->message);
		finish(w, &err);
		return;
	}
	w->step = SPAWNING;
	spawning++;
	t->is_spawning = true;
	disk_run(load_screen, on_loaded, w);
}

static int check_directory(void *context, struct error *err)
{
	const struct directory_check *check = context;

	return access(check->path, X_OK) < 0 ? FAIL_SYSTEM(err, "cannot enter %s", check->path) : 0;
}

static void on_directory_checked(void *context, const struct error *err)
{
	AUTO(freep) struct directory_check *check = context;
	struct wake *w = check->wake;

	free(check->path);
	if (!w)
		return;
	w->check = NULL;
	w->directory_is_back = !err;
	w->deadline_ms = err ? 0 : INT64_MAX;
	timer_start(&w->timer, 0);
}

/* If the directory is still missing, the terminal stays as it is, with its notice. */
static void await_directory(struct wake *w, const struct terminal *t)
{
	if (clock_now_ms() >= w->deadline_ms) {
		finish(w, NULL);
		return;
	}
	if (!w->check) {
		w->check = xcalloc(1, sizeof *w->check);
		*w->check =
		        (struct directory_check){ w, xstrdup(resume_directory(&t->record.agent)) };
		w->deadline_ms = clock_now_ms() + DIRECTORY_MS;
		path_queue_run(w->check->path, check_directory, on_directory_checked, w->check);
	}
	timer_start(&w->timer, POLL_MS);
}

static void report_replaced_shell(struct terminal *t)
{
	struct record *r = &t->record;

	if (r->life.state != LIFE_ACTIVE || !r->agent.kind || r->agent.process.pid || !r->command)
		return;
	AUTO(freep) char *replaced = start_explain_replacement(t);
	if (!replaced)
		return;
	set_notice(r, xasprintf("%s did not resume: %s; it was `%s`", r->agent.kind, replaced,
	                        r->command));
	saved_agent_free(&r->agent);
	start_set_ready(t);
	record_store_save(r, NULL, NULL);
	terminal_observe_soon(t);
}

static bool agent_is_up(struct wake *w, const struct terminal *t)
{
	const struct agent *agent = terminal_agent(t);

	if (!terminal_is_active(t) || !t->record.agent.kind || t->record.agent.is_deferred)
		return true;
	if (!agent || !agent->ready || agent_phase(agent) == PHASE_NONE)
		return false;
	w->deadline_ms = MIN(w->deadline_ms, clock_now_ms() + CONVERSATION_MS);
	return !t->record.agent.session_id || (agent->session_id && *agent->session_id);
}

static void on_typed(void *context, struct kaval_answer *answer)
{
	struct wake *w = context;
	struct terminal *t = terminal_find(w->listener.id);

	w->step = QUEUED;
	if (!t || (answer->err && answer->err->kind != ERR_CHANGED)) {
		finish(w, answer->err);
		return;
	}
	struct saved_agent *a = &t->record.agent;

	if (!answer->err && a->kind) {
		if (a->process.pid && process_gone(a->process))
			a->process = (struct process){ 0 };
		AUTO(freep) char *command = agent_restart_command(t);

		resume_state_expect_restart(t, command, w->finished_before);
		a->is_deferred = false;
		set_notice(&t->record, NULL);
		record_store_save(&t->record, NULL, NULL);
		w->typed = xstrdup(a->kind);
		w->step = AWAITING_AGENT;
		w->deadline_ms = clock_now_ms() + AGENT_MS;
	}
	timer_start(&w->timer, PROMPT_POLL_MS);
}

static void on_checked(void *context, const struct error *err)
{
	struct wake *w = context;
	struct terminal *t = terminal_find(w->listener.id);

	w->step = QUEUED;
	if (err) {
		finish(w, err);
		return;
	}
	if (terminal_is_active(t) && (agent_restart_is_deferred(t) || agent_restart_after_kill(t)))
		forget_refused(w, &t->record);
	if (!t || !w->notice) {
		timer_start(&w->timer, 0);
		return;
	}
	set_notice(&t->record, xstrdup(w->notice));
	record_store_save(&t->record, NULL, NULL);
	terminal_observe_soon(t);
	finish(w, NULL);
}

static void check_before_restart(struct wake *w, const struct terminal *t)
{
	AUTO(store_copy_free) struct store_copy screen = { 0 };

	w->step = CHECKING;
	w->is_checked = true;
	store_read(terminal_store(t), 0, &screen);
	resume_check(&t->record, buf_bytes(&screen.image), &w->request.caller, on_checked, w);
}

static void restart_in_shell(struct wake *w, struct terminal *t)
{
	struct error err;

	if (!w->is_checked) {
		check_before_restart(w, t);
		return;
	}
	AUTO(freep) char *command = agent_restart_command(t);
	int rc = command ? w->request.type_command(t, command, on_typed, w, &err)
	                 : FAIL(&err, ERR_NOT_READY, "%s in terminal %.8s cannot be resumed",
	                        t->record.agent.kind, t->record.id);

	w->finished_before = t->observed.command.finished_offset;
	w->deadline_ms = MIN(w->deadline_ms, clock_now_ms() + PROMPT_MS);
	if (!rc && clock_now_ms() >= w->deadline_ms)
		rc = FAIL(&err, ERR_BUSY,
		          "the shell in %.8s is not at its prompt, so %s was not resumed",
		          t->record.id, t->record.agent.kind);
	if (rc < 0)
		finish(w, &err);
	else if (rc)
		w->step = TYPING;
	else
		timer_start(&w->timer, PROMPT_POLL_MS);
}

static void report_failed_restart(struct wake *w, struct terminal *t)
{
	struct record *r = &t->record;

	if (w->step == AWAITING_AGENT && agent_restart_after_kill(t) &&
	    t->observed.command.finished_offset > w->finished_before)
		set_notice(r, xasprintf("%s was killed as it resumed", r->agent.kind));
	else if (w->typed && !r->agent.kind && !r->notice)
		set_notice(r,
		           xasprintf("%s did not resume; its output is on the screen", w->typed));
	else
		return;
	w->deadline_ms = 0;
	record_store_save(r, NULL, NULL);
	terminal_observe_soon(t);
}

/* Whether another wake is starting an agent whose clean-up could delete this one's conversation, or
 * the reverse. */
static bool awaits_neighbour(const struct wake *w, const struct terminal *t)
{
	const struct saved_agent *own = &t->record.agent;
	const struct definition *definition = own->kind ? definitions_find(own->kind) : NULL;
	const struct wake *other;

	if (!definition || !definition->starts_alone)
		return false;
	TAILQ_FOREACH(other, &wakes, entry) {
		const struct terminal *theirs = other == w || other->step == QUEUED
		                                        ? NULL
		                                        : terminal_find(other->listener.id);

		if (theirs && streq_ptr(theirs->record.agent.kind, own->kind) &&
		    streq_ptr(theirs->record.agent.directory, own->directory))
			return true;
	}
	return false;
}

static void step_wake(void *context)
{
	struct wake *w = context;
	struct terminal *t = terminal_find(w->listener.id);

	if (w->step == SPAWNING || w->step == CHECKING || w->step == TYPING)
		return;
	if (!t) {
		finish(w, NULL);
		return;
	}
	report_replaced_shell(t);
	report_failed_restart(w, t);
	bool is_queued = w->step == QUEUED, is_deferred = is_queued && agent_restart_is_deferred(t);

	if (is_deferred && w->directory_is_back)
		terminal_observe(t);
	if (is_queued && awaits_neighbour(w, t)) {
		timer_start(&w->timer, POLL_MS);
		return;
	}
	if (is_queued && !terminal_is_active(t))
		begin_spawn(w, t);
	else if (is_deferred && !w->directory_is_back)
		await_directory(w, t);
	else if (is_deferred || (is_queued && agent_restart_after_kill(t)))
		restart_in_shell(w, t);
	else if (clock_now_ms() >= w->deadline_ms || agent_is_up(w, t) ||
	         (is_queued && record_age_ms(&t->record) >= AGENT_MS))
		finish(w, NULL);
	else
		timer_start(&w->timer, POLL_MS);
}

static void step_soon(void *context)
{
	timer_start(&((struct wake *)context)->timer, 0);
}

void wake_terminal(const struct terminal *t, struct wake_request request)
{
	struct wake *w = xcalloc(1, sizeof *w);

	*w = (struct wake){ .request = request, .deadline_ms = INT64_MAX };
	TAILQ_INSERT_TAIL(&wakes, w, entry);
	terminal_listen(&w->listener, t->record.id, step_soon, w);
	timer_init(&w->timer, step_wake, w);
	step_soon(w);
}
