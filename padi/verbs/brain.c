/* The brain's verbs. */
#include "padi/base/path_queue.h"
#include "padi/base/settings.h"
#include "padi/brain/committee.h"
#include "padi/brain/follow.h"
#include "padi/brain/gate.h"
#include "padi/verbs/handlers.h"
#include "proto/advice/setup.h"

struct request {
	struct call *call;
	struct brain *brain;
	int sandbox;
};

static void on_saved(void *context, const struct error *err)
{
	AUTO(freep) struct request *r = context;

	if (err) {
		follow_stop(r->brain);
		call_error(r->call, err);
	} else {
		brain_answer(r->brain, r->call);
	}
}

static int check_setup(void *context, struct error *err)
{
	struct request *r = context;
	AUTO(config_free) struct config config = { 0 };
	AUTO(never_free) struct never *never = advice_setup(&config, err);

	if (never && r->call->verb == VERB_BRAIN_WATCH)
		r->sandbox = committee_check(&config, err);
	return never && r->sandbox >= 0 ? 0 : -1;
}

static void begin_watch(struct request *r)
{
	struct brain *b = r->brain;
	char *goal = value_strdup(r->call->args, "goal");

	if (!goal && !b->standing.goal) {
		call_fail(r->call, ERR_USAGE, "say what the terminal is for, with --goal");
		free(r);
		return;
	}
	if (goal) {
		if (b->standing.goal && !streq(goal, b->standing.goal))
			gate_disarm(b, "the goal has changed");
		free(b->standing.goal);
		b->standing.goal = goal;
	}
	AUTO(freep) char *text = xasprintf("watching, with the goal: %s", b->standing.goal);

	b->episode++;
	b->lacks_landlock = !r->sandbox;
	brain_set_problem(b, NULL);
	follow_start(b);
	b->follow.watcher.hash = 0;
	brain_record(b, (struct entry){ .kind = "watch", .text = text }, on_saved, r);
}

/* One that is watched still shows its readings, whatever has become of the config. */
static void on_checked(void *context, const struct error *err)
{
	struct request *r = context;

	if (!err && r->call->verb == VERB_BRAIN_WATCH) {
		begin_watch(r);
		return;
	}
	if (err)
		call_error(r->call, err);
	else if (r->call->verb == VERB_BRAIN_ACCEPT)
		call_fail(r->call, ERR_NOT_WATCHED,
		          "terminal %.8s is not watched; see `kolu brain watch`", r->brain->id);
	else
		brain_answer(r->brain, r->call);
	free(r);
}

static void on_settings(void *context)
{
	struct request *r = context;

	if (r->call->verb == VERB_BRAIN_WATCH || !r->brain->standing.goal)
		path_queue_run(GATE_SETUP_FILES, check_setup, on_checked, r);
	else
		on_checked(r, NULL);
}

static struct request *request_new(struct call *call, struct brain *b)
{
	struct request *r = xcalloc(1, sizeof *r);

	*r = (struct request){ .call = call, .brain = b };
	return r;
}

void verb_brain(struct call *call)
{
	const struct terminal *t =
	        call->verb == VERB_BRAIN_WATCH ? call_active_terminal(call) : call_terminal(call);
	if (!t)
		return;
	struct brain *b = brain_of(terminal_id(t));

	if (b->standing.goal)
		follow_inputs(b);
	if (call->verb == VERB_BRAIN_ARM) {
		gate_arm(b, call);
	} else if (call->verb == VERB_BRAIN_ACCEPT && b->standing.goal) {
		gate_accept(b, call);
	} else if (call->verb == VERB_BRAIN_OFF && b->standing.goal) {
		follow_stop(b);
		brain_record(b, (struct entry){ .kind = "off", .text = "the watch was ended" },
		             on_saved, request_new(call, b));
	} else {
		if (call->verb == VERB_BRAIN_DISARM)
			gate_disarm(b, "on request");
		settings_refresh(on_settings, request_new(call, b));
	}
}

void verb_brain_log(struct call *call)
{
	AUTO(freep) char *given = value_strdup(call->args, "id");
	struct error err;
	const struct terminal *t = given ? terminal_resolve(bytes_of(given), &err) : NULL;

	if (t && brain_of(terminal_id(t))->standing.goal)
		follow_inputs(brain_of(terminal_id(t)));
	/* A terminal that is gone is still in the audit, under its id. */
	if (given && !t && (strlen(given) < 8 || given[strspn(given, "0123456789abcdefABCDEF-")]))
		call_error(call, &err);
	else
		brain_db_answer(call, t ? terminal_id(t) : given ? given : "");
}
