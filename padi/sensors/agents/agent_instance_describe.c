/* An agent instance as the `agent` of a Record, and as the answer to `kolu explain`. */
#include <inttypes.h>

#include "padi/sensors/agents/agent_instance.h"

static void add_count(struct pack *out, const char *key, int64_t count)
{
	if (count)
		pack_int(out, key, count);
	else
		pack_nil(out, key);
}

static void add_progress(const struct agent_instance *inst, struct pack *out)
{
	const struct transcript_facts *f = &inst->files->facts;
	const struct osc7501_status *status = &inst->evidence.status;
	int percent = status->report.state ? status->percent : -1;

	if (!f->tasks && percent < 0) {
		pack_nil(out, "taskProgress");
		return;
	}
	pack_map(out, "taskProgress");
	pack_int(out, "total", f->tasks ? f->tasks : 100);
	pack_int(out, "completed", f->tasks ? f->tasks_done : percent);
	pack_end(out);
}

static void add_workflow(const struct workflow *w, struct pack *out)
{
	if (!*w->status) {
		pack_nil(out, "workflow");
		return;
	}
	pack_map(out, "workflow");
	pack_str(out, "name", w->name);
	pack_str(out, "status", w->status);
	pack_int(out, "agents", w->agents);
	pack_end(out);
}

void agent_instance_describe(const struct agent_instance *inst, struct pack *out)
{
	const struct agent *a = &inst->agent;

	pack_map(out, "agent");
	pack_str(out, "kind", a->kind);
	pack_str(out, "state", agent_state_name(a->state));
	pack_int(out, "since", a->since);
	pack_str(out, "sessionId", a->session_id ? a->session_id : "");
	pack_str(out, "model", a->model);
	pack_str(out, "summary", a->summary);
	add_progress(inst, out);
	add_count(out, "contextTokens", inst->files->facts.tokens);
	add_count(out, "totalTokens", inst->total_tokens);
	pack_int(out, "background", a->background);
	add_count(out, "startedAt", inst->started_at);
	if (streq(a->kind, "claude-code"))
		add_workflow(&inst->files->facts.workflow, out);
	pack_str(out, "source", a->source);
	if (a->question)
		pack_str(out, "question", a->question);
	if (a->dialog)
		dialog_describe(a->dialog, out);
	pack_end(out);
}

/* Add one entry to the list of evidence, with *text as its detail. Empties *text. */
static void add_evidence(struct pack *out, const char *source, const struct state_report *report,
                         struct buf *text)
{
	if (report && *report->question)
		buf_printf(text, "; asks \"%s\"", report->question);
	if (report && report->is_slow)
		buf_puts(text, "; a rule took too long, and was given up");
	pack_map(out, NULL);
	pack_str(out, "source", source);
	if (report && report->rule)
		pack_str(out, "rule", report->rule);
	pack_str(out, "says", report && report->state ? agent_state_name(report->state) : NULL);
	pack_text(out, "detail", buf_bytes(text));
	pack_end(out);
	text->len = 0;
}

static void describe_files(const struct transcript_snapshot *result, struct buf *text)
{
	const struct transcript_facts *f = &result->facts;

	if (!result->began_ms) {
		buf_puts(text, "not read yet");
		return;
	}
	if (!*f->id) {
		buf_puts(text, "no conversation can be shown to be this terminal's");
		if (result->searched)
			buf_printf(text, "; it was looked for in %s", result->searched);
		return;
	}
	buf_printf(text, "conversation %s, as %s; %s", f->id, result->reason,
	           !result->path  ? "it has no transcript"
	           : !f->prompted ? "it has had no prompt"
	           : f->in_tool   ? "a tool call is open"
	           : f->in_turn   ? "a turn is open"
	                          : "its last turn is over");
	if (f->slow_rule)
		buf_printf(text, "; it is read no further, as %s took too long", f->slow_rule);
	else if (f->last_rule)
		buf_printf(text, "; its latest row matched %s", f->last_rule);
	if (result->path)
		buf_printf(text, "; %s", result->path);
}

void agent_instance_explain(const struct agent_instance *inst, const struct strv *argv,
                            struct pack *out)
{
	const struct screen_evidence *e = &inst->evidence;
	const struct definition *a = inst->definition;
	AUTO(buf_free) struct buf text = { 0 };

	pack_str(out, "reason",
	         inst->debounce_start_ms ? "a change is being held, in case it is a flicker"
	                                 : inst->decision.reason);
	pack_int(out, "since", inst->agent.since);
	if (inst->decision.rule && !inst->debounce_start_ms)
		pack_str(out, "rule", inst->decision.rule);
	if (a)
		pack_str(out, "definition", a->file ? a->file : "built in");
	pack_list(out, "evidence");
	buf_printf(&text, "pid %d in the foreground:", inst->agent.process.pid);
	for (size_t i = 0; i < argv->count; i++)
		buf_printf(&text, " %.200s", argv->items[i]);
	if (!a)
		buf_puts(&text, " a program that has no definition");
	add_evidence(out, "process", NULL, &text);

	if (e->status.report.state)
		buf_printf(&text, "its latest report ends at offset %" PRIu64, e->signal_offset);
	else
		buf_puts(&text, "no report by this process");
	add_evidence(out, "status", &e->status.report, &text);
	if (a && a->title.count) {
		buf_puts(&text, *e->title ? e->title : "none set by this process");
		add_evidence(out, "title", &e->title_report, &text);
	}
	if (a && (a->transcript.path || a->pid_file.path)) {
		describe_files(inst->files, &text);
		add_evidence(out, "files", &inst->files->facts.report, &text);
	}
	if (a && (a->screen.count || inst->agent.dialog)) {
		buf_puts(&text, e->controls.state == AGENT_AWAITING_USER ? "a live dialog"
		                : *e->controls.retry                     ? e->controls.retry
		                : e->controls.state                      ? "as it is now"
		                : !e->has_keyboard
		                        ? "not read until the agent has enabled bracketed paste"
		                        : "no rule matches");
		if (inst->agent.dialog && inst->agent.dialog->slow_rule)
			buf_printf(&text, "; its choices are unknown, as %s took too long",
			           inst->agent.dialog->slow_rule);
		add_evidence(out, "screen", &e->controls, &text);
	}
	pack_end(out);
}
