/* The verbs agent_inbox and agent_urgency, which list the agents that need a person now. */
#include "padi/verbs/handlers.h"
#include "padi/watch/events.h"
#include "padi/watch/reported_state.h"

static void describe_urgency(struct pack *out)
{
	static const struct {
		const char *key;
		enum urgency urgency;
	} LISTS[] = {
		{ "awaitingIds", URGENCY_AWAITING },
		{ "finishedIds", URGENCY_FINISHED },
		{ "workingIds", URGENCY_WORKING },
		{ "lingerIds", URGENCY_LINGER },
	};
	AUTO(freep) const struct reported_state **all = reported_states_by_age();

	for (size_t list = 0; list < COUNT(LISTS); list++) {
		pack_list(out, LISTS[list].key);
		for (size_t i = 0; all[i]; i++)
			if (reported_state_urgency(all[i]) == LISTS[list].urgency)
				pack_str(out, NULL, all[i]->id);
		pack_end(out);
	}
}

static void describe_awaiting(const struct terminal *t, const struct reported_state *s,
                              struct pack *out)
{
	static const char *const FIELDS[] = { "id", "name", "parentId", "intent", "cwd" };
	AUTO(msgpack_unpacked_destroy) msgpack_unpacked room = { 0 };
	AUTO(pack_free) struct pack record = { 0 };

	terminal_describe(t, &record);
	value *map = value_unpack(pack_finish(&record), &room);
	pack_map(out, NULL);
	for (size_t i = 0; i < COUNT(FIELDS); i++)
		pack_value(out, FIELDS[i], value_get(map, FIELDS[i]));
	if (value_get(map, "git"))
		pack_value(out, "git", value_get(map, "git"));
	else
		pack_nil(out, "git");
	agent_describe(terminal_observed(t)->agent, out);
	pack_str(out, "question", terminal_agent(t)->question);
	pack_int(out, "since", s->period.since);
	pack_end(out);
}

static void describe_inbox(struct pack *out)
{
	AUTO(freep) const struct reported_state **all = reported_states_by_age();

	pack_list(out, "agents");
	for (size_t i = 0; all[i]; i++) {
		const struct terminal *t = terminal_find(all[i]->id);

		if (t && agent_phase(terminal_agent(t)) == PHASE_AWAITING)
			describe_awaiting(t, all[i], out);
	}
}

static void on_current(struct call *call)
{
	AUTO(pack_free) struct pack out = { 0 };

	if (call->verb == VERB_INBOX)
		describe_inbox(&out);
	else
		describe_urgency(&out);
	call_reply(call, &out);
}

void verb_attention(struct call *call)
{
	events_when_current(call, on_current);
}
