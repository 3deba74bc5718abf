/* lifecycle_sendInput. Input is encoded for the modes that the program has set, so it waits for an
 * up-to-date screen; and in a new terminal, for the shell to be out of the way. */
#include "padi/link/kaval.h"
#include "padi/typing.h"
#include "padi/verbs/handlers.h"
#include "proto/base/clock.h"
#include "proto/store/reader.h"
#include "proto/store/receipts.h"

enum {
	HOLD_MS = 30000,
	LOOK_MS = 5,
	WRITE_MS = 8000,
	BUILTIN_MS = 300, /* a command that has not forked by then runs inside the shell */
	PROMPT_MS = 2000, /* a start-up file that takes longer may be asking a question */
	PROMPT_SILENCE_MS = 50,
	REPLACED_MS = 3000,
};

struct sending {
	TAILQ_ENTRY(sending) entry;
	struct call *call;
	char id[ID_SIZE];
	int64_t began_ms;
	int64_t command_seen_ms; /* when the first command was found to have started; else 0 */
	struct watch timer;
	struct pack result;
};

/* Those not yet with kaval. A terminal's go in their order of arrival. */
static TAILQ_HEAD(, sending) queue = TAILQ_HEAD_INITIALIZER(queue);

static struct sending *first_for(const char *id)
{
	struct sending *s;

	TAILQ_FOREACH(s, &queue, entry)
		if (streq(s->id, id))
			break;
	return s;
}

static void leave_queue(struct sending *s)
{
	TAILQ_REMOVE(&queue, s, entry);
	watch_free(&s->timer);
	struct sending *next = first_for(s->id);
	if (next)
		timer_start(&next->timer, 0);
}

static void sending_free(struct sending *s)
{
	pack_free(&s->result);
	free(s);
}

static void on_written(void *context, struct kaval_answer *answer)
{
	struct sending *s = context;

	if (!answer->err) {
		pack_value(&s->result, "offset", value_get(answer->result, "offset"));
		call_reply(s->call, &s->result);
	} else if (streq(answer->err->kind, "unanswered")) {
		call_fail(s->call, "unconfirmed", "%s. The input may or may not be delivered",
		          answer->err->message);
	} else {
		call_error(s->call, answer->err);
	}
	sending_free(s);
}

/* Fills in the result, but for its offset. */
static int encode(struct sending *s, const struct screen_head *head, struct buf *data,
                  struct error *err)
{
	value *args = s->call->args;
	bool pasted;

	if (typing_encode(args, head, data, &pasted, err) < 0)
		return -1;
	pack_str(&s->result, "id", s->id);
	pack_int(&s->result, "bytes", (int64_t)data->len);
	pack_bool(&s->result, "paste", pasted);
	pack_list(&s->result, "keys");
	for (size_t i = 0; i < value_count(value_get(args, "keys")); i++)
		pack_text(&s->result, NULL,
		          value_bytes(value_at(value_get(args, "keys"), i), NULL));
	pack_end(&s->result);

	return 0;
}

/* Since the client's first try; -1 if this is it. */
static int64_t retry_age_ms(const struct sending *s)
{
	int64_t earlier_ms = value_int(s->call->args, "retryAfterMs", -1);

	return earlier_ms < 0 ? -1 : earlier_ms + clock_now_ms() - s->began_ms;
}

/* The first try may be what ended the program. */
static int answer_for_ended(struct sending *s, const struct store *store, struct error *err)
{
	const struct store_receipt *receipt =
	        store ? receipt_find(store, value_int(s->call->args, "token", 0)) : NULL;
	AUTO(store_copy_free) struct store_copy copy = { 0 };
	AUTO(buf_free) struct buf data = { 0 };
	struct screen_head head;

	if (receipt && store_read_said(store, &copy, &head) == 0 &&
	    encode(s, &head, &data, err) == 0) {
		pack_int(&s->result, "offset", (int64_t)receipt->output_offset);
		leave_queue(s);
		call_reply(s->call, &s->result);
		sending_free(s);
		return 0;
	}
	if (retry_age_ms(s) >= 0 &&
	    (!store || receipt || receipt_may_be_lost(store, retry_age_ms(s))))
		return FAIL(err, "unconfirmed",
		            "terminal %.8s has ended, and may have had the input first", s->id);
	return FAIL(err, "not-active", "terminal %.8s has ended; nothing was sent", s->id);
}

static int deliver(struct sending *s, const struct screen_head *head, struct error *err)
{
	AUTO(buf_free) struct buf data = { 0 };
	struct pack write = { 0 };

	if (encode(s, head, &data, err) < 0)
		return -1;
	pack_str(&write, "id", s->id);
	pack_bin(&write, "data", buf_bytes(&data));
	pack_int(&write, "token", value_int(s->call->args, "token", id_new_token()));
	if (retry_age_ms(s) >= 0)
		pack_int(&write, "retryAfterMs", retry_age_ms(s));
	leave_queue(s);
	kaval_call(VERB_PTY_WRITE, &write, WRITE_MS, on_written, s);
	return 0;
}

