/* The brain's verbs. All but brain_log answer with the terminal's Brain. */
#include "padi/base/path_queue.h"
#include "padi/base/settings.h"
#include "padi/brain/brain_watch.h"
#include "padi/brain/committee.h"
#include "padi/brain/send_gate.h"
#include "padi/verbs/handlers.h"
#include "proto/advice/brain_config.h"

struct config_check {
	struct call *call;
	int landlock; /* the result of committee_check */
};

/* In these callbacks, the call's data is its brain. */
static void on_audited(void *context, const struct error *err)
{
	struct call *call = context;

	if (err) {
		brain_watch_stop(call->data);
		call_error(call, err);
	} else {
		brain_reply(call->data, call);
	}
}

static int check_config(void *context, struct error *err)
{
	struct config_check *check = context;
	AUTO(config_free) struct config config = { 0 };
	AUTO(never_send_free) struct never_send *list = brain_config_load(&config, err);

	if (list && check->call->verb == VERB_BRAIN_WATCH)
		check->landlock = committee_check(&config, err);
	return list && check->landlock >= 0 ? 0 : -1;
}

static void reply_or_refuse(struct brain *b, struct call *call)
{
	if (call->verb == VERB_BRAIN_ACCEPT) /* it gets here only if the terminal was not watched */
		call_fail(call, ERR_NOT_WATCHED,
		          "terminal %.8s is not watched; see `kolu brain watch`", b->id);
	else
		brain_reply(b, call);
}

static void on_config_checked(void *context, const struct error *err)
{
	AUTO(freep) struct config_check *check = context;
	struct call *call = check->call;
	struct brain *b = call->data;
	AUTO(freep) char *goal = value_strdup(call->args, "goal");

	if (err) {
		call_error(call, err);
	} else if (call->verb != VERB_BRAIN_WATCH) {
		reply_or_refuse(b, call);
	} else if (!goal && !b->stored.goal) {
		call_fail(call, ERR_USAGE, "say what the terminal is for, with --goal");
	} else {
		b->lacks_landlock = !check->landlock;
		brain_watch_start(b, goal ? goal : b->stored.goal, on_audited, call);
	}
}

/* A watched terminal still shows its readings if the config has a mistake. */
static void on_settings(void *context)
{
	struct call *call = context;
	struct brain *b = call->data;

	if (call->verb != VERB_BRAIN_WATCH && b->stored.goal) {
		reply_or_refuse(b, call);
		return;
	}
	struct config_check *check = xcalloc(1, sizeof *check);

	check->call = call;
	path_queue_run(BRAIN_CONFIG_PATH_KEY, check_config, on_config_checked, check);
}

void verb_brain(struct call *call)
{
	const struct terminal *t =
	        call->verb == VERB_BRAIN_WATCH ? call_active_terminal(call) : call_terminal(call);
	if (!t)
		return;
	struct brain *b = call->data = brain_get(terminal_id(t));

	if (b->stored.goal)
		send_gate_sync_inputs(b);
	if (call->verb == VERB_BRAIN_ARM) {
		send_gate_arm(b, call);
	} else if (call->verb == VERB_BRAIN_ACCEPT && b->stored.goal) {
		send_gate_accept(b, call);
	} else if (call->verb == VERB_BRAIN_OFF && b->stored.goal) {
		brain_watch_stop(b);
		brain_audit(b, (struct audit_entry){ .kind = "off" }, on_audited, call,
		            "the watch was ended");
	} else {
		if (call->verb == VERB_BRAIN_DISARM)
			send_gate_disarm(b, "on request");
		settings_refresh(on_settings, call);
	}
}

void verb_brain_log(struct call *call)
{
	AUTO(freep) char *given = value_strdup(call->args, "id");
	struct error err;
	const struct terminal *t = given ? terminal_resolve(bytes_of(given), &err) : NULL;

	if (t && brain_get(terminal_id(t))->stored.goal)
		send_gate_sync_inputs(brain_get(terminal_id(t)));
	/* A terminal that is gone is still in the audit, under its id. */
	if (given && !t && (strlen(given) < 8 || given[strspn(given, "0123456789abcdefABCDEF-")]))
		call_error(call, &err);
	else
		brain_db_answer(call, t ? terminal_id(t) : given ? given : "");
}
