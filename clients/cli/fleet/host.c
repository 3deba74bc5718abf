#include "clients/cli/fleet/host.h"

#include "proto/lib/clock.h"
#include "proto/lib/rate.h"

enum { RETRY_FIRST_MS = 500, RETRY_MAX_MS = 120000 };

struct host *host_new(struct endpoint *endpoint, const char *ssh_host)
{
	struct host *h = xcalloc(1, sizeof *h);

	h->endpoint = endpoint ? endpoint : &h->own_endpoint;
	if (!endpoint) {
		h->name = xstrdup(ssh_host);
		if (endpoint_choose(NULL, NULL, h->name, h->endpoint, &h->problem) < 0)
			h->state = HOST_DOWN;
		h->endpoint->remote.no_upload = true;
	}
	if (!h->name)
		h->name = endpoint_machine_name(h->endpoint);
	h->retry_ms = INT64_MAX;
	padi_link_init(&h->padi, h->endpoint);
	h->kaval = async_rpc_new(h->endpoint, DAEMON_KAVAL);
	return h;
}

static void forget_terminals(struct host *h)
{
	while (h->count)
		overview_free(h->terminals[--h->count]);
}

void host_free(struct host *h)
{
	forget_terminals(h);
	padi_link_free(&h->padi);
	async_rpc_close(&h->kaval);
	root_close(&h->own_endpoint.root);
	free(h->terminals);
	free(h->name);
	free(h);
}

const struct overview *host_last_known(const struct host *h, const char *id)
{
	size_t at = overview_position(h->terminals, h->count, id);

	return at < h->count && streq(h->terminals[at]->id, id) ? h->terminals[at] : NULL;
}

const struct overview *host_find(const struct host *h, const char *id)
{
	return h->state == HOST_UP ? host_last_known(h, id) : NULL;
}

static void remove_terminal(struct host *h, const char *id)
{
	size_t at = overview_position(h->terminals, h->count, id);

	if (at == h->count || !streq(h->terminals[at]->id, id))
		return;
	overview_free(h->terminals[at]);
	memmove(h->terminals + at, h->terminals + at + 1, (--h->count - at) * sizeof(void *));
}

static void put_terminal(struct host *h, struct overview *o)
{
	remove_terminal(h, o->id);
	size_t at = overview_position(h->terminals, h->count, o->id);

	h->terminals = xgrow(h->terminals, h->count, sizeof(void *));
	memmove(h->terminals + at + 1, h->terminals + at, (h->count++ - at) * sizeof(void *));
	h->terminals[at] = o;
}

static void apply_changes(struct host *h, value *changes)
{
	value *terminals = value_get(changes, "terminals");
	AUTO(strv_free) struct strv removed = { 0 };
	int64_t at = MIN(MAX(value_int(changes, "at", 0), 0), INT64_MAX / 4);

	if (value_bool(changes, "reset"))
		forget_terminals(h);
	value_strv(changes, "removed", &removed);
	for (size_t i = 0; i < removed.count; i++)
		remove_terminal(h, removed.items[i]);
	for (size_t i = 0; i < value_count(terminals); i++)
		put_terminal(h, overview_new(value_at(terminals, i)));
	h->cursor = value_int(changes, "cursor", 0);
	h->clock_offset_ms = at - clock_epoch_ms();
	h->first_at = h->first_at ? h->first_at : at;
}

static void go_down(struct host *h, const struct error *err)
{
	bool needs_person = err->kind == ERR_HOST_LOGIN || err->kind == ERR_HOST_KEY ||
	                    err->kind == ERR_HOST_BARE;

	h->state = HOST_DOWN;
	h->problem = *err;
	h->was_refused = h->padi.rpc.client.hello.zone != NULL;
	if (err->kind == ERR_UNKNOWN_VERB)
		error_set(&h->problem, ERR_INCOMPATIBLE,
		          "its padi is of an earlier build; `%s upgrade` replaces it and keeps the "
		          "terminals",
		          endpoint_kolu(h->endpoint));
	h->retry_ms = needs_person ? INT64_MAX
	                           : clock_now_ms() + backoff_after(++h->failures, RETRY_FIRST_MS,
	                                                            RETRY_MAX_MS);
}

