#include "kaval/takeover.h"

#include "proto/lib/clock.h"

#define ANSWER_MS clock_env_ms("KOLU_TEST_TAKEOVER_MS", 2000)

enum { POLL_MS = 20 }; /* for the terminal's end, after which no window would answer */

struct takeover {
	TAILQ_ENTRY(takeover) entry;
	char id[ID_SIZE];
	struct call *call;
	int64_t deadline_ms;
	struct timer timer;
};

static TAILQ_HEAD(, takeover) takeovers = TAILQ_HEAD_INITIALIZER(takeovers);

/* Neither a page nor a read-only window keeps a terminal from its `kolu run`. */
static bool is_typing_window(const struct viewer *v)
{
	return !v->is_mirror && v->client->rights & RIGHT_INPUT;
}

/* t may be NULL. The windows of an ended terminal have seen that and left; nobody may take it. */
static void reply(struct call *call, const struct terminal *t)
{
	AUTO(pack_free) struct pack out = { 0 };
	const struct viewer *v;
	int64_t windows = 0;

	if (!t || terminal_has_ended(t)) {
		call_fail(call, ERR_NOT_ACTIVE, "the terminal has exited");
		return;
	}
	TAILQ_FOREACH(v, &t->viewers, entry)
		windows += is_typing_window(v);
	pack_int(&out, "windows", windows);
	pack_int(&out, "viewers", t->store->viewers);
	call_reply(call, &out);
}

static void finish(struct takeover *k, const struct terminal *t)
{
	reply(k->call, t);
	TAILQ_REMOVE(&takeovers, k, entry);
	timer_free(&k->timer);
	free(k);
}

static void on_timer(void *context)
{
	struct takeover *k = context;
	struct terminal *t = terminal_find(k->id);
	struct viewer *v, *next;

	if (t && (!t->started || terminal_has_ended(t)))
		t = NULL;
	if (t && clock_left_ms(k->deadline_ms)) {
		timer_start(&k->timer, POLL_MS);
		return;
	}
	for (v = t && k->call->client ? TAILQ_FIRST(&t->viewers) : NULL; v; v = next) {
		AUTO(pack_free) struct pack why = { 0 };

		next = TAILQ_NEXT(v, entry);
		pack_bool(&why, "evicted", true);
		if (v->is_pinged)
			viewer_dismiss(v, "detached", &why);
	}
	finish(k, t);
}

void takeover_begin(struct terminal *t, struct call *call)
{
	struct viewer *v;
	bool has_window = false, can_ask = true;

	TAILQ_FOREACH(v, &t->viewers, entry) {
		has_window |= is_typing_window(v);
		can_ask &= !is_typing_window(v) || v->answers_pings;
	}
	if (!has_window || !can_ask) {
		reply(call, t);
		return;
	}
	TAILQ_FOREACH(v, &t->viewers, entry) {
		if (is_typing_window(v) && !v->is_pinged)
			peer_notify(v->client->peer, "ping", NULL, -1);
		v->is_pinged = is_typing_window(v);
	}
	struct takeover *k = xcalloc(1, sizeof *k);

	*k = (struct takeover){ .call = call,
		                .deadline_ms = clock_now_ms() + ANSWER_MS,
		                .timer = { .fn = on_timer, .context = k } };
	id_copy(k->id, t->id);
	TAILQ_INSERT_TAIL(&takeovers, k, entry);
	timer_start(&k->timer, POLL_MS);
}

void takeover_cancel(const struct terminal *t)
{
	struct takeover *k, *next;

	TAILQ_FOREACH_SAFE(k, &takeovers, entry, next)
		if (streq(k->id, t->id))
			finish(k, t);
}
