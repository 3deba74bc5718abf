#include "padi/sensors/agents/agent_instance.h"

#include "padi/base/text.h"
#include "padi/sensors/agents/pairing.h"
#include "proto/lib/clock.h"
#include "proto/lib/hash.h"
#include "proto/screen/render.h"
#include "proto/store/reader.h"

enum {
	HOLD_MS = 40,        /* that a turn must stay over, or blocked, to count as that */
	FILES_WAIT_MS = 400, /* for files that are slow to read */
	FIRST_WAIT_MS = 2000,
	FOLLOW_MS = 100,
	EAGER_MS = 20,
	FLOWING_MS = 1000,
	ENTER_MS = 60000, /* within which a turn is put down to the last Enter */
	TYPING_MS = 2500, /* after a key, for which a dialog may be kept back */
	DEAF_MS = 300,    /* for which such a dialog then ignores keys */
	HISTORY_LINES = 200,
	SWITCH_MS = 30000,      /* after an Enter, for another conversation to come on the screen */
	SWITCH_SLACK_MS = 1000, /* between its files and the screen showing that */
};

static TAILQ_HEAD(, subject) subjects = TAILQ_HEAD_INITIALIZER(subjects);

const struct transcript_facts *subject_facts(const struct subject *s)
{
	static const struct transcript_facts NONE;

	return s->reader ? &reader_findings(s->reader)->facts : &NONE;
}

static bool is_in_doubt(const struct subject *s)
{
	return s->reader && s->adapter->paired && pairing_in_doubt(subject_facts(s), s->turn);
}

static bool may_switch(const struct subject *s)
{
	return s->action.seen_ms && clock_now_ms() - s->action.seen_ms < SWITCH_MS;
}

/* An agent redraws when it opens a conversation, so one opened after that is another's. */
static struct switch_clue give_switch_clue(const struct subject *s)
{
	int64_t acted_at = clock_epoch_ms() - (clock_now_ms() - s->action.acted_ms) - EAGER_MS;

	if (!may_switch(s) || !s->action.at_box)
		return (struct switch_clue){ 0 };
	return (struct switch_clue){ .acted_at = acted_at,
		                     .since_at = acted_at - SWITCH_SLACK_MS,
		                     .until_at = s->screen_changed_at + SWITCH_SLACK_MS,
		                     .is_start = s->action.is_start };
}

static void note_action(struct subject *s, int64_t acted_ms)
{
	s->action.acted_ms = acted_ms;
	s->action.seen_ms = s->adapter && s->adapter->paired ? clock_now_ms() : 0;
	s->action.is_start = false;
}

static void give_clues(void *context, struct clues *out)
{
	const struct subject *s = context, *other;

	LINE_SET(out->title, s->witness.title);
	buf_add(&out->screen, buf_bytes(&s->screen).ptr, s->screen.len);
	out->was_titled = *s->titled && streq(s->titled, subject_facts(s)->id);
	out->turn = s->turn;
	out->switched = give_switch_clue(s);
	out->no_turn_yet = s->from_birth && !s->witness.turn_offset && !s->adapter->unannounced;
	TAILQ_FOREACH(other, &subjects, entry) {
		if (other == s || other->adapter != s->adapter)
			continue;
		if (*subject_facts(other)->id)
			strv_add(&out->taken, subject_facts(other)->id);
		out->contested |=
		        is_in_doubt(other) &&
		        streq(reader_findings(other->reader)->directory,
		              reader_findings(s->reader)->directory) &&
		        llabs(other->turn.began_ms - s->turn.began_ms) <= PAIRING_SLACK_MS;
	}
}

static void on_news(void *context)
{
	const struct subject *s = context;

	s->stirred(s->context);
}

/* Each look sets the timer anew, for the soonest of its reasons. */
static void wake_in(struct subject *s, int64_t after_ms)
{
	s->wake_ms = MIN(s->wake_ms, after_ms);
}