static void ask_for_changes(struct host *h);

static void on_changes(void *context, struct message *reply, const struct error *err)
{
	struct host *h = context;

	h->revision++;
	/* From now on, daemons that the user stops stay stopped. */
	if (!err || err->kind == ERR_UNKNOWN_VERB)
		h->padi.starting_for_waits = START_IF_KILLED;
	if (err) {
		go_down(h, err);
		return;
	}
	h->state = HOST_UP;
	h->failures = 0;
	apply_changes(h, reply->body);
	ask_for_changes(h);
}

static void ask_for_changes(struct host *h)
{
	struct pack args = { 0 };

	h->retry_ms = INT64_MAX;
	if (h->state == HOST_UP)
		pack_int(&args, "after", h->cursor);
	padi_link_call(&h->padi, VERB_LIST_CHANGES, &args, on_changes, h);
}

void host_follow(struct host *h)
{
	bool is_named_by_user = h->endpoint != &h->own_endpoint;

	if (h->state != HOST_UNFOLLOWED)
		return;
	h->padi.starting_for_waits = is_named_by_user ? START_ALWAYS : START_IF_SAVED;
	h->state = HOST_CONNECTING;
	ask_for_changes(h);
}

void host_retry(struct host *h)
{
	if (h->state != HOST_DOWN || h->problem.kind == ERR_USAGE)
		return;
	padi_link_cancel(&h->padi, h);
	h->endpoint->remote.no_upload = false;
	h->padi.starting_for_waits = START_ALWAYS;
	h->state = HOST_CONNECTING;
	h->failures = 0;
	h->revision++;
	ask_for_changes(h);
}

void host_step(struct host *h)
{
	padi_link_step(&h->padi);
	/* It can take ssh many seconds to give up, and until then the listing would look current.
	 */
	if (h->state == HOST_UP && !endpoint_sees_caller(h->endpoint) &&
	    !async_rpc_is_open(&h->padi.rpc)) {
		padi_link_cancel(&h->padi, h);
		h->state = HOST_CONNECTING;
		h->revision++;
		ask_for_changes(h);
	}
	/* Another call may have got through meanwhile. */
	bool is_reachable = h->state == HOST_DOWN && !h->was_refused && h->retry_ms != INT64_MAX &&
	                    h->padi.rpc.client.hello.zone && h->failures > 1;

	if (is_reachable)
		h->failures = 0;
	if (is_reachable || clock_now_ms() >= h->retry_ms)
		ask_for_changes(h);
}

int64_t host_due_ms(const struct host *h)
{
	return MIN(h->retry_ms, padi_link_due_ms(&h->padi));
}

int64_t host_now(const struct host *h)
{
	return clock_epoch_ms() + h->clock_offset_ms;
}

/* On another host it is padi's, which a login there has started. */
void host_pack_caller(struct host *h, struct pack *args)
{
	AUTO(caller_free) struct caller caller = { 0 };
	struct error ignored;

	if (!endpoint_sees_caller(h->endpoint) || caller_here("/", &caller, &ignored) < 0)
		return;
	endpoint_lift_restrictions(h->endpoint);
	caller_pack(&caller, args);
}

void host_mark_seen(struct host *h, const char *id)
{
	const struct overview *o = host_find(h, id);
	struct pack args = { 0 };

	if (!o || !overview_needs_person(o) || o->state == SHOWN_QUESTION)
		return;
	pack_str(&args, "id", id);
	pack_bool(&args, "seen", true);
	padi_link_call(&h->padi, VERB_SET_INTERFACE, &args, NULL, NULL);
}
