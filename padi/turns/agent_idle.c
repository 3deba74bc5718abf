#include "padi/turns/agent_idle.h"

#include "padi/input/sender.h"
#include "padi/sensors/agents/agent_command.h"
#include "padi/terminal/resume_command.h"
#include "padi/turns/submitted.h"
#include "padi/turns/turns.h"

enum {
	PAUSE_MS = 1000,    /* after a person's key, as the next may be on its way */
	DRAWING_MS = 5000,  /* for a busy agent to show what was typed into its box */
	REACTION_MS = 2000, /* for it to show a turn after Enter */
};

const char *agent_idle_name(enum agent_idle idle)
{
	return (const char *[]){ "nothing", "turn",  "agent",      "turn",
		                 "dialog",  "draft", "background", "nothing" }[idle];
}

static int check_command(const struct tracker *k, const struct agent *a, struct error *err)
{
	const struct saved_agent *saved = &terminal_record(k->terminal)->agent;

	if (a->argv.count && agent_command_parse(&a->argv, NULL).one_shot)
		return FAIL(err, ERR_NO_AGENT, "it runs one prompt and exits");
	if (!a->argv.count || !resume_is_possible(a->kind, &a->argv))
		return FAIL(err, ERR_NO_AGENT, "kolu does not know how to resume it");
	if (a->definition && !a->definition->syntax.resume)
		return FAIL(err, ERR_NO_AGENT, "its definition has no `resume`");
	if (!agent_has_known_box(a))
		return FAIL(
		        err, ERR_NO_AGENT,
		        "its definition has no [box], so kolu cannot tell whether it has a draft");
	if (!process_same(saved->process, a->process))
		return 0;
	if (saved->launcher.refusal)
		return FAIL(err, ERR_FORBIDDEN, "%.800s", saved->launcher.refusal);
	struct agent_invocation call = agent_command_parse(&saved->argv, NULL);

	if (*call.unsafe_flag)
		return FAIL(err, ERR_FORBIDDEN,
		            "kolu does not know its flag %s, and to leave that out might lift a "
		            "restriction",
		            call.unsafe_flag);
	return 0;
}

/* Claude Code kills its teammates as it ends, and a resumed leader has no team. Panes that are
 * older than the agent are not its own. */
static int check_teammates(const struct tracker *k, const struct agent *a, struct error *err)
{
	const struct terminal *other;

	TERMINAL_FOREACH(other) {
		const struct record *r = terminal_record(other);

		if (r->launch == LAUNCH_PANE && terminal_is_active(other) &&
		    streq_ptr(r->parent_id, k->id) && r->created_at >= a->started_at)
			return FAIL(err, ERR_BUSY,
			            "it has teammates, such as %.8s, which would end with it",
			            r->id);
	}
	return 0;
}

/* Whether a resume would start an empty conversation in place of one that has something in it. */
static bool would_lose_conversation(const struct tracker *k, const struct agent *a)
{
	if (terminal_record(k->terminal)->agent.session_id || a->is_new)
		return false;
	if (a->session_id && *a->session_id)
		return a->resumable || (k->state.agent.has_had_turn && a->prompt_at);
	return k->state.agent.has_had_turn || a->turn_offset ||
	       agent_command_parse(&a->argv, NULL).resumes;
}

static bool has_prompt_under_way(const struct tracker *k)
{
	const struct submitted_prompt *p;

	TAILQ_FOREACH(p, &k->state.submitted, entry)
		if (!p->is_abandoned && *p->text != '/') /* a command may never have a turn */
			return true;
	return senders_are_typing(k->id);
}

static bool may_have_unshown_keys(const struct agent *a, const struct store_line *line)
{
	int64_t now_ms = clock_now_ms();
	int64_t quiet_ms = line->human_characters || line->script_text ? DRAWING_MS
	                   : line->typist                              ? 0
	                                                               : PAUSE_MS;

	return (line->typed_ms && now_ms - line->typed_ms < quiet_ms) ||
	       now_ms < agent_state_stale_until_ms(a, line, REACTION_MS);
}

enum agent_idle agent_idle_check(struct terminal *t, struct error *err)
{
	const struct tracker *k = tracker_of(t);
	const struct agent *a = terminal_agent(t);
	struct agent_watch *watch = terminal_observed(t)->agent;

	if (!terminal_is_active(t) || terminal_hangup(t)) {
		error_set(err, ERR_NOT_ACTIVE, "its terminal is not running");
		return IDLE_NEVER;
	}
	if (!terminal_store(t) || agent_watch_is_pending(watch) ||
	    (!a && agent_watch_is_in_background(watch)))
		return IDLE_STARTING;
	if (!a || !k) {
		error_set(err, ERR_NO_AGENT, "no agent runs there");
		return IDLE_NEVER;
	}
	if (check_command(k, a, err) < 0 || check_teammates(k, a, err) < 0)
		return IDLE_NEVER;
	if (agent_phase(a) == PHASE_AWAITING || a->about_to_ask)
		return IDLE_DIALOG;
	if (!a->ready || !agent_phase(a) || !process_same(a->process, k->state.agent.process) ||
	    !process_same(a->process, terminal_record(t)->agent.process))
		return IDLE_STARTING;
	if (agent_phase(a) == PHASE_WORKING && a->state != AGENT_RUNNING_BACKGROUND)
		return IDLE_TURN;
	if (a->background || a->state == AGENT_RUNNING_BACKGROUND)
		return IDLE_BACKGROUND;
	enum agent_box box = agent_watch_box(watch, terminal_store(t));

	/* A prompt that kolu has just submitted may still be in the box. */
	if (box != AGENT_BOX_EMPTY && submitted_awaits_turn(k))
		return IDLE_SETTLING;
	if (box != AGENT_BOX_EMPTY)
		return box == AGENT_BOX_DRAFT ? IDLE_DRAFT : IDLE_DIALOG;
	if (turn_state_running(&k->state) || k->follow.pending.began_ms ||
	    turns_is_catching_up(k) || has_prompt_under_way(k) ||
	    agent_watch_is_refreshing(watch) || may_have_unshown_keys(a, &terminal_store(t)->line))
		return IDLE_SETTLING;
	if (!would_lose_conversation(k, a))
		return IDLE_YES;
	error_set(err, ERR_NO_AGENT, "kolu cannot tell which conversation it has");
	return IDLE_NEVER;
}
