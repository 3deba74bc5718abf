#include "padi/turns/prompt_queue.h"

#include <inttypes.h>

#include "padi/base/text.h"
#include "padi/input/submit.h"
#include "padi/input/typing_encoder.h"
#include "padi/terminal/observe.h"
#include "padi/turns/attention.h"
#include "padi/turns/submitted.h"
#include "proto/lib/utf8.h"
#include "proto/store/receipts.h"

enum {
	RETRY_MS = 500,
	FIRST_BOX_MS = 10000, /* an agent may say that it waits long before it draws its box */
};

int prompt_queue_check_text(value *args, struct error *err)
{
	AUTO(buf_free) struct buf scratch = { 0 };
	const struct screen_head takes_pastes = { .modes = SCREEN_BRACKETED_PASTE };
	bool pasted;

	if (typing_check_prompt(args, err) < 0)
		return -1;
	return typing_encode_prompt(args, &takes_pastes, true, &scratch, &pasted, err);
}

/* A call that waits for its prompt to be saved. */
struct addition {
	struct terminal_listener listener;
	struct timer timer;
	int64_t ticket, token, changes;
	struct error failure;
	prompt_queued *done;
	void *context;
};

static void check_saved(void *context)
{
	struct addition *a = context;
	struct tracker *k = tracker_find(a->listener.id);

	if (!a->failure.kind && !k)
		error_set(&a->failure, ERR_GONE, "terminal %.8s has been removed", a->listener.id);
	if (!a->failure.kind && k && k->saved_changes < a->changes) {
		tracker_save(k);
		if (k->is_saving)
			return;
		struct queued_prompt *prompt = turn_state_find_queued(&k->state, a->ticket);

		error_set(&a->failure, ERR_SYSTEM, "%s, so the prompt was not queued",
		          k->failure.message);
		if (prompt)
			turn_state_drop_queued(&k->state, prompt);
		turn_state_add_receipt(&k->state, a->token, 0);
		tracker_mark_changed(k);
	}
	terminal_unlisten(&a->listener);
	timer_free(&a->timer);
	a->done(a->context, a->ticket, a->failure.kind ? &a->failure : NULL);
	free(a);
}

static void on_terminal_changed(void *context)
{
	timer_start(&((struct addition *)context)->timer, 0);
}

static int64_t append(struct tracker *k, value *args, struct error *err)
{
	const struct agent *a = terminal_agent(k->terminal);
	AUTO(buf_free) struct buf text = { 0 };
	struct queued_prompt *prompt;
	size_t count = 0;

	typing_make_prompt(args, &text);
	size_t bytes = text.len;

	TAILQ_FOREACH(prompt, &k->state.queue, entry) {
		count++;
		bytes += strlen(prompt->text);
	}
	if (count >= PROMPT_QUEUE_MAX || bytes > PROMPT_QUEUE_BYTES_MAX)
		return FAIL(err, ERR_QUEUE_FULL,
		            "terminal %.8s has %zu prompts queued, and the limit is %d or %d MiB; "
		            "wait, or drop one with `kolu queue %.8s --cancel TICKET`",
		            k->id, count, PROMPT_QUEUE_MAX, PROMPT_QUEUE_BYTES_MAX / MIB, k->id);
	prompt = xcalloc(1, sizeof *prompt);
	*prompt = (struct queued_prompt){ .text = xstrdup(buf_str(&text)),
		                          .kind = a ? xstrdup(a->kind) : NULL,
		                          .ticket = ++k->state.last_ticket,
		                          .queued_at = clock_epoch_ms(),
		                          .token = id_new_token() };
	TAILQ_INSERT_TAIL(&k->state.queue, prompt, entry);
	tracker_mark_changed(k);
	prompt->changes = k->changes;
	return prompt->ticket;
}

void prompt_queue_add(struct terminal *t, value *args, int64_t token, prompt_queued *done,
                      void *context)
{
	struct tracker *k = tracker_ensure(t);
	struct addition *a = xcalloc(1, sizeof *a);

	*a = (struct addition){ .ticket = turn_state_find_receipt(&k->state, token),
		                .token = token,
		                .done = done,
		                .context = context };
	if (!a->ticket && (a->ticket = append(k, args, &a->failure)) > 0)
		turn_state_add_receipt(&k->state, token, a->ticket);
	a->changes = k->changes;
	k->retry_ms = 0;
	timer_init(&a->timer, check_saved, a);
	terminal_listen(&a->listener, k->id, on_terminal_changed, a);
	timer_start(&a->timer, 0);
}

static bool is_being_typed(const struct tracker *k, const struct queued_prompt *prompt)
{
	const struct store *store = terminal_store(k->terminal);
	const struct sender *s = k->delivery.sender;

	return (s && s->token == prompt->token && s->writing) ||
	       (store && receipt_find(store, prompt->token));
}

