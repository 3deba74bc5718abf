#include "padi/sensors/agents/agent_instance.h"

#include "padi/base/text.h"
#include "padi/sensors/agents/agent_dialog.h"
#include "padi/sensors/agents/transcript_pairing.h"
#include "proto/lib/clock.h"
#include "proto/lib/hash.h"
#include "proto/screen/render.h"
#include "proto/store/reader.h"

enum {
	DEBOUNCE_MS = 40,     /* how long a change out of working must last to be published */
	FILES_WAIT_MS = 400,  /* how long that change may wait for the files to be read again */
	FIRST_WAIT_MS = 2000, /* how long the first state may wait for them */
	POLL_MS = 100,
	FAST_POLL_MS = 20,
	RECENT_MS = 1000,
	ENTER_MS = 60000,       /* a turn this soon after an Enter was started by that Enter */
	RETRY_MS = 5000,        /* how long the screen may not show a retry that goes on */
	SWITCH_MS = 30000,      /* how long after an action another conversation may appear */
	SWITCH_SLACK_MS = 1000, /* how far apart the files and the screen may show that switch */
	HISTORY_LINES = 200,
};

static TAILQ_HEAD(, agent_instance) instances = TAILQ_HEAD_INITIALIZER(instances);

static bool is_unmatched(const struct agent_instance *inst)
{
	return inst->watch && inst->definition->needs_pairing &&
	       transcript_pairing_is_unmatched(&inst->files->facts, inst->turn);
}

static bool may_switch(const struct agent_instance *inst)
{
	return inst->action.seen_ms && clock_now_ms() - inst->action.seen_ms < SWITCH_MS;
}

/* An agent redraws when it opens a conversation, so one that was opened after the screen last
 * changed belongs to another terminal. */
static struct switch_window get_switch_window(const struct agent_instance *inst)
{
	int64_t acted_at =
	        clock_epoch_ms() - (clock_now_ms() - inst->action.acted_ms) - FAST_POLL_MS;

	if (!may_switch(inst) || !inst->action.at_box)
		return (struct switch_window){ 0 };
	return (struct switch_window){ .acted_at = acted_at,
		                       .since_at = acted_at - SWITCH_SLACK_MS,
		                       .until_at = inst->screen_changed_at + SWITCH_SLACK_MS,
		                       .is_start = inst->action.is_start };
}

static void note_action(struct agent_instance *inst, int64_t acted_ms)
{
	inst->action.acted_ms = acted_ms;
	inst->action.seen_ms =
	        inst->definition && inst->definition->needs_pairing ? clock_now_ms() : 0;
	inst->action.is_start = false;
}

static struct pairing_input get_pairing_input(void *context)
{
	const struct agent_instance *inst = context, *other;
	struct pairing_input out = {
		.was_titled = *inst->titled_id && streq(inst->titled_id, inst->files->facts.id),
		.shows_new = inst->evidence.controls.is_new,
		.reported = inst->evidence.conversation,
		.turn = inst->turn,
		.window = get_switch_window(inst),
		.no_turn_yet = inst->saw_start && !inst->evidence.turn_offset &&
		               !inst->definition->needs_polling,
	};

	TEXT_SET_LINE(out.title, inst->evidence.title);
	buf_add(&out.screen, buf_bytes(&inst->screen_text).ptr, inst->screen_text.len);
	TAILQ_FOREACH(other, &instances, entry) {
		if (other == inst || !other->definition ||
		    !streq(other->definition->kind, inst->definition->kind))
			continue;
		if (*other->files->facts.id)
			strv_add(&out.taken, other->files->facts.id);
		out.contested |=
		        is_unmatched(other) &&
		        streq(other->files->directory, inst->files->directory) &&
		        llabs(other->turn.began_ms - inst->turn.began_ms) <= PAIRING_SLACK_MS;
	}
	return out;
}

static void request_poll(void *context)
{
	const struct agent_instance *inst = context;

	inst->timer.fn(inst->timer.context);
}

/* Ask for another poll. Each poll restarts the timer with the shortest delay that was asked for. */
static void poll_in(struct agent_instance *inst, int64_t after_ms)
{
	inst->poll_ms = MIN(inst->poll_ms, after_ms);
}