struct subject *subject_new(struct identity *who, pid_t group, const struct floor *floor,
                            bool from_birth, loop_fn *stirred, void *context)
{
	struct subject *s = xcalloc(1, sizeof *s);

	*s = (struct subject){ .adapter = who->call.adapter,
		               .group = group,
		               .started_at = who->started_at,
		               .witness.adapter = who->call.adapter,
		               .from_birth = from_birth,

		               .found_ms = clock_now_ms(),
		               .agent = { .process = who->process, .argv = strv_copy(&who->argv) },
		               .stirred = stirred,
		               .context = context };
	s->agent.start_directory = xstrdup(who->directory);
	if (from_birth) {
		note_action(s, clock_now_ms() - (clock_epoch_ms() - who->started_at));
		s->action.is_start = true;
	}
	floor_copy(&s->witness.floor, floor);
	timer_init(&s->timer, on_news, s);
	TAILQ_INSERT_TAIL(&subjects, s, entry);
	if (s->adapter)
		s->reader = reader_new(who, group, give_clues, on_news, s);
	identity_free(who);
	return s;
}

void subject_free(struct subject *s)
{
	if (!s)
		return;
	struct agent *a = &s->agent;
	char *texts[] = { a->kind,       a->question,  a->model,          a->summary,
		          a->session_id, a->directory, a->start_directory };

	for (size_t i = 0; i < COUNT(texts); i++)
		free(texts[i]);
	strv_free(&a->argv);
	strv_free(&a->env);
	TAILQ_REMOVE(&subjects, s, entry);
	reader_free(s->reader);
	timer_free(&s->timer);
	buf_free(&s->witness.floor.reports);
	buf_free(&s->screen);
	free(s);
}

/* On a busy machine, an agent may file a prompt long before it shows that it is working. */
static void begin_turn(struct subject *s, const struct store *store)
{
	int64_t now = clock_epoch_ms(), since_enter_ms = clock_now_ms() - store->line.entered_ms;
	int64_t lead_ms = since_enter_ms < ENTER_MS ? since_enter_ms : 0;

	s->action.seen_ms = 0;
	s->turn = (struct turn_clue){ .began_at = now,
		                      .began_ms = clock_now_ms(),
		                      .earliest_at = now - MAX(lead_ms, PAIRING_SLACK_MS),
		                      .prior_prompt_at = clock_is_ahead(s->agent.prompt_at)
		                                                 ? 0
		                                                 : s->agent.prompt_at };
}

/* Readings are too far apart to see every title. */
static void note_title(struct subject *s)
{
	const struct transcript_facts *f = subject_facts(s);

	if (excerpt_is_in_title(f->name, s->witness.title))
		LINE_SET(s->titled, f->id);
	else if (!streq(s->titled, f->id))
		*s->titled = 0;
}

/* A click or a shortcut can switch conversations too, and shows in the title. */
static void note_actions(struct subject *s, const struct store *store, const char *old_title)
{
	const struct transcript_facts *f = subject_facts(s);
	bool retitled = *old_title && !streq(old_title, s->witness.title) &&
	                s->agent.state == AGENT_WAITING &&
	                (!*f->id || (*f->name && !excerpt_is_in_title(f->name, s->witness.title)));

	/* However long it takes to start, it shows its conversation only after that. */
	if (s->action.seen_ms && s->action.is_start && !s->agent.ready &&
	    s->screen_offset != s->witness.offset)
		s->action.seen_ms = clock_now_ms();
	if (store->line.entered_ms > MAX(s->entered_ms, s->action.acted_ms))
		note_action(s, store->line.entered_ms);
	else if (retitled && !(may_switch(s) && s->action.acted_ms >= store->line.typed_ms))
		note_action(s, clock_now_ms() - SWITCH_SLACK_MS);
	s->entered_ms = store->line.entered_ms;
}

static void gather(struct subject *s, const struct store *store)
{
	char old_title[LINE_SIZE];

	LINE_SET(old_title, s->witness.title);
	unsigned news = screen_evidence_look(&s->witness, store);

	s->last_output_at = store->ring.last_epoch_ms;
	note_title(s);
	note_actions(s, store, old_title);
	if (news & SCREEN_EVIDENCE_TURN && (s->looked || s->from_birth))
		begin_turn(s, store);
	if ((news || !s->looked) && s->reader)
		reader_stir(s->reader);
	s->looked = true;
}

/* Under the alternate screen, the history is that of whatever ran before. */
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

