#include "padi/sensors/agents/agent_dialog.h"

#include "padi/base/text.h"
#include "proto/lib/clock.h"

enum {
	TYPING_MS = 2500,      /* how long after a key an agent may delay a dialog */
	DIALOG_GUARD_MS = 300, /* how long a delayed dialog ignores keys */
	CLOSING_MS = 5000,     /* how long an answered dialog may take to go */
	DRAWING_MS = 700,      /* how long a dialog may take to be drawn */
};

/* Claude Code and Codex report that they are blocked, but delay the dialog until typing has paused
 * for a second. An answer before then would go into the input box. */
bool agent_dialog_is_delayed(struct agent_instance *inst, const struct store *store)
{
	const struct screen_evidence *e = &inst->evidence;
	int64_t now_ms = clock_now_ms();

	if (!inst->definition || inst->agent.state == AGENT_AWAITING_USER ||
	    inst->decision.state != AGENT_AWAITING_USER ||
	    (e->status.report.state != AGENT_AWAITING_USER &&
	     e->title_report.state != AGENT_AWAITING_USER))
		return false;
	if (now_ms - store->line.typed_ms < clock_env_ms("KOLU_TEST_LATE_DIALOG_MS", TYPING_MS) &&
	    screen_evidence_box(inst->definition, store).box != AGENT_BOX_UNKNOWN)
		inst->dialog_delayed_ms = now_ms;
	return now_ms - inst->dialog_delayed_ms < DIALOG_GUARD_MS;
}

static bool is_signalled(const struct agent_instance *inst)
{
	return inst->evidence.status.report.state || inst->evidence.title_report.state;
}

/* A report or a title is sent once for each dialog. Without them, the files count the calls. */
static uint64_t find_signal(const struct agent_instance *inst)
{
	const struct transcript_facts *f = &inst->files->facts;

	return is_signalled(inst) ? inst->evidence.signal_offset
	                          : (uint64_t)(f->prompt_at + f->tool_calls);
}

/* Once it has been answered, a dialog may be erased before the agent says that it has closed, or
 * stay on the screen after the files have moved on. */
static bool is_closing(const struct agent_instance *inst, const struct dialog *drawn,
                       const struct store *store)
{
	const struct dialog *last = inst->dialog.dialog;

	if (!last || store->line.entered_ms < last->shown_ms)
		return false;
	if (drawn->hash == last->hash)
		return !is_signalled(inst) && find_signal(inst) != inst->dialog.signal;
	return !drawn->count;
}

/* A report may come a frame before the dialog that it announces, and one dialog may be erased
 * before the next is drawn. The tool call that it is about may be late in the files, too. */
bool agent_dialog_awaits_drawing(struct agent_instance *inst, const struct viewport *view,
                                 const struct store *store)
{
	const struct screen_evidence *e = &inst->evidence;
	bool lacks_call =
	        inst->agent.state != AGENT_AWAITING_USER &&
	        (!*e->status.report.question ||
	         starts_with(e->status.report.question, "approve ")) &&
	        !inst->files->facts.in_tool && inst->turn.began_ms &&
	        (e->status.report.state == AGENT_AWAITING_USER ||
	         e->title_report.state == AGENT_AWAITING_USER || e->controls.implies_turn);
	struct dialog drawn;
	bool is_drawn = view->cells && dialog_read(inst->definition, view, &drawn) && !lacks_call;
	bool is_going = view->cells && is_closing(inst, &drawn, store);

	if (!view->cells || (is_drawn && !is_going)) {
		inst->undrawn_ms = 0;
		return false;
	}
	if (!inst->undrawn_ms)
		inst->undrawn_ms = clock_now_ms();
	return clock_now_ms() - inst->undrawn_ms < (is_going ? CLOSING_MS : DRAWING_MS);
}

bool agent_dialog_is_being_drawn(const struct agent_instance *inst)
{
	return inst->undrawn_ms && clock_now_ms() - inst->undrawn_ms < DRAWING_MS;
}

void agent_dialog_publish(struct agent_instance *inst, const struct viewport *view,
                          const struct store *store)
{
	const struct screen_evidence *e = &inst->evidence;
	const struct dialog_evidence evidence = {
		.definition = inst->definition,
		.process = inst->agent.process,
		.signal = find_signal(inst),
		.question = inst->decision.question,
		.is_reported = *e->status.report.question != 0,
		.view = view->cells ? view : NULL,
	};

	if (inst->decision.state == AGENT_AWAITING_USER)
		dialog_tracker_update(&inst->dialog, &evidence, store);
	else
		dialog_tracker_clear(&inst->dialog);
	inst->agent.dialog = inst->dialog.dialog;
	if (inst->agent.dialog)
		TEXT_SET_LINE(inst->decision.question, inst->agent.dialog->question);
}
