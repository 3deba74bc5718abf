/* Which terminal, if any, a `kolu run` returns to. */
#include "padi/terminal/exit_cause.h"
#include "padi/verbs/handlers.h"

static bool same_command(const struct record *r, value *args)
{
	value *argv = value_get(args, "argv");

	bool woken = r->launch == LAUNCH_WOKEN_RUN && (r->agent.kind || exit_cause_runs_a_shell(r));

	if ((r->launch != LAUNCH_RUN && !woken) || !r->start_directory ||
	    !value_is(args, "cwd", r->start_directory) || value_count(argv) != r->argv.count)
		return false;
	for (size_t i = 0; i < r->argv.count; i++)
		if (!value_is(value_at(argv, i), NULL, r->argv.items[i]))
			return false;
	return true;
}

/* One that still runs comes before one that has ended; then the newest. */
static struct terminal *find_detached(value *args)
{
	struct terminal *t, *living = NULL, *ended = NULL;

	TAILQ_FOREACH(t, &terminals, entry) {
		bool detached =
		        t->record.life.state == LIFE_ACTIVE && t->store && !t->store->viewers;
		struct terminal **best = detached ? &living : &ended;

		if (!t->claimant && (detached || record_ended_unseen(&t->record)) &&
		    same_command(&t->record, args) &&
		    (!*best || t->record.created_at > (*best)->record.created_at))
			*best = t;
	}
	return living ? living : ended;
}

void verb_find_run(struct call *call)
{
	AUTO(freep) char *name = value_strdup(call->args, "name");
	AUTO(pack_free) struct pack out = { 0 };
	struct terminal *t = name ? terminal_find_name(name) : find_detached(call->args);

	if (t && (t->record.life.state == LIFE_ACTIVE ||
	          (record_ended_unseen(&t->record) && !t->claimant))) {
		terminal_claim(t, call->client);
		pack_str(&out, "id", t->record.id);
	}
	call_reply(call, &out);
}