/* Its text is a clue to the conversation, so a change in it is a reason to search again. */
static void keep_screen(struct subject *s, const struct store *store)
{
	if ((!is_in_doubt(s) && !may_switch(s)) || s->witness.evidence.starting) {
		buf_free(&s->screen);
		return;
	}
	bool young = pairing_turn_age_ms(s->turn) < PAIRING_SLACK_MS;
	bool is_eager = may_switch(s) && s->agent.ready &&
	                clock_now_ms() - s->action.seen_ms < PAIRING_SLACK_MS;
	int64_t gap_ms = young ? FOLLOW_MS / 2 : is_eager ? FOLLOW_MS : FLOWING_MS;
	int64_t wait_ms = s->screen_ms + gap_ms - clock_now_ms();
	if (is_eager)
		wake_in(s, FOLLOW_MS);
	if (s->screen.len && s->screen_offset == s->witness.offset && !young &&
	    s->screen_ms >= s->action.seen_ms)
		return;
	if (s->screen.len && wait_ms > 0) {
		wake_in(s, wait_ms);
		return;
	}
	uint64_t digest = hash_bytes(buf_bytes(&s->screen));
	s->screen.len = 0;
	s->screen_ms = clock_now_ms();
	s->screen_offset = s->witness.offset;
	render_screen(store, &s->screen);
	if (digest != hash_bytes(buf_bytes(&s->screen)))
		s->screen_changed_at = s->last_output_at;
	s->action.at_box = may_switch(s) && !state_is_working(s->verdict.state) &&
	                   screen_evidence_box(s->adapter, store) != AGENT_BOX_UNKNOWN;
	reader_stir(s->reader);
}

static void replace(char **text, const char *by)
{
	text_set(text, by && *by ? by : NULL);
}

static void publish_facts(struct subject *s)
{
	const struct transcript_facts *f = subject_facts(s);
	const struct status *status = &s->witness.evidence.status;
	struct agent *a = &s->agent;

	replace(&a->kind, s->adapter ? s->adapter->kind : *status->app ? status->app : "program");
	replace(&a->model, f->model);
	replace(&a->summary, s->adapter ? f->name : status->summary);
	replace(&a->session_id, f->id);
	a->resumable = f->prompted;
	a->is_new = f->is_new;
	if (!s->reader)
		return;
	const struct findings *found = reader_findings(s->reader);
	replace(&a->directory, found->directory);
	a->is_reachable = found->is_reachable;
	strv_free(&a->env);
	a->env = strv_copy(&found->env);
}

/* When the state that a new padi finds began, as nearly as can be told. */
static int64_t estimate_since(const struct subject *s)
{
	const struct transcript_facts *f = subject_facts(s);
	int64_t at = f->sign_at                           ? f->sign_at
	             : state_is_working(s->verdict.state) ? f->prompt_at
	                                                  : f->changed_at;

	return MIN(MAX(at ? at : s->last_output_at, s->started_at), clock_epoch_ms());
}

/* Claude Code and Codex say that they are blocked, but keep the dialog back until the typing has
 * paused for a second. An answer before then would go into the input box. */
static bool keeps_dialog_back(struct subject *s, const struct store *store)
{
	const struct evidence *e = &s->witness.evidence;
	int64_t now_ms = clock_now_ms();

	if (!s->adapter || s->agent.state == AGENT_AWAITING_USER ||
	    s->verdict.state != AGENT_AWAITING_USER ||
	    (e->status.sign.state != AGENT_AWAITING_USER && e->title.state != AGENT_AWAITING_USER))
		return false;
	if (now_ms - store->line.typed_ms < clock_env_ms("KOLU_TEST_LATE_DIALOG_MS", TYPING_MS) &&
	    screen_evidence_box(s->adapter, store) != AGENT_BOX_UNKNOWN)
		s->kept_back_ms = now_ms;
	return now_ms - s->kept_back_ms < DEAF_MS;
}

/* Whether a change must wait: to see that it is no flicker, and for the files to catch up. */
static bool is_held(struct subject *s)
{
	int64_t now_ms = clock_now_ms();
	int64_t read_ms = s->reader ? reader_findings(s->reader)->began_ms : now_ms;

	if (!s->published) {
		if (read_ms || now_ms - s->found_ms >= FIRST_WAIT_MS)
			return false;
		wake_in(s, s->found_ms + FIRST_WAIT_MS - now_ms);
		return true;
	}
	if (!state_is_working(s->agent.state) || state_is_working(s->verdict.state))
		return false;
	if (!s->differs_since_ms) {
		s->differs_since_ms = now_ms;
		if (s->reader)
			reader_stir(s->reader);
	}
	int64_t left_ms = s->differs_since_ms - now_ms +
	                  (read_ms >= s->differs_since_ms ? HOLD_MS : FILES_WAIT_MS);
	if (left_ms > 0)
		wake_in(s, left_ms);
	return left_ms > 0;
}

/* A prompt may reach the files before the agent says that it is working. To show it then would be
 * to say that its turn is over. */
