#include "padi/input/sender.h"

#include "padi/connections/kaval.h"
#include "padi/terminal/start.h"
#include "proto/lib/clock.h"
#include "proto/store/receipts.h"

enum {
	WRITE_MS = 8000,
	RETRY_GAP_MS = 10,
	CHANGED_GAP_MS = 2,
	RETURN_MS = 10000, /* for a client to retry after a restart between its text and Enter */
};

/* In order of arrival. */
static TAILQ_HEAD(, sender) senders = TAILQ_HEAD_INITIALIZER(senders);
static int64_t padi_started_ms;

__attribute__((constructor)) static void note_start(void)
{
	padi_started_ms = clock_now_ms();
}

static bool shares_terminal(const struct sender *s, const struct sender *other)
{
	return other != s && streq(other->id, s->id);
}

static void step_others(const struct sender *s)
{
	struct sender *other;

	TAILQ_FOREACH(other, &senders, entry)
		if (shares_terminal(s, other))
			timer_start(&other->timer, 0);
}

static void sender_free(struct sender *s)
{
	step_others(s);
	TAILQ_REMOVE(&senders, s, entry);
	if (s->kind->release)
		s->kind->release(s);
	terminal_unlisten(&s->listener);
	timer_free(&s->timer);
	free(s);
}

int sender_answer(struct sender *s, struct pack *result)
{
	struct call *call = s->call;

	if (!call)
		s->kind->finished(s, NULL);
	sender_free(s);
	if (call)
		call_reply(call, result);
	pack_free(result);
	return 0;
}

static void fail(struct sender *s, const struct error *err)
{
	struct call *call = s->call;

	if (!call)
		s->kind->finished(s, err);
	sender_free(s);
	if (call)
		call_error(call, err);
}

static void fail_unconfirmed(struct sender *s, const struct error *cause)
{
	struct error err;

	error_set(&err, ERR_UNCONFIRMED, "%s. The input may or may not be delivered",
	          cause->message);
	fail(s, &err);
}

int sender_retry_in(struct sender *s, int64_t ms)
{
	/* An exclusive sender has begun to type, so it goes on past its deadline. */
	if (s->deadline_ms != INT64_MAX && s->order != ORDER_EXCLUSIVE)
		ms = MIN(ms, MAX(s->deadline_ms - clock_now_ms(), 0));
	if (ms != INT64_MAX)
		timer_start(&s->timer, ms);
	return 0;
}

int sender_wait(struct sender *s)
{
	s->trying_since_ms = 0;
	return sender_retry_in(s, INT64_MAX);
}

int sender_retry_or_fail(struct sender *s, const char *why, struct error *err)
{
	if (clock_now_ms() - s->trying_since_ms < SENDER_RETRY_MS)
		return sender_retry_in(s, RETRY_GAP_MS);
	return FAIL(
	        err, ERR_NOT_READY,
	        "terminal %.8s %s after 30 s, so nothing%s was sent; `kolu snapshot %.8s` shows "
	        "what it is doing",
	        s->id, why, s->writes ? " more" : "", s->id);
}

int64_t sender_token(int64_t call_token, unsigned write)
{
	int64_t token = call_token ^ (int64_t)(write * UINT64_C(0x9e3779b97f4a7c15) & INT64_MAX);

	return token ? token : INT64_MAX;
}

/* Whether the line holds text that a sender typed before padi restarted, and has yet to submit. */
static bool awaits_returning_client(const struct sender *s, const struct input_snapshot *snap)
{
	return snap->line.held && snap->line.typist != s->token &&
	       snap->line.typed_ms <= padi_started_ms &&
	       snap->now_ms - snap->line.typed_ms < RETURN_MS;
}

bool sender_may_write(struct sender *s, const struct input_snapshot *snap)
{
	const struct sender *other;
	bool earlier = true,
	     must_wait = awaits_returning_client(s, snap) || terminal_is_restarting(snap->terminal);

	TAILQ_FOREACH(other, &senders, entry) {
		earlier &= other != s;
		/* Plain writes follow each other without a wait. A sender that observes must see
		 * their effect first. */
		must_wait |=
		        shares_terminal(s, other) &&
		        (other->order == ORDER_EXCLUSIVE || (other->writing && s->kind->observes) ||
		         (earlier && other->order == ORDER_QUEUED));
	}
	if (must_wait && start_stage(snap->terminal) == START_READY)
		s->trying_since_ms = 0;
	if (must_wait)
		sender_retry_in(s, awaits_returning_client(s, snap) ? RETRY_GAP_MS : INT64_MAX);
	return !must_wait;
}

