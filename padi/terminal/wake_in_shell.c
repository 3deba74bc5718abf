#include "padi/terminal/wake_in_shell.h"

#include <unistd.h>

#include "padi/base/path_queue.h"
#include "padi/connections/kaval.h"
#include "padi/db/record_store.h"
#include "padi/terminal/agent_restart.h"
#include "padi/terminal/observe.h"
#include "padi/terminal/resume_check.h"
#include "padi/terminal/resume_command.h"
#include "padi/terminal/resume_state.h"
#include "proto/lib/clock.h"

enum {
	PROMPT_MS = 10000, /* for the shell of an active terminal to be at its prompt */
	PROMPT_POLL_MS = 20,
	DIRECTORY_MS = 5000, /* for a mount to say whether it has a directory */
};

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

void wake_in_shell_await_directory(struct wake *w, const struct terminal *t)
{
	if (clock_now_ms() >= w->deadline_ms) {
		wake_finish(w, NULL);
		return;
	}
	if (!w->check) {
		w->check = xcalloc(1, sizeof *w->check);
		*w->check =
		        (struct directory_check){ w, xstrdup(resume_directory(&t->record.agent)) };
		w->deadline_ms = clock_now_ms() + DIRECTORY_MS;
		path_queue_run(w->check->path, check_directory, on_directory_checked, w->check);
	}
	timer_start(&w->timer, WAKE_POLL_MS);
}

static void on_typed(void *context, struct kaval_answer *answer)
{
	struct wake *w = context;
	struct terminal *t = terminal_find(w->listener.id);

	w->step = QUEUED;
	if (!t || (answer->err && answer->err->kind != ERR_CHANGED)) {
		wake_finish(w, answer->err);
		return;
	}
	struct saved_agent *a = &t->record.agent;

	if (!answer->err && a->kind) {
		if (a->process.pid && process_gone(a->process))
			a->process = (struct process){ 0 };
		AUTO(freep) char *command = agent_restart_command(t);

		resume_state_expect_restart(t, command, w->finished_before);
		a->is_deferred = false;
		wake_set_notice(&t->record, NULL);
		record_store_save(&t->record, NULL, NULL);
		w->typed = xstrdup(a->kind);
		w->step = AWAITING_AGENT;
		w->deadline_ms = clock_now_ms() + WAKE_AGENT_MS;
	}
	timer_start(&w->timer, PROMPT_POLL_MS);
}

static void on_checked(void *context, const struct error *err)
{
	struct wake *w = context;
	struct terminal *t = terminal_find(w->listener.id);

	w->step = QUEUED;
	if (err) {
		wake_finish(w, err);
		return;
	}
	if (terminal_is_active(t) && (agent_restart_is_deferred(t) || agent_restart_after_kill(t)))
		wake_forget_refused(w, &t->record);
	if (!t || !w->notice) {
		timer_start(&w->timer, 0);
		return;
	}
	wake_set_notice(&t->record, xstrdup(w->notice));
	record_store_save(&t->record, NULL, NULL);
	terminal_observe_soon(t);
	wake_finish(w, NULL);
}

static void check_before_restart(struct wake *w, const struct terminal *t)
{
	AUTO(store_copy_free) struct store_copy screen = { 0 };

	w->step = CHECKING;
	w->is_checked = true;
	store_read(terminal_store(t), 0, &screen);
	resume_check(&t->record, buf_bytes(&screen.image), &w->request.caller, on_checked, w);
}

void wake_in_shell_restart(struct wake *w, struct terminal *t)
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
		wake_finish(w, &err);
	else if (rc)
		w->step = TYPING;
	else
		timer_start(&w->timer, PROMPT_POLL_MS);
}
