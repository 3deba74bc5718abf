/* The verbs that describe terminals. */
#include "padi/join.h"
#include "padi/link/kaval.h"
#include "padi/verbs/handlers.h"
#include "proto/store/reader.h"

static bool is_behind(const struct member *m)
{
	return m->record.life.state == LIFE_ACTIVE && m->store && store_is_behind(m->store);
}

static void reply_list(void *context, struct kaval_answer *answer UNUSED)
{
	struct call *call = context;
	AUTO(pack_free) struct pack out = { 0 };
	bool all = value_bool(call->args, "all");
	struct member *m;

	pack_list(&out, "terminals");
	TAILQ_FOREACH(m, &fleet, entry) {
		if (all ? m->record.life.state == LIFE_STARTING : !fleet_is_listed(m))
			continue;
		fleet_observe(m);
		pack_map(&out, NULL);
		join_describe(&m->record, &m->observed, &out);
		pack_end(&out);
	}
	call_reply(call, &out);
}

void verb_list(struct call *call)
{
	const struct member *m;

	TAILQ_FOREACH(m, &fleet, entry)
		if (is_behind(m))
			break;
	if (m)
		kaval_call_on(VERB_PTY_SYNC, NULL, SYNC_MS, reply_list, call);
	else
		reply_list(call, NULL);
}

/* Waits and viewers start with this, so it does not wait for kaval. The title may lag a moment. */
void verb_get(struct call *call)
{
	AUTO(pack_free) struct pack out = { 0 };
	struct member *m = call_member(call);

	if (!m)
		return;
	fleet_observe(m);
	join_describe(&m->record, &m->observed, &out);
	call_reply(call, &out);
}

static bool same_command(const struct record *r, value *args)
{
	value *argv = value_get(args, "argv");

	if (r->launch != LAUNCH_RUN || !r->start_directory ||
	    !value_is(args, "cwd", r->start_directory) || value_count(argv) != r->argv.count)
		return false;
	for (size_t i = 0; i < r->argv.count; i++)
		if (!value_is(value_at(argv, i), NULL, r->argv.items[i]))
			return false;
	return true;
}

/* One that still runs comes before one that has ended; then the newest. */
static struct member *find_detached(value *args)
{
	struct member *m, *living = NULL, *ended = NULL;

	TAILQ_FOREACH(m, &fleet, entry) {
		bool detached =
		        m->record.life.state == LIFE_ACTIVE && m->store && !m->store->viewers;
		struct member **best = detached ? &living : &ended;

		if (!m->claimant && (detached || record_ended_unseen(&m->record)) &&
		    same_command(&m->record, args) &&
		    (!*best || m->record.created_at > (*best)->record.created_at))
			*best = m;
	}
	return living ? living : ended;
}

void verb_find_run(struct call *call)
{
	AUTO(freep) char *name = value_strdup(call->args, "name");
	AUTO(pack_free) struct pack out = { 0 };
	struct member *m = name ? fleet_find_name(name) : find_detached(call->args);

	if (m && (m->record.life.state == LIFE_ACTIVE ||
	          (record_ended_unseen(&m->record) && !m->claimant))) {
		fleet_claim(m, call->client);
		pack_str(&out, "id", m->record.id);
	}
	call_reply(call, &out);
}