int prompt_queue_cancel(struct tracker *k, int64_t ticket, struct error *err)
{
	struct queued_prompt *prompt = k ? turn_state_find_queued(&k->state, ticket) : NULL;

	if (!prompt)
		return FAIL(err, ERR_UNKNOWN_TICKET,
		            "no prompt with ticket %" PRId64
		            " is waiting; `kolu turns` shows those that were delivered",
		            ticket);
	if (k->delivery.sender && is_being_typed(k, prompt))
		return FAIL(err, ERR_BUSY,
		            "prompt %" PRId64
		            " is being submitted; `kolu interrupt %.8s` ends its turn",
		            ticket, k->id);
	turn_state_drop_queued(&k->state, prompt);
	tracker_mark_changed(k);
	return 0;
}

/* How much longer an agent may take to appear. 0 once the shell is idle. */
static int64_t agent_due_in_ms(const struct tracker *k)
{
	const struct observed *o = terminal_observed(k->terminal);
	const struct store *store = terminal_store(k->terminal);
	int64_t started_at = MAX(terminal_record(k->terminal)->launched_at,
	                         store && !store->line.typist && store->line.entered_ms
	                                 ? epoch_ms_of(store->line.entered_ms)
	                                 : 0);

	if (o->command.finished_offset && !o->command.running)
		return 0;
	return MAX(MIN(started_at - clock_epoch_ms(), 0) + SENDER_RETRY_MS, 0);
}

const char *prompt_queue_obstacle(const struct tracker *k)
{
	const struct queued_prompt *first = TAILQ_FIRST(&k->state.queue);
	const struct agent *a = terminal_agent(k->terminal);

	if (!first || (a && is_being_typed(k, first)))
		return NULL;
	if (attention_has_unseen_trouble(k))
		return "attention";
	if (!a || !a->ready || !agent_phase(a) || terminal_hangup(k->terminal) ||
	    !process_same(a->process, k->state.agent.process) ||
	    (first->kind && !streq(first->kind, a->kind)))
		return "agent";
	if (agent_phase(a) == PHASE_AWAITING)
		return "dialog";
	if (agent_phase(a) == PHASE_WORKING || turn_state_running(&k->state))
		return "turn";
	if (k->failure.kind)
		return "disk";
	const struct store *store = terminal_store(k->terminal);
	enum agent_box box = agent_watch_box(terminal_observed(k->terminal)->agent, store);

	if (agent_has_known_box(a))
		return box == AGENT_BOX_DRAFT     ? "draft"
		       : box == AGENT_BOX_UNKNOWN ? "dialog"
		                                  : NULL;
	return store->line.human_characters || store->line.script_text ? "draft" : NULL;
}

bool prompt_queue_is_flowing(const struct tracker *k, int64_t queued_by_at)
{
	const struct queued_prompt *first = TAILQ_FIRST(&k->state.queue);
	const char *obstacle = prompt_queue_obstacle(k);
	const struct agent *a = terminal_agent(k->terminal);

	if (!first || (first->queued_at > queued_by_at && !clock_is_ahead(first->queued_at)))
		return false;
	/* An agent that is starting has yet to be found, to be ready, and to draw its box. */
	if (streq_ptr(obstacle, "agent"))
		return a ? !a->ready || !agent_phase(a) || !k->state.agent.process.pid
		         : agent_due_in_ms(k) > 0;
	return !obstacle || streq(obstacle, "turn") ||
	       (streq(obstacle, "dialog") && agent_phase(a) == PHASE_WAITING &&
	        clock_epoch_ms() - a->since <
	                (k->state.agent.has_had_turn ? RETRY_MS : FIRST_BOX_MS));
}

struct delivery {
	struct sender sender;
	struct submission submission;
	int64_t ticket;
	struct pack args;
	msgpack_unpacked room;
};

static int step_delivery(struct sender *s, const struct input_snapshot *snap, struct error *err)
{
	struct delivery *d = (struct delivery *)s;
	const struct tracker *k = tracker_of(snap->terminal);
	const struct queued_prompt *first = TAILQ_FIRST(&k->state.queue);
	bool is_first = first && first->token == s->token;

	if (!s->writes && (!is_first || prompt_queue_obstacle(k)))
		return FAIL(err, ERR_ABANDONED, "it is not this prompt's turn any more");
	if (!is_first && s->writes == SUBMIT_ENTER)
		return FAIL(err, ERR_ABANDONED, "its agent has gone");
	int rc = submit_advance(s, &d->submission, snap, err);

	return rc == 1 ? sender_answer(s, &(struct pack){ 0 }) : rc;
}

static int end_delivery(struct sender *s UNUSED, const struct terminal *t UNUSED, struct error *err)
{
	return FAIL(err, ERR_NOT_ACTIVE, "the terminal has ended");
}

