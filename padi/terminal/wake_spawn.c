#include "padi/terminal/wake_spawn.h"

#include "padi/base/cmdline_quoting.h"
#include "padi/base/disk.h"
#include "padi/connections/kaval.h"
#include "padi/db/env_file.h"
#include "padi/terminal/ended.h"
#include "padi/terminal/hangup.h"
#include "padi/terminal/program_resume.h"
#include "padi/terminal/resume_check.h"
#include "padi/terminal/resume_command.h"
#include "padi/terminal/start.h"
#include "padi/terminal/wake_command.h"
#include "proto/lib/clock.h"

enum { SPAWNS_AT_ONCE = 4 }; /* each holds megabytes of history in memory */

static void spawn(struct wake *w, struct terminal *t, const char *directory);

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
	wake_set_notice(r, buf_str(&notice));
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
		wake_finish(w, &refusal);
	} else if (lacks_directory) {
		start_in_home(w, t, err);
	} else if (!t || err) {
		wake_finish(w, err);
	} else {
		wake_end_spawning(w);
		w->deadline_ms = clock_now_ms() + WAKE_AGENT_MS;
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
		wake_finish(w, &err);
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

	wake_forget_refused(w, r);
	wake_set_notice(r, xstrdup(w->notice));
	spawn(w, t, directory ? directory : r->saved.directory);
}

static void release_old_terminal(void *context, const struct error *err)
{
	struct wake *w = context;

	if (err)
		wake_finish(w, err);
	else
		kaval_call_on(VERB_PTY_RELEASE, w->listener.id, WAKE_AGENT_MS, on_released, w);
}

static void on_history_prepared(void *context, const struct error *err)
{
	struct wake *w = context;
	const struct terminal *t = terminal_find(w->listener.id);

	if (t && !err)
		resume_check(&t->record, buf_bytes(&w->saved.screen.image), &w->request.caller,
		             release_old_terminal, w);
	else
		wake_finish(w, err);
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
		wake_finish(w, err);
		return;
	}
	/* Only a sleep is sure to have saved a screen: a parking may come before the first save. */
	if (!w->saved.screen.image.len && !w->notice && t->record.life.state == LIFE_SLEEPING)
		w->notice = xstrdup("its last screen is missing, as the saved one is gone");
	record_fill_env(&t->record, &w->env);
	wake_add_notice(w, record_describe_lost_env(&t->record));
	wake_history_prepare(&w->history, t, &w->saved, on_history_prepared, w);
}

/* A spawn makes kaval drop the last screen, so that must be on the disk first. */
void wake_spawn_begin(struct wake *w, struct terminal *t)
{
	bool is_unsaved = ended_last_screen(t) == LAST_SCREEN_UNSAVED && terminal_store(t);
	struct error err;

	if (t->is_spawning || ended_last_screen(t) == LAST_SCREEN_SAVING ||
	    wakes_spawning == SPAWNS_AT_ONCE || hangup_is_under_way(t->record.id) ||
	    program_resume_is_pending(t))
		return;
	if (resume_check_definition(&t->record.agent, &err) < 0) {
		wake_finish(w, &err);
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
		wake_finish(w, &err);
		return;
	}
	w->step = SPAWNING;
	wakes_spawning++;
	t->is_spawning = true;
	disk_run(load_screen, on_loaded, w);
}
