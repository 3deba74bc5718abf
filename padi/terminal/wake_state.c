#include "padi/terminal/wake_state.h"

#include "padi/base/text.h"
#include "padi/db/record_store.h"
#include "padi/terminal/ended.h"
#include "padi/terminal/wake_command.h"

struct wakes wakes = TAILQ_HEAD_INITIALIZER(wakes);
unsigned wakes_spawning;

void wake_end_spawning(struct wake *w)
{
	struct terminal *t = terminal_find(w->listener.id);
	struct wake *other;

	if (w->step != SPAWNING)
		return;
	w->step = AWAITING_AGENT;
	wakes_spawning--;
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

void wake_finish(struct wake *w, const struct error *err)
{
	struct terminal *t = terminal_find(w->listener.id);
	struct error gone;

	if (t && err && w->step == SPAWNING && *w->before.id && !terminal_is_active(t) &&
	    err->kind != ERR_UNANSWERED)
		undo_spawn(&w->before, &t->record);
	if (w->check)
		w->check->wake = NULL;
	wake_end_spawning(w);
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

void wake_set_notice(struct record *r, char *notice)
{
	free(r->notice);
	r->notice = notice;
}

void wake_add_notice(struct wake *w, char *text)
{
	if (!text)
		return;
	AUTO(freep) char *earlier = w->notice, *later = text;

	w->notice = earlier ? xasprintf("%s; %s", earlier, later) : xstrdup(later);
}

void wake_forget_refused(struct wake *w, struct record *r)
{
	char *refusal = wake_command_refusal(r);
	bool follows_report = wake_command_follows_report(r);

	if (!follows_report)
		saved_program_free(&r->program);
	if (refusal || (follows_report && r->program.refusal))
		saved_agent_free(&r->agent);
	wake_add_notice(w, refusal);
}