struct agent_instance *agent_instance_new(struct agent_process *proc, pid_t group,
                                          const struct output_start *start, bool saw_start,
                                          loop_fn *schedule, void *context)
{
	static const struct transcript_snapshot NO_FILES;
	struct agent_instance *inst = xcalloc(1, sizeof *inst);

	*inst = (struct agent_instance){
		.definition = proc->cli.definition,
		.group = group,
		.started_at = proc->started_at,
		.found_ms = clock_now_ms(),
		.saw_start = saw_start,
		.evidence.definition = proc->cli.definition,
		.agent = { .definition = proc->cli.definition,
		           .process = proc->outer,
		           .started_at = proc->started_at,
		           .argv = strv_copy(&proc->argv) },
		.timer = { .fn = schedule, .context = context },
	};
	inst->agent.start_directory = xstrdup(proc->directory);
	if (saw_start) {
		note_action(inst, clock_now_ms() - (clock_epoch_ms() - proc->started_at));
		inst->action.is_start = true;
	}
	output_start_copy(&inst->evidence.start, start);
	TAILQ_INSERT_TAIL(&instances, inst, entry);
	if (inst->definition)
		inst->watch =
		        transcript_watch_new(proc, group, get_pairing_input, request_poll, inst);
	inst->files = inst->watch ? transcript_watch_result(inst->watch) : &NO_FILES;
	inst->agent.turns = &inst->files->turns;
	inst->agent.reported_message = "";
	agent_process_free(proc);
	return inst;
}

void agent_instance_free(struct agent_instance *inst)
{
	if (!inst)
		return;
	struct agent *a = &inst->agent;
	char *texts[] = { a->kind,           a->question,  a->model,           a->summary,
		          a->session_id,     a->directory, a->start_directory, a->retry,
		          a->transcript_path };

	for (size_t i = 0; i < COUNT(texts); i++)
		free(texts[i]);
	strv_free(&a->argv);
	strv_free(&a->env);
	TAILQ_REMOVE(&instances, inst, entry);
	transcript_watch_free(inst->watch);
	dialog_tracker_clear(&inst->dialog);
	timer_free(&inst->timer);
	buf_free(&inst->evidence.start.stale);
	buf_free(&inst->screen_text);
	free(inst);
}

/* On a busy machine an agent may write a prompt to its files long before it reports working, so the
 * prompt may be as old as the last Enter. */
static void begin_turn(struct agent_instance *inst, const struct store *store)
{
	int64_t now = clock_epoch_ms(), since_enter_ms = clock_now_ms() - store->line.entered_ms;
	int64_t lead_ms = MAX(since_enter_ms < ENTER_MS ? since_enter_ms : 0, PAIRING_SLACK_MS);
	int64_t prior_at = clock_is_ahead(inst->agent.prompt_at) ? 0 : inst->agent.prompt_at;

	inst->action.seen_ms = 0;
	inst->turn = (struct turn_start){ now, clock_now_ms(), now - lead_ms, prior_at };
}

/* This is checked on every poll, because the files are read too rarely to see every title. */
static void note_title(struct agent_instance *inst)
{
	const struct transcript_facts *f = &inst->files->facts;

	if (text_match_title(f->name, inst->evidence.title))
		TEXT_SET_LINE(inst->titled_id, f->id);
	else if (!streq(inst->titled_id, f->id))
		*inst->titled_id = 0;
}

/* Besides an Enter, a click or a shortcut can switch conversations, which shows in the title. */
static void note_actions(struct agent_instance *inst, const struct store *store,
                         const char *old_title)
{
	const struct transcript_facts *f = &inst->files->facts;
	bool retitled = *old_title && !streq(old_title, inst->evidence.title) &&
	                inst->agent.state == AGENT_WAITING &&
	                (!*f->id || (*f->name && !text_match_title(f->name, inst->evidence.title)));

	/* A starting agent has yet to show its conversation, so the window stays open. */
	if (inst->action.seen_ms && inst->action.is_start && !inst->agent.ready &&
	    inst->screen_offset != inst->evidence.offset)
		inst->action.seen_ms = clock_now_ms();
	if (store->line.entered_ms > MAX(inst->entered_ms, inst->action.acted_ms))
		note_action(inst, store->line.entered_ms);
	else if (retitled && !(may_switch(inst) && inst->action.acted_ms >= store->line.typed_ms))
		note_action(inst, clock_now_ms() - SWITCH_SLACK_MS);
	inst->entered_ms = store->line.entered_ms;
}