static void publish_prompt(struct subject *s)
{
	const struct transcript_facts *f = subject_facts(s);
	int64_t left_ms = f->prompt_at + PAIRING_SLACK_MS - clock_epoch_ms();

	if (f->in_turn && s->agent.state == AGENT_WAITING && left_ms > 0 &&
	    left_ms <= PAIRING_SLACK_MS && s->agent.prompt_at != f->prompt_at)
		wake_in(s, left_ms);
	else
		s->agent.prompt_at = f->prompt_at;
}

static void publish_state(struct subject *s)
{
	struct agent *a = &s->agent;
	enum phase phase = agent_phase(a);
	/* What the screen shows of a turn may be ahead of the files that give the state. */
	bool counts = s->verdict.state != AGENT_WAITING || !s->witness.evidence.controls.of_a_turn;
	/* A whole turn, or the answer to a question and the next one, may pass between looks. */
	bool moved_on = counts && s->witness.turn_offset != a->turn_offset &&
	                (s->verdict.state == AGENT_WAITING ||
	                 (s->verdict.state == AGENT_AWAITING_USER && a->question &&
	                  !streq(a->question, s->verdict.question)));

	/* This look may be a listing's, which tells nobody else. */
	if (!s->published || a->state != s->verdict.state || moved_on)
		s->stirred(s->context);
	a->state = s->verdict.state;
	if (!s->published && !s->from_birth)
		a->since = estimate_since(s);
	else if (!s->published || phase != agent_phase(a) || moved_on)
		a->since = clock_epoch_ms();
	a->source = s->verdict.source;
	replace(&a->question, a->state == AGENT_AWAITING_USER ? s->verdict.question : NULL);
	if (counts)
		a->turn_offset = s->witness.turn_offset;
	a->ready |= a->state != AGENT_UNKNOWN && (!s->adapter || s->witness.evidence.has_keyboard);
	s->differs_since_ms = 0;
	s->published = true;
}

void subject_refresh(struct subject *s)
{
	if (!s->reader)
		return;
	s->refreshed_ms = clock_now_ms();
	s->screen_ms = 0;
	reader_stir(s->reader);
}

/* Codex clears its screen for a new conversation some time before it has begun one. */
bool subject_is_refreshing(const struct subject *s)
{
	bool is_switching = may_switch(s) && !s->action.is_start &&
	                    clock_now_ms() - s->action.acted_ms < SWITCH_SLACK_MS;
	bool is_filing = pairing_turn_age_ms(s->turn) < PAIRING_SLACK_MS &&
	                 (is_in_doubt(s) || !subject_facts(s)->prompted);

	return s->reader && (reader_findings(s->reader)->began_ms < s->refreshed_ms ||
	                     is_switching || is_filing);
}

/* A dialog opens just after its tool is called, and closes just after a key. */
bool subject_wants_screen(const struct subject *s)
{
	const struct transcript_facts *f = subject_facts(s);

	return s->adapter && s->adapter->unannounced &&
	       (s->verdict.state == AGENT_AWAITING_USER ||
	        (f->in_tool && llabs(clock_epoch_ms() - f->changed_at) < FLOWING_MS));
}

void subject_look(struct subject *s, const struct store *store)
{
	bool flowing = clock_now_ms() - store->ring.last_monotonic_ms < FLOWING_MS;

	s->wake_ms = INT64_MAX;
	gather(s, store);
	verdict_reach(&s->witness.evidence, subject_facts(s), &s->verdict);
	keep_screen(s, store);
	bool kept_back = keeps_dialog_back(s, store);
	if (kept_back) {
		s->verdict.state = AGENT_TOOL_USE;
		s->verdict.reason = "it has yet to show the dialog that it has announced";
		wake_in(s, EAGER_MS);
	}
	publish_facts(s);
	bool held = is_held(s);
	if (!held)
		publish_state(s);
	publish_prompt(s);
	s->agent.about_to_ask = kept_back || (held && s->verdict.state == AGENT_AWAITING_USER);
	/* kaval tells of titles and reports, but not of modes or of what is drawn. */
	if (flowing && s->adapter &&
	    (s->adapter->unannounced || (!s->agent.ready && s->witness.signal_offset)))
		wake_in(s, subject_wants_screen(s) ? EAGER_MS : FOLLOW_MS);
	if (s->wake_ms < INT64_MAX)
		timer_start(&s->timer, s->wake_ms);
}
