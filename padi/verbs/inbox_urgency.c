/* The verbs agent_inbox and agent_urgency, which list the agents that need a person now. */
#include "padi/verbs/handlers.h"
#include "padi/watch/events.h"
#include "padi/watch/reported_state.h"

static void describe_urgency(const struct reported_state **all, struct pack *out)
{
	static const char *const KEYS[] = {
		[URGENCY_AWAITING] = "awaitingIds",
		[URGENCY_FINISHED] = "finishedIds",
		[URGENCY_WORKING] = "workingIds",
		[URGENCY_LINGER] = "lingerIds",
	};

	for (enum urgency urgency = URGENCY_AWAITING; urgency < COUNT(KEYS); urgency++) {
		pack_list(out, KEYS[urgency]);
		for (size_t i = 0; all[i]; i++)
			if (reported_state_urgency(all[i]) == urgency)
				pack_str(out, NULL, all[i]->id);
		pack_end(out);
	}
}

static void describe_awaiting(const struct terminal *t, const struct reported_state *s,
                              struct pack *out)
{
	static const char *const FIELDS[] = { "id", "name", "parentId", "intent", "cwd" };
	AUTO(msgpack_unpacked_destroy) msgpack_unpacked unpacked = { 0 };
	AUTO(pack_free) struct pack record = { 0 };

	terminal_describe(t, &record);
	value *map = value_unpack(pack_finish(&record), &unpacked);
	pack_map(out, NULL);
	for (size_t i = 0; i < COUNT(FIELDS); i++)
		pack_value(out, FIELDS[i], value_get(map, FIELDS[i]));
	if (value_get(map, "git"))
		pack_value(out, "git", value_get(map, "git"));
	else
		pack_nil(out, "git");
	agent_watch_describe(terminal_observed(t)->agent, out);
	pack_str(out, "question", terminal_agent(t)->question);
	pack_int(out, "since", s->period.since);
	pack_end(out);
}

static void describe_inbox(const struct reported_state **all, struct pack *out)
{
	pack_list(out, "agents");
	for (size_t i = 0; all[i]; i++) {
		const struct terminal *t = terminal_find(all[i]->id);

		if (t && agent_phase(terminal_agent(t)) == PHASE_AWAITING)
			describe_awaiting(t, all[i], out);
	}
}

static void on_current(struct call *call)
{
	AUTO(freep) const struct reported_state **all = reported_states_by_age();
	AUTO(pack_free) struct pack out = { 0 };

	if (call->verb == VERB_INBOX)
		describe_inbox(all, &out);
	else
		describe_urgency(all, &out);
	call_reply(call, &out);
}

void verb_attention(struct call *call)
{
	events_when_current(call, on_current);
}
