/* agent_queue and agent_cancel: the prompts that wait for a terminal's agent. */
#include "padi/terminal/observe.h"
#include "padi/turns/prompt_queue.h"
#include "padi/turns/turns.h"
#include "padi/verbs/handlers.h"
#include "padi/verbs/turn_wait.h"

static void reply_with_queue(struct call *call, const struct terminal *t)
{
	AUTO(pack_free) struct pack out = { 0 };
	const struct tracker *k = tracker_of(t);
	const struct queued_prompt *prompt;

	pack_str(&out, "id", terminal_id(t));
	if (k && prompt_queue_obstacle(k))
		pack_str(&out, "waitsFor", prompt_queue_obstacle(k));
	pack_list(&out, "prompts");
	for (prompt = k ? TAILQ_FIRST(&k->state.queue) : NULL; prompt;
	     prompt = TAILQ_NEXT(prompt, entry)) {
		pack_map(&out, NULL);
		pack_int(&out, "ticket", prompt->ticket);
		pack_str(&out, "text", prompt->text);
		pack_int(&out, "queuedAt", prompt->queued_at);
		pack_end(&out);
	}
	call_reply(call, &out);
}

/* Until the cancellation is saved, a restart would bring the prompt back. */
static void reply_after_save(struct call *call, struct terminal *t)
{
	const struct tracker *k = tracker_of(t);

	if (k->failure.kind)
		call_fail(call, k->failure.kind,
		          "the prompt is cancelled, but would come back if padi restarted now: %s",
		          k->failure.message);
	else
		reply_with_queue(call, t);
}

void verb_queue(struct call *call)
{
	struct terminal *t = call_terminal(call);
	struct error err;

	if (!t)
		return;
	terminal_observe(t);
	struct tracker *k = turns_update(t);

	if (call->verb == VERB_QUEUE)
		reply_with_queue(call, t);
	else if (prompt_queue_cancel(k, value_int(call->args, "ticket", 0), &err) < 0)
		call_error(call, &err);
	else
		turn_wait_for_save(call, reply_after_save);
}