static void read_evidence(struct agent_instance *inst, const struct store *store)
{
	char old_title[LINE_SIZE];

	TEXT_SET_LINE(old_title, inst->evidence.title);
	inst->evidence.pid = inst->files->namespace_pid;
	unsigned changes = screen_evidence_poll(&inst->evidence, store);

	inst->last_output_at = store->ring.last_epoch_ms;
	note_title(inst);
	note_actions(inst, store, old_title);
	if (changes & SCREEN_EVIDENCE_TURN && (inst->has_polled || inst->saw_start))
		begin_turn(inst, store);
	if (changes || !inst->has_polled)
		transcript_watch_schedule(inst->watch);
	inst->has_polled = true;
}

/* Under the alternate screen, the history belongs to whatever ran before, so it is left out. */
static void render_screen(const struct store *store, struct buf *out)
{
	AUTO(store_copy_free) struct store_copy copy = { 0 };
	struct screen_head head;
	size_t lines;

	if (store_read(store, HISTORY_LINES, &copy) < 0 ||
	    screen_head_read(buf_bytes(&copy.image), &head) < 0)
		return;
	struct render_options options = { .history = !(head.modes & SCREEN_ALTERNATE),
		                          .viewport = true };
	screen_render(buf_bytes(&copy.image), buf_bytes(&copy.history), options, out, &lines);
}

/* Keep a rate-limited copy of the screen's text while the pairing needs it. Each new copy brings
 * another read of the files. */
static void update_screen_text(struct agent_instance *inst, const struct store *store)
{
	if ((!is_unmatched(inst) && !may_switch(inst)) || inst->evidence.starting) {
		buf_free(&inst->screen_text);
		return;
	}
	bool is_urgent = may_switch(inst) && inst->agent.ready &&
	                 clock_now_ms() - inst->action.seen_ms < PAIRING_SLACK_MS;
	/* A short turn may pass unseen after an Enter. */
	bool turn_is_new = turn_start_age_ms(inst->turn) < PAIRING_SLACK_MS ||
	                   (is_urgent && !inst->action.is_start && is_unmatched(inst));
	int64_t gap_ms = turn_is_new ? POLL_MS / 2 : is_urgent ? POLL_MS : RECENT_MS;
	int64_t wait_ms = inst->screen_ms + gap_ms - clock_now_ms();
	if (is_urgent)
		poll_in(inst, POLL_MS);
	if (inst->screen_text.len && inst->screen_offset == inst->evidence.offset && !turn_is_new &&
	    inst->screen_ms >= inst->action.seen_ms)
		return;
	if (inst->screen_text.len && wait_ms > 0) {
		poll_in(inst, wait_ms);
		return;
	}
	uint64_t hash = hash_bytes(buf_bytes(&inst->screen_text));
	inst->screen_text.len = 0;
	inst->screen_ms = clock_now_ms();
	inst->screen_offset = inst->evidence.offset;
	render_screen(store, &inst->screen_text);
	if (hash != hash_bytes(buf_bytes(&inst->screen_text)))
		inst->screen_changed_at = inst->last_output_at;
	inst->action.at_box = may_switch(inst) && !agent_state_is_working(inst->decision.state) &&
	                      screen_evidence_box(inst->definition, store).box != AGENT_BOX_UNKNOWN;
	transcript_watch_schedule(inst->watch);
}

static void set_or_null(char **text, const char *by)
{
	text_set(text, by && *by ? by : NULL);
}

