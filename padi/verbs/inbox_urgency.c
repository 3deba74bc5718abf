/* The verbs agent_inbox and agent_urgency, which list the agents that need a person now. */
#include "padi/turns/attention.h"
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

static void describe_entry(const struct terminal *t, int64_t since, struct pack *out)
{
	static const char *const FIELDS[] = { "id",  "name",  "parentId",  "intent",
		                              "cwd", "state", "attention", "queued" };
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
	pack_str(out, "question", terminal_agent(t) ? terminal_agent(t)->question : NULL);
	pack_int(out, "since", since);
	pack_end(out);
}

struct inbox_entry {
	const struct terminal *terminal;
	int64_t since;
};

static int compare_entries(const void *a, const void *b)
{
	const struct inbox_entry *x = a, *y = b;

	if (x->since != y->since)
		return x->since < y->since ? -1 : 1;
	return strcmp(terminal_id(x->terminal), terminal_id(y->terminal));
}

static void describe_inbox(const struct reported_state **all, bool wants_all, struct pack *out)
{
	AUTO(freep) struct inbox_entry *entries = NULL;
	size_t count = 0, others = 0;

	for (size_t i = 0; all[i]; i++) {
		const struct terminal *t = terminal_find(all[i]->id);
		struct attention attention = attention_of(tracker_of(t));
		bool asks = attention.reason == ATTENTION_QUESTION;

		others += attention.reason && !asks && !wants_all;
		if (!asks && !(attention.reason && wants_all))
			continue;
		entries = xgrow(entries, count, sizeof *entries);
		entries[count++] =
		        (struct inbox_entry){ t, asks ? all[i]->period.since : attention.since };
	}
	if (count)
		qsort(entries, count, sizeof *entries, compare_entries);
	pack_list(out, "agents");
	for (size_t i = 0; i < count; i++)
		describe_entry(entries[i].terminal, entries[i].since, out);
	pack_end(out);
	if (others)
		pack_int(out, "others", (int64_t)others);
}

static void on_current(struct call *call)
{
	AUTO(freep) const struct reported_state **all = reported_states_by_age();
	AUTO(pack_free) struct pack out = { 0 };

	if (call->verb == VERB_INBOX)
		describe_inbox(all, value_bool(call->args, "all"), &out);
	else
		describe_urgency(all, &out);
	call_reply(call, &out);
}

void verb_attention(struct call *call)
{
	events_when_current(call, on_current);
}