/* The text stays in the input box. If a person submits it, that turn takes it off the queue. If
 * the box is cleared, it is typed again. A dialog needs attention anyway. */
static void leave_in_box(struct tracker *k, struct queued_prompt *prompt, const struct error *err)
{
	if (!submitted_find(k, prompt->token))
		submitted_add(k, prompt->token, bytes_of(prompt->text));
	submitted_find(k, prompt->token)->is_abandoned = true;
	prompt->token = id_new_token();
	tracker_mark_changed(k);
	if (agent_phase(terminal_agent(k->terminal)) != PHASE_AWAITING)
		attention_raise(k, ATTENTION_FAILED, clock_epoch_ms(), err->message);
}

static void on_delivered(struct sender *s, const struct error *err)
{
	struct delivery *d = (struct delivery *)s;
	struct tracker *k = tracker_find(s->id);
	struct queued_prompt *prompt = k ? turn_state_find_queued(&k->state, d->ticket) : NULL;

	if (!k)
		return;
	k->delivery.sender = NULL;
	k->delivery.retry_ms = err ? clock_now_ms() + RETRY_MS : 0;
	terminal_observe_soon(k->terminal);
	/* What becomes of the prompt of an agent that has gone is for agent_exit.h to say. */
	if (!prompt || prompt->token != s->token || !terminal_agent(k->terminal))
		return;
	if (!err || (err->kind == ERR_UNCONFIRMED && s->writes > SUBMIT_ENTER)) {
		turn_state_drop_queued(&k->state, prompt);
		tracker_mark_changed(k);
	} else if (err->kind == ERR_NOT_SUBMITTED) {
		leave_in_box(k, prompt, err);
	} else if (err->kind == ERR_TEXT_REFUSED || err->kind == ERR_LINE_TOO_LONG ||
	           err->kind == ERR_NOT_READY) {
		attention_raise(k, ATTENTION_FAILED, clock_epoch_ms(), err->message);
	}
}

static void release_delivery(struct sender *s)
{
	struct delivery *d = (struct delivery *)s;

	msgpack_unpacked_destroy(&d->room);
	pack_free(&d->args);
}

static void deliver(struct tracker *k, const struct queued_prompt *prompt)
{
	static const struct sender_kind DELIVERING = {
		sizeof(struct delivery),     .observes = true,
		.step = step_delivery,       .ended = end_delivery,
		.release = release_delivery, .finished = on_delivered
	};
	struct delivery *d = sender_new_own(k->terminal, &DELIVERING, prompt->token);

	d->ticket = prompt->ticket;
	d->submission.own_turn = true;
	pack_bin(&d->args, "text", bytes_of(prompt->text));
	d->sender.args = value_unpack(pack_finish(&d->args), &d->room);
	k->delivery.sender = &d->sender;
}

/* Prompts that wait at a shell, or behind some other program, would otherwise wait unnoticed. */
static void check_for_agent(struct tracker *k)
{
	static const char NO_AGENT[] = "prompts are queued, but no agent runs";
	bool is_missing = !TAILQ_EMPTY(&k->state.queue) && terminal_is_active(k->terminal) &&
	                  !k->state.agent.process.pid;
	int64_t due_in_ms = is_missing ? agent_due_in_ms(k) : 0;

	if (due_in_ms) {
		tracker_update_in(k, due_in_ms);
		return;
	}
	if (is_missing && !k->delivery.has_missed_agent && !k->state.death.kind &&
	    !attention_has_unseen_trouble(k))
		attention_raise(k, ATTENTION_FAILED, clock_epoch_ms(), NO_AGENT);
	if (k->state.agent.process.pid && streq_ptr(k->state.unseen.detail, NO_AGENT))
		attention_clear(k);
	k->delivery.has_missed_agent = is_missing;
}

void prompt_queue_update(struct tracker *k)
{
	struct queued_prompt *first = TAILQ_FIRST(&k->state.queue);

	check_for_agent(k);
	if (!first || k->delivery.sender || first->changes > k->saved_changes ||
	    k->exit.missed_ms || prompt_queue_obstacle(k))
		return;
	if (clock_now_ms() < k->delivery.retry_ms) {
		tracker_update_in(k, k->delivery.retry_ms - clock_now_ms());
		return;
	}
	/* Its Enter was due, and newer receipts have pushed out those that would tell. */
	if (submitted_find(k, first->token) && !is_being_typed(k, first)) {
		turn_state_drop_queued(&k->state, first);
		attention_raise(k, ATTENTION_FAILED, clock_epoch_ms(),
		                "a daemon restarted, and it cannot be told whether the agent got a "
		                "queued prompt");
		return;
	}
	if (!first->kind)
		first->kind = xstrdup(k->state.agent.kind);
	deliver(k, first);
}
