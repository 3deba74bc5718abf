#include "kaval/viewer_hold.h"

#include "kaval/call_list.h"

static TAILQ_HEAD(, viewer_hold) holds = TAILQ_HEAD_INITIALIZER(holds);

struct viewer_hold *viewer_hold_find(const char *id)
{
	struct viewer_hold *h;

	TAILQ_FOREACH(h, &holds, entry)
		if (streq(h->id, id))
			break;
	return h;
}

struct viewer_hold *viewer_hold_of_call(const struct call *call)
{
	AUTO(freep) char *id = value_strdup(call->args, "id");

	return viewer_hold_find(id);
}

struct terminal *viewer_hold_terminal(const char *id)
{
	struct terminal *t = terminal_find(id);

	return t && t->announce_seq && !terminal_has_ended(t) ? t : NULL;
}

bool viewer_hold_is_on(const struct terminal *t)
{
	return viewer_hold_find(t->id);
}

bool viewer_hold_is_outgoing(const struct terminal *t)
{
	const struct viewer_hold *h = viewer_hold_find(t->id);

	return h && process_same(h->outgoing, t->process);
}

bool viewer_hold_is_respawning(const struct terminal *t)
{
	const struct viewer_hold *h = viewer_hold_find(t->id);

	return h && h->outgoing.pid;
}

bool viewer_hold_defer_attach(struct call *call)
{
	struct viewer_hold *h = viewer_hold_of_call(call);

	if (!h || !h->outgoing.pid || viewer_hold_terminal(h->id))
		return false;
	call_list_add(&h->attaches, call);
	return true;
}

struct viewer_hold *viewer_hold_new(const char *id, loop_fn *expired)
{
	struct viewer_hold *h = xcalloc(1, sizeof *h);

	id_copy(h->id, id);
	timer_init(&h->expiry, expired, h);
	TAILQ_INSERT_TAIL(&holds, h, entry);
	return h;
}

void viewer_hold_free(struct viewer_hold *h)
{
	TAILQ_REMOVE(&holds, h, entry);
	timer_free(&h->expiry);
	free(h);
}
