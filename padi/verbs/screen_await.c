/* screen_await: wait for a terminal's next output, for a client that keeps a picture of it. */
#include "padi/terminal/output_tail.h"
#include "padi/verbs/handlers.h"

struct output_wait {
	struct call *call;
	struct terminal_listener listener;
};

static void finish(struct call *call)
{
	AUTO(freep) struct output_wait *w = call->data;

	terminal_unlisten(&w->listener);
	call_reply(call, NULL);
}

static void on_changed(void *context)
{
	struct output_wait *w = context;
	struct terminal *t = terminal_find(w->listener.id);
	uint64_t offset = (uint64_t)value_int(w->call->args, "offset", 0);

	if (terminal_is_active(t) && terminal_store(t) && terminal_store(t)->ring.head <= offset)
		tail_await(t, offset);
	else
		finish(w->call);
}

static void end_earlier_wait(const struct call *call)
{
	struct call *other;

	TAILQ_FOREACH(other, &call->client->calls, entry) {
		if (other->abandoned == finish) {
			finish(other);
			return;
		}
	}
}

void verb_screen_await(struct call *call)
{
	end_earlier_wait(call);
	const struct terminal *t = call_terminal(call);
	if (!t)
		return;
	struct output_wait *w = xcalloc(1, sizeof *w);

	w->call = call;
	call->data = w;
	call->abandoned = finish;
	terminal_listen(&w->listener, terminal_id(t), on_changed, w);
	on_changed(w);
}