static void publish_facts(struct agent_instance *inst)
{
	const struct transcript_facts *f = &inst->files->facts;
	const struct osc7501_status *status = &inst->evidence.status;
	struct agent *a = &inst->agent;
	const struct definition *named =
	        inst->definition ? inst->definition : definitions_find_app(status->app);

	set_or_null(&a->kind, named ? named->kind : *status->app ? status->app : "program");
	set_or_null(&a->model, f->model);
	set_or_null(&a->summary, !inst->definition ? status->summary
	                         : *f->name        ? f->name
	                                           : inst->evidence.title_report.name);
	set_or_null(&a->session_id, f->id);
	a->resumable = f->prompted && !f->is_unresumable && inst->definition->syntax.resume;
	a->is_new = f->is_new;
	a->background = MAX(MAX(status->report.background, f->report.background),
	                    inst->evidence.controls.background);
	set_or_null(&a->transcript_path, inst->files->path);
	set_or_null(&a->directory, inst->files->directory);
	a->is_reachable = inst->files->is_reachable;
	strv_free(&a->env);
	a->env = strv_copy(&inst->files->env);
}

/* Estimate when the state began, for an agent that was already running when padi started. */
static int64_t estimate_since(const struct agent_instance *inst)
{
	const struct transcript_facts *f = &inst->files->facts;
	int64_t at = f->report_at                                   ? f->report_at
	             : agent_state_is_working(inst->decision.state) ? f->prompt_at
	                                                            : f->changed_at;

	return MIN(MAX(at ? at : inst->last_output_at, inst->started_at), clock_epoch_ms());
}

static void publish_retry(struct agent_instance *inst)
{
	const char *shown = inst->evidence.controls.retry;
	bool is_thinking = inst->agent.state == AGENT_THINKING;

	if (is_thinking && *shown) {
		text_set(&inst->agent.retry, shown);
		inst->retry_seen_ms = clock_now_ms();
	} else if (!is_thinking || clock_now_ms() - inst->retry_seen_ms >= RETRY_MS) {
		text_set(&inst->agent.retry, NULL);
	} else if (inst->agent.retry) {
		poll_in(inst, RECENT_MS);
	}
}

/* Whether publishing must wait: for the first read of the files or, when the agent stops working,
 * for the debounce and a new read. */
static bool must_wait(struct agent_instance *inst)
{
	int64_t now_ms = clock_now_ms();
	int64_t read_ms = inst->watch ? inst->files->began_ms : now_ms;

	if (!inst->published) {
		if (read_ms || now_ms - inst->found_ms >= FIRST_WAIT_MS)
			return false;
		poll_in(inst, inst->found_ms + FIRST_WAIT_MS - now_ms);
		return true;
	}
	if (!agent_state_is_working(inst->agent.state) ||
	    agent_state_is_working(inst->decision.state))
		return false;
	if (!inst->debounce_start_ms) {
		inst->debounce_start_ms = now_ms;
		transcript_watch_schedule(inst->watch);
	}
	int64_t left_ms = inst->debounce_start_ms - now_ms +
	                  (read_ms >= inst->debounce_start_ms ? DEBOUNCE_MS : FILES_WAIT_MS);
	if (left_ms > 0)
		poll_in(inst, left_ms);
	return left_ms > 0;
}

/* A prompt may reach the files before the agent reports working. Publishing it with the state still
 * waiting would mean that its turn is already over, so it is delayed. */
static void publish_prompt(struct agent_instance *inst)
{
	const struct transcript_facts *f = &inst->files->facts;
	int64_t left_ms = f->prompt_at + PAIRING_SLACK_MS - clock_epoch_ms();

	if (f->in_turn && inst->agent.state == AGENT_WAITING && left_ms > 0 &&
	    left_ms <= PAIRING_SLACK_MS && inst->agent.prompt_at != f->prompt_at)
		poll_in(inst, left_ms);
	else
		inst->agent.prompt_at = f->prompt_at;
}

