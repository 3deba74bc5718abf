#include "padi/verbs/teammate_dialog.h"

#include "padi/sensors/agents/dialog.h"

const struct terminal *teammate_leader(const struct terminal *t)
{
	const struct agent *a = terminal_agent(t);
	const struct record *r = a ? terminal_record(t) : NULL;

	if (!r || r->launch != LAUNCH_PANE || !r->parent_id ||
	    !strv_after(&a->argv, "--agent-name"))
		return NULL;
	return terminal_is_active(terminal_find(r->parent_id)) ? terminal_find(r->parent_id) : NULL;
}

static bool asks(const struct terminal *t, const char *start)
{
	const struct dialog *d = teammate_leader(t) ? terminal_agent(t)->dialog : NULL;

	return d && !d->count && starts_with(d->question, start);
}

bool teammate_is_asking(const struct terminal *t)
{
	return asks(t, "approve ");
}

/* The dialog for a question does not say whose it is. */
static bool has_only_question(const struct terminal *t)
{
	const struct terminal *other;

	TERMINAL_FOREACH(other)
		if (teammate_leader(other) == teammate_leader(t) &&
		    asks(other, "approve AskUserQuestion") != (other == t))
			return false;
	return true;
}

bool teammate_owns_dialog(const struct terminal *t, const struct agent *leader)
{
	const struct strv *argv = &terminal_agent(t)->argv;
	const struct dialog *d = leader->dialog;
	const char *separator = strstr(d->text, " · ");
	AUTO(freep)
	char *heading = xasprintf(" · from the %s agent ", strv_after(argv, "--agent-name"));

	/* The leader reports its own dialogs in these words, whatever its model has put in them. */
	if (starts_with(d->question, "approve ") || starts_with(d->question, "answer") ||
	    !leader->session_id ||
	    !streq_ptr(leader->session_id, strv_after(argv, "--parent-session-id")))
		return false;
	return starts_with(d->text, "Ask · ") ? has_only_question(t)
	                                      : separator && starts_with(separator, heading);
}
