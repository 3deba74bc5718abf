#include "padi/sensors/agents/describe.h"

#include <inttypes.h>

static void add_count(struct pack *out, const char *key, int64_t count)
{
	if (count)
		pack_int(out, key, count);
	else
		pack_nil(out, key);
}

static void add_progress(const struct subject *s, struct pack *out)
{
	const struct transcript_facts *f = subject_facts(s);
	const struct status *status = &s->witness.evidence.status;
	int percent = status->sign.state ? status->percent : -1;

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

void subject_describe(const struct subject *s, struct pack *out)
{
	const struct agent *a = &s->agent;

	pack_map(out, "agent");
	pack_str(out, "kind", a->kind);
	pack_str(out, "state", state_name(a->state));
	pack_str(out, "sessionId", a->session_id ? a->session_id : "");
	pack_str(out, "model", a->model);
	pack_str(out, "summary", a->summary);
	add_progress(s, out);
	add_count(out, "contextTokens", subject_facts(s)->tokens);
	add_count(out, "startedAt", s->started_at);
	if (streq(a->kind, adapter_claude.kind))
		add_workflow(&subject_facts(s)->workflow, out);
	pack_str(out, "source", a->source);
	if (a->question)
		pack_str(out, "question", a->question);
	pack_end(out);
}

/* Empties *text. */
static void add_evidence(struct pack *out, const char *source, const struct sign *sign,
                         struct buf *text)
{
	if (sign && *sign->question)
		buf_printf(text, "; asks \"%s\"", sign->question);
	pack_map(out, NULL);
	pack_str(out, "source", source);
	pack_str(out, "says", sign && sign->state ? state_name(sign->state) : NULL);
	pack_text(out, "detail", buf_bytes(text));
	pack_end(out);
	text->len = 0;
}

static void tell_of_files(const struct findings *found, struct buf *text)
{
	const struct transcript_facts *f = &found->facts;

	if (!found->began_ms) {
		buf_puts(text, "not read yet");
		return;
	}
	if (!*f->id) {
		buf_puts(text, "no conversation can be shown to be this terminal's");
		return;
	}
	buf_printf(text, "conversation %s, as %s; %s", f->id, found->basis,
	           !f->prompted ? "it has had no prompt"
	           : f->in_tool ? "a tool call is open"
	           : f->in_turn ? "a turn is open"
	                        : "its last turn is over");
	if (found->path)
		buf_printf(text, "; %s", found->path);
}

void subject_explain(const struct subject *s, struct pack *out)
{
	const struct evidence *e = &s->witness.evidence;
	const struct adapter *a = s->adapter;
	AUTO(buf_free) struct buf text = { 0 };

	pack_str(out, "reason",
	         s->differs_since_ms ? "a change is being held, in case it is a flicker"
	                             : s->verdict.reason);
	pack_int(out, "since", s->agent.since);
	pack_list(out, "evidence");
	buf_printf(&text, "pid %d in the foreground:", s->agent.process.pid);
	for (size_t i = 0; i < s->agent.argv.count; i++)
		buf_printf(&text, " %.200s", s->agent.argv.items[i]);
	if (!a)
		buf_puts(&text, " a program that has no adapter");
	add_evidence(out, "process", NULL, &text);

	if (e->status.sign.state)
		buf_printf(&text, "its latest report ends at offset %" PRIu64,
		           s->witness.signal_offset);
	else
		buf_puts(&text, "no report by this process");
	add_evidence(out, "status", &e->status.sign, &text);
	if (a && a->read_title) {
		buf_puts(&text, *s->witness.title ? s->witness.title : "none set by this process");
		add_evidence(out, "title", &e->title, &text);
	}
	if (a) {
		tell_of_files(reader_findings(s->reader), &text);
		add_evidence(out, "files", &subject_facts(s)->sign, &text);
	}
	if (a && a->read_controls) {
		buf_puts(&text, e->controls.state == AGENT_AWAITING_USER ? "a live dialog"
		                                                         : "no live dialog");
		add_evidence(out, "screen", &e->controls, &text);
	}
	pack_end(out);
}
