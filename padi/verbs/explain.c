/* agent_explain: the evidence for a terminal's agent state. */
#include "padi/base/cmdline_quoting.h"
#include "padi/connections/kaval.h"
#include "padi/sensors/agents/agent_command.h"
#include "padi/terminal/observe.h"
#include "padi/terminal/wake_command.h"
#include "padi/verbs/handlers.h"

/* Add the command that would resume the agent. If it has no launcher, that is made from the running
 * process's argv. */
static void add_resume(const struct agent *a, const struct launch *launch, struct pack *out)
{
	const struct launcher *l = &launch->launcher;
	const char *text = l->command ? l->command : "";
	AUTO(strv_free) struct strv words = { 0 }, own = { 0 };

	if (l->refusal || *agent_command_parse(&launch->argv, NULL).unsafe_flag ||
	    !agent_command_resume(a->kind, l->directory ? &launch->argv : &a->argv,
	                          a->resumable ? a->session_id : NULL, &own))
		return;
	for (char *word; (word = cmdline_take_word(&text));)
		strv_take(&words, word);
	strv_add_all(&words, own.items + l->omits_program);
	pack_strv(out, "resume", &words);
}

static void add_box_and_resume(const struct terminal *t, const struct agent *a, struct pack *out)
{
	struct box_report report =
	        agent_watch_read_box(terminal_observed(t)->agent, terminal_store(t));
	enum agent_box box = report.box;

	if (report.rule)
		pack_str(out, "boxRule", report.rule);
	pack_str(out, "box",
	         box == AGENT_BOX_EMPTY   ? "empty"
	         : box == AGENT_BOX_DRAFT ? "draft"
	                                  : "unknown");
	if (agent_watch_launch(terminal_observed(t)->agent) &&
	    terminal_record(t)->launch != LAUNCH_PANE &&
	    !wake_command_follows_report(terminal_record(t)))
		add_resume(a, agent_watch_launch(terminal_observed(t)->agent), out);
}

static void answer(void *context, struct kaval_answer *synced UNUSED)
{
	struct call *call = context;
	AUTO(pack_free) struct pack out = { 0 };
	struct terminal *t = call_terminal(call);

	if (!t)
		return;
	terminal_observe(t);
	pack_str(&out, "id", terminal_id(t));
	if (definitions_problems()->count)
		pack_strv(&out, "problems", definitions_problems());
	agent_watch_explain(terminal_observed(t)->agent, &out);
	if (terminal_store(t) && terminal_agent(t))
		add_box_and_resume(t, terminal_agent(t), &out);
	bool follows_report = wake_command_follows_report(terminal_record(t));
	AUTO(freep) char *offer = follows_report ? wake_command_refusal(terminal_record(t)) : NULL;

	wake_command_describe(terminal_record(t), &out);
	if (offer)
		pack_str(&out, "notice", offer);
	call_reply(call, &out);
}

static void on_definitions_read(void *context)
{
	struct call *call = context;
	const struct terminal *t = call_terminal(call);

	if (terminal_is_active(t))
		kaval_sync(terminal_id(t), answer, call);
	else if (t)
		answer(call, NULL);
}

/* Whoever writes a definition asks this after each edit. */
void verb_explain(struct call *call)
{
	definitions_refresh(on_definitions_read, call);
}