static void publish_state(struct agent_instance *inst)
{
	struct agent *a = &inst->agent;
	const struct screen_evidence *e = &inst->evidence;
	bool is_reported = e->status.report.state;
	enum phase phase = agent_phase(a);
	/* A turn seen on the screen counts only once the files, which give the state, have it. */
	bool turn_counts =
	        inst->decision.state != AGENT_WAITING || !inst->evidence.controls.implies_turn;
	/* A whole turn, or an answer and the next question, may pass between two polls. */
	bool is_new_turn = turn_counts && inst->evidence.turn_offset != a->turn_offset &&
	                   (inst->decision.state == AGENT_WAITING ||
	                    (inst->decision.state == AGENT_AWAITING_USER && a->question &&
	                     !streq(a->question, inst->decision.question)));

	/* This poll may have been run for a listing, which notifies nobody, so schedule another. */
	if (!inst->published || a->state != inst->decision.state || is_new_turn)
		request_poll(inst);
	a->state = inst->decision.state;
	if (!inst->published && !inst->saw_start)
		a->since = estimate_since(inst);
	else if (!inst->published || phase != agent_phase(a) || is_new_turn)
		a->since = clock_epoch_ms();
	a->source = inst->decision.source;
	a->reported_outcome = is_reported ? e->status.report.outcome : e->controls.outcome;
	a->reported_message = is_reported ? e->status.summary : e->controls.failure;
	set_or_null(&a->question, a->state == AGENT_AWAITING_USER ? inst->decision.question : NULL);
	if (turn_counts)
		a->turn_offset = inst->evidence.turn_offset;
	a->ready |= a->state != AGENT_UNKNOWN && (!inst->definition || inst->evidence.has_keyboard);
	inst->debounce_start_ms = 0;
	inst->published = true;
}

void agent_instance_refresh(struct agent_instance *inst)
{
	inst->refreshed_ms = clock_now_ms();
	inst->screen_ms = 0;
	transcript_watch_schedule(inst->watch);
}

/* Codex clears its screen for a new conversation some time before it creates that conversation. */
bool agent_instance_is_refreshing(const struct agent_instance *inst)
{
	bool is_switching = may_switch(inst) && !inst->action.is_start &&
	                    clock_now_ms() - inst->action.acted_ms < SWITCH_SLACK_MS;
	bool awaits_prompt = turn_start_age_ms(inst->turn) < PAIRING_SLACK_MS &&
	                     (is_unmatched(inst) || !inst->files->facts.prompted);

	return inst->watch &&
	       (inst->files->began_ms < inst->refreshed_ms || is_switching || awaits_prompt);
}

/* A dialog opens just after its tool is called, and closes just after a key. */
bool agent_instance_wants_screen(const struct agent_instance *inst)
{
	const struct transcript_facts *f = &inst->files->facts;

	if (agent_dialog_is_being_drawn(inst))
		return true;
	return inst->definition && inst->definition->needs_polling &&
	       (inst->decision.state == AGENT_AWAITING_USER ||
	        (f->in_tool && llabs(clock_epoch_ms() - f->changed_at) < RECENT_MS));
}

void agent_instance_poll(struct agent_instance *inst, const struct store *store)
{
	bool has_output = clock_now_ms() - store->ring.last_monotonic_ms < RECENT_MS;
	AUTO(viewport_free) struct viewport view = { 0 };

	inst->poll_ms = INT64_MAX;
	read_evidence(inst, store);
	state_decision_make(&inst->evidence, &inst->files->facts, &inst->decision);
	update_screen_text(inst, store);
	bool delayed = agent_dialog_is_delayed(inst, store);
	if (delayed) {
		inst->decision.state = AGENT_TOOL_USE;
		inst->decision.reason = "it has yet to show the dialog that it has announced";
		poll_in(inst, FAST_POLL_MS);
	}
	publish_facts(inst);
	if (inst->definition && inst->decision.state == AGENT_AWAITING_USER)
		screen_evidence_view(store, &view);
	bool waits = agent_dialog_awaits_drawing(inst, &view, store);

	if (waits)
		poll_in(inst, FAST_POLL_MS);
	waits |= must_wait(inst);
	if (!waits) {
		agent_dialog_publish(inst, &view, store);
		publish_state(inst);
	}
	publish_retry(inst);
	publish_prompt(inst);
	inst->agent.about_to_ask =
	        delayed || (waits && inst->decision.state == AGENT_AWAITING_USER);
	/* kaval announces titles and reports, but not modes or drawing, so those are polled. */
	if (has_output && inst->definition &&
	    (inst->definition->needs_polling ||
	     (!inst->agent.ready && inst->evidence.signal_offset)))
		poll_in(inst, agent_instance_wants_screen(inst) ? FAST_POLL_MS : POLL_MS);
	if (inst->evidence.has_skipped)
		poll_in(inst, clock_left_ms(inst->evidence.rest_until_ms));
	if (inst->poll_ms < INT64_MAX)
		timer_start(&inst->timer, inst->poll_ms);
}
