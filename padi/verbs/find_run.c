#include "padi/verbs/find_run.h"
#include "padi/verbs/handlers.h"

#include "padi/terminal/exit_cause.h"

static const struct client **claimant_of(const struct terminal *t)
{
	static const struct terminal_key key = { .size = sizeof(struct client *) };

	return terminal_data(t, &key);
}

void run_claim(const struct terminal *t, struct client *client)
{
	*claimant_of(t) = client;
	client->data = client; /* any pointer, to say that it has a claim */
}

void run_release_claims(struct client *client)
{
	const struct terminal *t;

	if (!client->data)
		return;
	TERMINAL_FOREACH(t)
		if (*claimant_of(t) == client)
			*claimant_of(t) = NULL;
}

static bool same_command(const struct record *r, value *args)
{
	value *argv = value_get(args, "argv");
	bool woken = r->launch == LAUNCH_WOKEN_RUN &&
	             (r->agent.kind || r->program.name || exit_cause_runs_a_shell(r));

	if ((r->launch != LAUNCH_RUN && !woken) || !r->start_directory ||
	    (value_bool(args, "tmux") && !r->has_tmux) ||
	    !value_is(args, "cwd", r->start_directory) || value_count(argv) != r->argv.count)
		return false;
	for (size_t i = 0; i < r->argv.count; i++)
		if (!value_is(value_at(argv, i), NULL, r->argv.items[i]))
			return false;
	return true;
}

/* A terminal that still runs is preferred to one that has ended; after that, the newest. */
static struct terminal *find_detached(value *args)
{
	struct terminal *t, *living = NULL, *ended = NULL;

	TERMINAL_FOREACH(t) {
		bool detached =
		        terminal_is_active(t) && terminal_store(t) && !terminal_store(t)->viewers;
		struct terminal **best = detached ? &living : &ended;

		if (!*claimant_of(t) && (detached || record_ended_unseen(terminal_record(t))) &&
		    same_command(terminal_record(t), args) &&
		    (!*best || terminal_record(t)->created_at > terminal_record(*best)->created_at))
			*best = t;
	}
	return living ? living : ended;
}

static int by_newest(const void *a, const void *b)
{
	const struct record *x = *(const struct record *const *)a;
	const struct record *y = *(const struct record *const *)b;

	return (x->created_at < y->created_at) - (x->created_at > y->created_at);
}

static void pack_shown(value *args, struct pack *out)
{
	AUTO(freep) const struct record **shown = NULL;
	const struct terminal *t;
	size_t count = 0;

	TERMINAL_FOREACH(t) {
		if (!terminal_is_active(t) || !terminal_store(t) || !terminal_store(t)->viewers ||
		    !same_command(terminal_record(t), args))
			continue;
		shown = xgrow(shown, count, sizeof(void *));
		shown[count++] = terminal_record(t);
	}
	if (!count)
		return;
	qsort(shown, count, sizeof(void *), by_newest);
	pack_list(out, "shown");
	for (size_t i = 0; i < count; i++)
		pack_str(out, NULL, shown[i]->id);
	pack_end(out);
}

/* Its window shows something else for now, or is about to attach. */
static void pack_claimed(value *args, struct pack *out)
{
	const struct terminal *t;

	TERMINAL_FOREACH(t) {
		if (terminal_is_active(t) && *claimant_of(t) &&
		    same_command(terminal_record(t), args)) {
			pack_str(out, "claimed", terminal_id(t));
			return;
		}
	}
}

void verb_find_run(struct call *call)
{
	AUTO(freep) char *name = value_strdup(call->args, "name");
	AUTO(pack_free) struct pack out = { 0 };
	struct terminal *t = name ? terminal_find_name(name) : find_detached(call->args);

	if (t && (terminal_is_active(t) ||
	          (record_ended_unseen(terminal_record(t)) && !*claimant_of(t)))) {
		run_claim(t, call->client);
		pack_str(&out, "id", terminal_id(t));
	} else if (!name) {
		pack_shown(call->args, &out);
		pack_claimed(call->args, &out);
	}
	call_reply(call, &out);
}
