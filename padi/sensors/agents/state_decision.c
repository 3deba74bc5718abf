#include "padi/sensors/agents/state_decision.h"

static bool use_report(const struct state_report *report, const char *source, const char *reason,
                       struct state_decision *out)
{
	if (!report->state)
		return false;
	out->state = report->state;
	out->source = source;
	out->reason = reason;
	out->rule = report->rule;
	TEXT_SET_LINE(out->question, report->question);
	return true;
}

static void choose_source(const struct screen_evidence *e, const struct transcript_facts *files,
                          struct state_decision *out)
{
	bool is_reported =
	        use_report(&e->status.report, "status", "it reports so by OSC 7501", out) ||
	        use_report(&e->title_report, "title", "its title says so", out);

	if (is_reported && out->state != AGENT_WAITING)
		return;
	if (e->controls.state == AGENT_AWAITING_USER)
		use_report(&e->controls, "screen", "a live dialog stands in place of its input box",
		           out);
	else if (files->in_dialog)
		use_report(&files->report, "files", "its files say that a dialog is open", out);
	else if (!is_reported && !use_report(&files->report, "files", "its files say so", out))
		use_report(&e->controls, "screen", "its screen says so", out);
}

/* A report has a command as one line, while the files have its line breaks. */
static bool is_same_but_for_breaks(const char *a, const char *b)
{
	for (;; a++, b++) {
		a += strspn(a, " ⏎");
		b += strspn(b, " ⏎");
		if (!*a || *a != *b)
			return *a == *b;
	}
}

void state_decision_make(const struct screen_evidence *e, const struct transcript_facts *files,
                         struct state_decision *out)
{
	*out = (struct state_decision){ .source = "none",
		                        .reason = "it has given no sign of its state" };
	choose_source(e, files, out);
	if (out->state == AGENT_WAITING && (e->starting || files->loading))
		*out = (struct state_decision){ .source = "none",
			                        .reason = "it is still starting" };
	/* A rule that was given up might have said something else. */
	if (out->state == AGENT_WAITING && !e->status.report.state &&
	    (e->title_report.is_slow || e->controls.is_slow))
		*out = (struct state_decision){ .source = "none",
			                        .reason = "one of its rules is too slow" };
	if (out->state == AGENT_THINKING && files->in_tool)
		out->state = AGENT_TOOL_USE;
	if (out->state == AGENT_THINKING && files->in_background)
		out->state = AGENT_RUNNING_BACKGROUND;
	if (agent_state_is_working(out->state) && files->report.background && !files->in_turn &&
	    !files->in_background)
		use_report(&files->report, "files",
		           "its turn is over, and only a shell runs in the background", out);
	if (out->state == AGENT_THINKING && e->status.has_only_teammates && files->prompted &&
	    !files->in_turn)
		use_report(&(struct state_report){ .state = AGENT_WAITING }, "files",
		           "its turn is over, and only teammates run", out);
	if (out->state != AGENT_AWAITING_USER)
		return;
	/* The open tool call in the files says more than the dialog's heading does. */
	if (*files->request && (!*out->question || (e->controls.implies_turn && !*e->status.app) ||
	                        is_same_but_for_breaks(out->question, files->request)))
		TEXT_SET_LINE(out->question, files->request);
	if (!*out->question)
		TEXT_SET_LINE(out->question, e->controls.question);
}
