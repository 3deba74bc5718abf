/* Which terminal, if any, a `kolu run` returns to. */
#include "padi/restore/fate.h"
#include "padi/verbs/handlers.h"

static bool same_command(const struct record *r, value *args)
{
	value *argv = value_get(args, "argv");

	bool woken = r->launch == LAUNCH_WOKEN_RUN && (r->agent.kind || fate_runs_a_shell(r));

	if ((r->launch != LAUNCH_RUN && !woken) || !r->start_directory ||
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
