/* The evidence for a terminal's agent state. */
#include "padi/link/kaval.h"
#include "padi/sensors/agents/launch.h"
#include "padi/verbs/handlers.h"

static void add_prospects(const struct member *m, const struct agent *a, struct pack *out)
{
	AUTO(strv_free) struct strv resume = { 0 };
	enum agent_box box = agent_watch_box(m->observed.agent, m->store);

	pack_str(out, "box",
	         box == AGENT_BOX_EMPTY   ? "empty"
	         : box == AGENT_BOX_DRAFT ? "draft"
	                                  : "unknown");
	if (agent_resume_command(a->kind, &a->argv, a->resumable ? a->session_id : NULL, &resume))
		pack_strv(out, "resume", &resume);
}

static void answer(void *context, struct kaval_answer *synced UNUSED)
{
	struct call *call = context;
	AUTO(pack_free) struct pack out = { 0 };
	struct member *m = call_member(call);

	if (!m)
		return;
	fleet_observe(m);
	pack_str(&out, "id", m->record.id);
	agent_explain(m->observed.agent, &out);
	if (m->store && agent_watch_get(m->observed.agent))
		add_prospects(m, agent_watch_get(m->observed.agent), &out);
	call_reply(call, &out);
}

void verb_explain(struct call *call)
{
	const struct member *m = call_member(call);

	if (m && m->record.life.state == LIFE_ACTIVE)
		kaval_call_on(VERB_PTY_SYNC, m->record.id, SYNC_MS, answer, call);
	else if (m)
		answer(call, NULL);
}