bool sender_is_next(const struct sender *s)
{
	const struct sender *other;
	bool earlier = true;

	TAILQ_FOREACH(other, &senders, entry) {
		earlier &= other != s;
		if (shares_terminal(s, other) && other->kind->is_serialized &&
		    !other->has_finished && (earlier || other->writes || other->writing))
			return false;
	}
	return true;
}

void sender_let_others_pass(struct sender *s)
{
	if (s->order != ORDER_PASSABLE)
		step_others(s);
	s->order = ORDER_PASSABLE;
}

void sender_let_next_begin(struct sender *s)
{
	if (!s->has_finished)
		step_others(s);
	s->has_finished = true;
}

bool senders_are_typing(const char *id)
{
	const struct sender *s;

	TAILQ_FOREACH(s, &senders, entry)
		if (streq(s->id, id) && (s->writing || s->order == ORDER_EXCLUSIVE))
			return true;
	return false;
}

void senders_note_restart(const char *id, const struct error *err)
{
	struct sender *s, *next;

	TAILQ_FOREACH_SAFE(s, &senders, entry, next) {
		if (streq(s->id, id) && err && !s->writes && !s->awaits_callback)
			fail(s, err);
		else if (streq(s->id, id))
			timer_start(&s->timer, 0);
	}
}

static void on_written(void *context, struct kaval_answer *answer)
{
	struct sender *s = context;

	s->awaits_callback = s->writing = false;
	step_others(s);
	if (!answer->err) {
		const struct terminal *t = terminal_find(s->id);
		struct store_receipt *own = &s->sent[s->writes++];
		const struct store_receipt *stored =
		        terminal_store(t) ? receipt_find(terminal_store(t), own->token) : NULL;

		own->output_offset = (uint64_t)value_int(answer->result, "offset", 0);
		own->monotonic_ms = stored ? stored->monotonic_ms : own->monotonic_ms;
		sender_resume(s);
	} else if (answer->err->kind == ERR_CHANGED) {
		timer_start(&s->timer, CHANGED_GAP_MS);
	} else if (answer->err->kind == ERR_UNANSWERED) {
		fail_unconfirmed(s, answer->err);
	} else {
		fail(s, answer->err);
	}
}

int sender_write(struct sender *s, struct bytes data, struct pack *conditions)
{
	struct pack plain = { 0 }, *args = conditions ? conditions : &plain;

	s->sent[s->writes] = (struct store_receipt){ sender_token(s->token, s->writes), data.len, 0,
		                                     clock_now_ms() };
	pack_str(args, "id", s->id);
	pack_bin(args, "data", data);
	pack_int(args, "token", s->sent[s->writes].token);
	s->awaits_callback = s->writing = true;
	kaval_call(conditions ? VERB_PTY_WRITE_IF : VERB_PTY_WRITE, args, WRITE_MS, on_written, s);
	return 0;
}

bool sender_predates_wake(const struct sender *s, const struct terminal *t)
{
	const struct record *r = terminal_record(t);

	return r->launched_at > r->created_at && r->launched_at >= epoch_ms_of(s->began_ms);
}

/* Find what an earlier try of this call wrote. kaval drops the oldest receipts first, so a later
 * write's receipt proves that the earlier writes were made too. */
static int find_earlier_writes(struct sender *s, const struct terminal *t, struct error *err)
{
	const struct store *store = terminal_store(t);
	int64_t age_ms = clock_now_ms() - s->began_ms;

	s->knows_writes = true;
	for (unsigned i = 0; store && i < SENDER_WRITES_MAX; i++) {
		const struct store_receipt *receipt =
		        receipt_find(store, sender_token(s->token, i));

		if (!receipt)
			continue;
		while (s->writes <= i)
			s->sent[s->writes++] = *receipt;
	}
	if (s->writes || !s->call ||
	    (store && !receipt_may_be_lost(store, age_ms) && !sender_predates_wake(s, t)))
		return 0;
	return FAIL(err, ERR_UNCONFIRMED,
	            "a daemon restarted, and it cannot be told whether terminal %.8s got the input",
	            s->id);
}