static bool command_has_taken_over(struct sending *s, struct member *m,
                                   const struct screen_head *head)
{
	if (!head->said[SCREEN_MARK_OUTPUT].offset)
		return false;
	if (!s->command_seen_ms)
		s->command_seen_ms = clock_now_ms();
	fleet_observe(m);
	return head->said[SCREEN_MARK_FINISHED].offset > head->said[SCREEN_MARK_OUTPUT].offset ||
	       !m->observed.root_in_foreground || clock_now_ms() - s->command_seen_ms >= BUILTIN_MS;
}

/* A wrapper script does the same for a moment, so a name that has changed is not yet proof. */
static bool shell_was_replaced(struct member *m)
{
	if (!m->shell_name || clock_epoch_ms() - m->record.created_at < REPLACED_MS)
		return false;
	fleet_observe(m);
	return !streq(m->shell_name, m->observed.root_name);
}

/* A line editor turns paste mode on as it starts to read. */
static bool prompt_is_up(const struct member *m, const struct screen_head *head)
{
	if (llabs(clock_epoch_ms() - m->record.created_at) >= PROMPT_MS)
		return true;
	return head->said[SCREEN_MARK_PROMPT].offset &&
	       (head->modes & SCREEN_BRACKETED_PASTE ||
	        clock_now_ms() - m->store->ring.last_monotonic_ms >= PROMPT_SILENCE_MS);
}

/* Returns 0 if the call is answered, on its way, or to be tried again. */
static int try_sending(struct sending *s, struct error *err)
{
	struct member *m = fleet_find(s->id);
	AUTO(store_copy_free) struct store_copy copy = { 0 };
	struct screen_head head;

	if (!s->call->client)
		return FAIL(err, "abandoned", "the client has left");
	if (!m || m->record.life.state != LIFE_ACTIVE)
		return answer_for_ended(s, m ? m->store : NULL, err);
	if (!m->store || store_read_said(m->store, &copy, &head) < 0) {
		kaval_explain_absence(err);
		return -1;
	}
	if ((m->input == INPUT_AWAITS_COMMAND && command_has_taken_over(s, m, &head)) ||
	    (m->input == INPUT_AWAITS_PROMPT && prompt_is_up(m, &head)))
		m->input = INPUT_OPEN;
	if (m->input == INPUT_OPEN)
		return deliver(s, &head, err);
	if (!head.said[SCREEN_MARK_OUTPUT].offset && shell_was_replaced(m)) {
		m->input = INPUT_OPEN;
		return FAIL(err, "not-ready",
		            "a start-up file replaced %s with %s before the command could run, so "
		            "nothing was "
		            "sent; create terminals with SHELL set to the shell that you use",
		            m->shell_name, m->observed.root_name);
	}
	if (clock_now_ms() - s->began_ms >= HOLD_MS)
		return FAIL(err, "not-ready",
		            "terminal %.8s has not started its command after 30 s, so nothing was "
		            "sent; "
		            "`kolu attach` shows what its shell is doing",
		            s->id);
	timer_start(&s->timer, LOOK_MS);
	return 0;
}

static void on_synced(void *context, struct kaval_answer *answer UNUSED)
{
	struct sending *s = context;
	struct error err;

	if (try_sending(s, &err) < 0) {
		leave_queue(s);
		call_error(s->call, &err);
		sending_free(s);
	}
}

static void attempt(void *context)
{
	struct sending *s = context;
	const struct member *m = fleet_find(s->id);

	if (m && m->store && (m->input != INPUT_OPEN || typing_needs_modes(s->call->args)) &&
	    store_is_behind(m->store))
		kaval_call_on(VERB_PTY_SYNC, s->id, SYNC_MS, on_synced, s);
	else
		on_synced(s, NULL);
}

void verb_send(struct call *call)
{
	struct error err;

	if (typing_check(call->args, &err) < 0) {
		call_error(call, &err);
		return;
	}
	const struct member *m = value_get(call->args, "retryAfterMs") ? call_member(call)
	                                                               : call_active_member(call);
	if (!m)
		return;
	struct sending *s = xcalloc(1, sizeof *s);
	*s = (struct sending){ .call = call, .began_ms = clock_now_ms() };
	id_copy(s->id, m->record.id);
	timer_init(&s->timer, attempt, s);
	TAILQ_INSERT_TAIL(&queue, s, entry);
	if (first_for(s->id) == s)
		attempt(s);
}
