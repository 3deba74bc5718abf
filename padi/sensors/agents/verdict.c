#include "padi/sensors/agents/verdict.h"

static bool heed(const struct sign *sign, const char *source, const char *reason,
                 struct verdict *out)
{
	if (sign->state == AGENT_UNKNOWN)
		return false;
	*out = (struct verdict){ .state = sign->state, .source = source, .reason = reason };
	LINE_SET(out->question, sign->question);
	return true;
}

static void choose_source(const struct evidence *e, const struct transcript_facts *files,
                          struct verdict *out)
{
	bool announced = heed(&e->status.sign, "status", "it reports so by OSC 7501", out) ||
	                 heed(&e->title, "title", "its title says so", out);

	if (announced && out->state != AGENT_WAITING)
		return;
	if (e->controls.state == AGENT_AWAITING_USER)
		heed(&e->controls, "screen", "a live dialog stands in place of its input box", out);
	else if (files->in_dialog)
		heed(&files->sign, "files", "its files say that a dialog is open", out);
	else if (!announced && !heed(&files->sign, "files", "its files say so", out))
		heed(&e->controls, "screen",
		     "its conversation is not known, and the keys under its input box say so", out);
}

void verdict_reach(const struct evidence *e, const struct transcript_facts *files,
                   struct verdict *out)
{
	*out = (struct verdict){ .source = "none", .reason = "it has given no sign of its state" };
	choose_source(e, files, out);
	if (out->state == AGENT_WAITING && (e->starting || files->loading))
		*out = (struct verdict){ .source = "none", .reason = "it is still starting" };
	if (out->state == AGENT_THINKING && files->in_tool)
		out->state = AGENT_TOOL_USE;
	if (out->state == AGENT_THINKING &&
	    (files->in_background || files->sign.state == AGENT_RUNNING_BACKGROUND))
		out->state = AGENT_RUNNING_BACKGROUND;
	if (out->state != AGENT_AWAITING_USER)
		return;
	/* The call in the files says more than a dialog's heading does. */
	if (*files->request && (!*out->question || (e->controls.of_a_turn && !*e->status.app)))
		LINE_SET(out->question, files->request);
	if (!*out->question)
		LINE_SET(out->question, e->controls.question);
}