static int step(struct sender *s, struct error *err)
{
	struct terminal *t = terminal_find(s->id);
	AUTO(input_snapshot_free) struct input_snapshot snap = { 0 };

	if (s->call && !s->call->client && !(s->order == ORDER_EXCLUSIVE && s->writes))
		return FAIL(err, ERR_ABANDONED, "the client has left");
	if (!s->knows_writes && find_earlier_writes(s, t, err) < 0)
		return -1;
	/* Past its deadline, a sender's own step says that it has timed out. */
	if (terminal_is_restarting(t) && !s->writes) {
		if (clock_now_ms() < s->deadline_ms)
			return sender_wait(s);
		if (!terminal_is_active(t) || !terminal_store(t)) {
			timer_start(&s->timer, RETRY_GAP_MS);
			return 0;
		}
	}
	if (!terminal_is_active(t))
		return s->kind->ended(s, t, err);
	if (input_snapshot_take(t, s->needs_screen && s->kind->observes, &snap, err) < 0)
		return -1;
	if (!s->trying_since_ms)
		s->trying_since_ms = snap.now_ms;
	return s->kind->step(s, &snap, err);
}

/* If kaval did not answer, the last published screen is still the best there is. */
static void on_synced(void *context, struct kaval_answer *answer)
{
	struct sender *s = context;
	struct error err;

	s->awaits_callback = false;
	if (!s->knows_writes && answer && answer->err && answer->err->kind != ERR_UNKNOWN_TERMINAL)
		fail_unconfirmed(s, answer->err);
	else if (step(s, &err) < 0)
		fail(s, &err);
}

void sender_resume(struct sender *s)
{
	const struct terminal *t = terminal_find(s->id);

	/* For a retry, the sync lets kaval finish any write that the last padi gave it. */
	s->awaits_callback =
	        terminal_store(t) && terminal_is_active(t) &&
	        (!s->knows_writes || (s->needs_screen && store_is_behind(terminal_store(t))));
	if (s->awaits_callback)
		kaval_call_on(VERB_PTY_SYNC, s->id, s->knows_writes ? KAVAL_SYNC_MS : WRITE_MS,
		              on_synced, s);
	else
		on_synced(s, NULL);
}

static void on_due(void *context)
{
	struct sender *s = context;

	if (!s->awaits_callback)
		sender_resume(s);
}

static void on_changed(void *context)
{
	timer_start(&((struct sender *)context)->timer, 0);
}

static void on_client_changed(struct call *call)
{
	on_changed(call->data);
}

static struct sender *add_sender(const struct terminal *t, const struct sender_kind *kind,
                                 int64_t token)
{
	struct sender *s = xcalloc(1, kind->size);

	s->kind = kind;
	id_copy(s->id, terminal_id(t));
	s->token = token;
	s->began_ms = s->trying_since_ms = clock_now_ms();
	s->deadline_ms = INT64_MAX;
	s->order = kind->is_serialized ? ORDER_PASSABLE : ORDER_QUEUED;
	s->needs_screen = true;
	timer_init(&s->timer, on_due, s);
	terminal_listen(&s->listener, s->id, on_changed, s);
	TAILQ_INSERT_TAIL(&senders, s, entry);
	return s;
}

void *sender_new(struct call *call, const struct sender_kind *kind)
{
	bool retried = value_get(call->args, "retryAfterMs");
	const struct terminal *t = retried ? call_terminal(call) : call_input_terminal(call);

	return t ? sender_new_to(t, call, kind) : NULL;
}

void *sender_new_to(const struct terminal *t, struct call *call, const struct sender_kind *kind)
{
	bool retried = value_get(call->args, "retryAfterMs");
	struct sender *s = add_sender(t, kind, value_int(call->args, "token", id_new_token()));
	int64_t timeout_ms = value_int(call->args, "timeoutMs", 0);

	s->call = call;
	s->args = call->args;
	s->began_ms -= value_int(call->args, "retryAfterMs", 0);
	s->deadline_ms = timeout_ms ? s->began_ms + timeout_ms : INT64_MAX;
	s->knows_writes =
	        !retried && !(terminal_store(t) && receipt_find(terminal_store(t), s->token));
	call->data = s;
	call->abandoned = call->drained = on_client_changed;
	return s;
}

void *sender_new_own(const struct terminal *t, const struct sender_kind *kind, int64_t token)
{
	struct sender *s = add_sender(t, kind, token);

	timer_start(&s->timer, 0);
	return s;
}
