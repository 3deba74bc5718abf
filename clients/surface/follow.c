/* Two long polls, of the terminals and of the daemons, are pending on a connection of their own.
 * When one returns, the resources are read again and compared with their last values. */
#include "clients/surface/follow.h"

struct polls {
	struct rpc_client *client;
	bool of_terminals, of_daemons; /* which are needed */
	uint32_t changes_id;
};

/* A Record's counters change with every byte of output, which is not worth a notification. */
static json_t *without_counters(json_t *json)
{
	json_t *copy = json_copy(json);

	json_object_del(copy, "offset");
	json_object_del(copy, "lastActivityAt");
	return copy;
}

static int reread(struct rpc_client *padi, struct follower *f, struct error *err)
{
	for (size_t i = 0; i < f->count; i++) {
		AUTO(json_decrefp) json_t *now = resource_read(padi, &f->addresses[i], err);
		if (!now)
			return -1;
		AUTO(json_decrefp) json_t *compared = without_counters(now);
		bool first = i == json_array_size(f->seen);

		if (first)
			json_array_append(f->seen, compared);
		else if (json_equal(compared, json_array_get(f->seen, i)))
			continue;
		json_array_set(f->seen, i, compared);
		f->changed(f, i, now, first);
	}
	return 0;
}

/* Each poll continues from its last reply. Without one, it returns at once. */
static int poll_terminals(struct polls *p, value *last, struct error *err)
{
	AUTO(pack_free) struct pack args = { 0 };

	pack_bool(&args, "urgency", true);
	pack_value(&args, "after", value_get(last, "cursor"));
	p->changes_id = p->client->last_id + 1;
	return rpc_send(p->client, VERB_WATCH_CHANGES, &args, err);
}

static int poll_daemons(struct polls *p, value *last, struct error *err)
{
	AUTO(pack_free) struct pack args = { 0 };

	if (last)
		pack_int(&args, "unlessPid", value_int(last, "pid", 0));
	return rpc_send(p->client, VERB_KAVAL, &args, err);
}

static bool is_only_activity(value *changes)
{
	value *events = value_get(changes, "events");

	for (size_t i = 0; i < value_count(events); i++)
		if (!value_is(value_at(events, i), "kind", "activity"))
			return false;
	return value_count(events);
}

/* Runs until the connection ends. Each read follows a reply, so no change can be missed. */
static int follow_connection(struct rpc_client *padi, struct polls *p, struct follower *f,
                             struct error *err)
{
	AUTO(message_free) struct message changes = { 0 };

	/* The poll of the terminals is always pending, as it is what reports a stop. */
	if (poll_terminals(p, NULL, err) < 0 ||
	    rpc_receive(p->client, RPC_FOREVER, &changes, err) < 0 ||
	    poll_terminals(p, changes.body, err) < 0 || reread(padi, f, err) < 0 ||
	    (p->of_daemons && poll_daemons(p, NULL, err) < 0))
		return -1;
	for (;;) {
		AUTO(message_free) struct message m = { 0 };

		if (rpc_receive(p->client, RPC_FOREVER, &m, err) < 0)
			return -1;
		bool of_terminals = m.id == p->changes_id;
		if ((of_terminals ? poll_terminals : poll_daemons)(p, m.body, err) < 0)
			return -1;
		if (of_terminals && (!p->of_terminals || is_only_activity(m.body)))
			continue;
		if (reread(padi, f, err) < 0)
			return -1;
	}
}

bool follow(struct rpc_client *padi, struct follower *f, struct error *err)
{
	AUTO(rpc_close) struct rpc_client client = rpc_new(padi->endpoint, DAEMON_PADI);
	struct polls p = { .client = &client };

	client.checks = RPC_CHECKS_ONCE;
	if (!f->seen)
		f->seen = json_array();
	for (size_t i = 0; i < f->count; i++)
		*(f->addresses[i].resource->of_daemons ? &p.of_daemons : &p.of_terminals) = true;
	client.starting = padi->starting;
	if (rpc_open(&client, err) < 0)
		return false;
	/* A padi that crashed is started again; one that was stopped is not. */
	client.starting = padi->starting = START_IF_TERMINALS;
	do {
		follow_connection(padi, &p, f, err);
		rpc_close(&client);
	} while (err->kind == ERR_CLOSED && rpc_reopen(&client, err) == 0);
	return true;
}
