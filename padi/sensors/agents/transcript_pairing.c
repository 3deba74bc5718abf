#include "padi/sensors/agents/transcript_pairing.h"

#include "proto/lib/clock.h"

enum {
	OFFERS_MAX = 64,
	SHOWN_TURNS = 4, /* whose replies may be on the screen */
	/* Both count from the start of a turn. */
	WEAK_MATCH_DELAY_MS = 700, /* how long a weak match waits for a better one to be written */
	UNMATCHED_MS = 10000,      /* how long other conversations are searched for its prompt */
};

/* Scores by the latest turn. Each outweighs the sum of those before it. */
enum {
	TURN_IS_CURRENT = 1 << 0,
	TURN_TITLE_SHOWN = 1 << 1,
	TURN_REPLY_SHOWN = 1 << 2,
	TURN_PROMPT_SHOWN = 1 << 3,
	TURN_ON_TIME = 1 << 4,
	TURN_ON_TIME_AND_SHOWN = 1 << 5,
};

/* Scores for a switch, which add up. A fork looks the same as its parent, so what tells them apart
 * must outweigh SWITCH_IS_CURRENT, but not a conversation that is on the screen. */
enum {
	SWITCH_IS_CURRENT = 1,
	SWITCH_OLDER_REPLY_SHOWN = 2,
	SWITCH_CONTINUES_CURRENT = 2,
	SWITCH_JUST_OPENED = 3,
	SWITCH_PROMPT_SHOWN = 4,
	SWITCH_REPLY_SHOWN = 4,
	SWITCH_TITLE_SHOWN = 16,
};

int64_t turn_start_age_ms(struct turn_start turn)
{
	return turn.began_ms ? clock_now_ms() - turn.began_ms : INT64_MAX;
}

bool transcript_pairing_is_unmatched(const struct transcript_facts *facts, struct turn_start turn)
{
	return !*facts->id || (turn_start_age_ms(turn) < UNMATCHED_MS &&
	                       facts->prompt_at <= MAX(turn.prior_prompt_at, turn.earliest_at));
}

void transcript_pairing_leave(struct agent_files *af)
{
	af->left_prompt_at = MAX(af->left_prompt_at, af->transcript.facts.prompt_at);
	transcript_free(&af->transcript);
	*af->proc.cli.conversation = 0;
}

static bool is_just_opened(const struct transcript_pairing *p, int64_t opened_at)
{
	const struct switch_window *window = &p->files->input.window;

	return opened_at >= window->since_at && opened_at <= window->until_at;
}

static unsigned score_screen(const struct transcript_pairing *p, const struct transcript *t,
                             size_t min_bytes)
{
	unsigned score = text_match_screen(&p->screen, t->turns.at[0].prompt, min_bytes)
	                         ? SWITCH_PROMPT_SHOWN
	                         : 0;

	for (size_t i = 0; i < SHOWN_TURNS; i++)
		if (text_match_screen(&p->screen, transcript_turn_last_words(&t->turns.at[i]),
		                      i ? TEXT_MATCH_MIN : min_bytes))
			return score + (i ? SWITCH_OLDER_REPLY_SHOWN : SWITCH_REPLY_SHOWN);
	return score;
}

static unsigned score_title(const struct transcript_pairing *p, const char *name)
{
	return text_match_title(name, p->files->input.title) ? SWITCH_TITLE_SHOWN : 0;
}

bool transcript_pairing_start(struct transcript_pairing *p, struct agent_files *af)
{
	const struct transcript *current = &af->transcript;
	const struct pairing_input *in = &af->input;

	if (clock_is_ahead(af->left_prompt_at))
		af->left_prompt_at = 0;
	p->files = af;
	p->is_unmatched = transcript_pairing_is_unmatched(&current->facts, in->turn);
	if (!in->screen.len || (!p->is_unmatched && !in->window.since_at))
		return false;
	text_match_letters(buf_bytes(&in->screen), &p->screen);
	p->may_switch = in->window.since_at && current->facts.prompt_at < in->window.acted_at;
	p->by_switch.score = SWITCH_JUST_OPENED;
	if (in->shows_new)
		transcript_pairing_offer_new(p, in->window.acted_at);
	if (p->may_switch && *current->facts.id) {
		unsigned titled = score_title(p, current->facts.name);

		p->by_switch.score = SWITCH_IS_CURRENT + titled + score_screen(p, current, 1);
		/* An agent that draws inline leaves the old conversation's text on the screen, so
		 * the title is the better test. */
		p->current_is_shown =
		        in->was_titled ? titled : score_screen(p, current, TEXT_MATCH_MIN);
	}
	return true;
}

bool transcript_pairing_wants(const struct transcript_pairing *p, const char *id)
{
	return p->offers < OFFERS_MAX && !strv_has(&p->files->input.taken, id);
}

bool transcript_pairing_may_switch_to(const struct transcript_pairing *p, int64_t opened_at,
                                      const char *name)
{
	return p->may_switch && (is_just_opened(p, opened_at) || score_title(p, name));
}

void transcript_pairing_offer_new(struct transcript_pairing *p, int64_t opened_at)
{
	p->saw_new |= p->may_switch && is_just_opened(p, opened_at);
}

static void offer_by_switch(struct transcript_pairing *p, struct transcript *t, bool elsewhere)
{
	const struct transcript *current = &p->files->transcript;
	const struct pairing_input *in = &p->files->input;
	const struct transcript_facts *f = &t->facts;
	struct transcript *best = &p->by_switch.transcript;
	/* Only at its start can an agent fork a conversation that is another terminal's. */
	bool opened = is_just_opened(p, t->opened_at) && t->opened_at >= current->opened_at &&
	              (in->window.is_start || !strv_has(&in->taken, t->parent));
	unsigned titled = score_title(p, f->name);
	unsigned shown =
	        score_screen(p, t, (opened && *current->facts.id) || titled ? 1 : TEXT_MATCH_MIN);

	/* Another terminal has just begun it, and may have the same title. */
	bool is_new_elsewhere =
	        f->prompted && !*t->parent && opened && f->prompt_at >= t->opened_at;

	if (streq(f->id, current->facts.id) || ((elsewhere || is_new_elsewhere) && !shown))
		return;
	if (!f->prompted && !titled) {
		transcript_pairing_offer_new(p, t->opened_at);
		return;
	}
	/* A fork with further turns shows its parent's last turn above its own. */
	bool continues = shown == SWITCH_PROMPT_SHOWN + SWITCH_REPLY_SHOWN && *current->facts.id &&
	                 f->prompt_at > current->facts.prompt_at &&
	                 !streq_ptr(transcript_turn_last_words(t->turns.at),
	                            transcript_turn_last_words(current->turns.at));
	unsigned score = titled + shown + (opened ? SWITCH_JUST_OPENED : 0) +
	                 (continues ? SWITCH_CONTINUES_CURRENT : 0);
	bool is_equal = score == p->by_switch.score && *best->facts.id;
	/* Forks with the same history do not tie: the one that was opened last wins. */
	bool is_copy = is_equal && f->prompt_at == best->facts.prompt_at;

	if (score > p->by_switch.score || (is_copy && t->opened_at > best->opened_at)) {
		p->by_switch.is_tied &= is_copy;
		p->by_switch.score = score;
		transcript_move(best, t);
	} else {
		p->by_switch.is_tied |= is_equal && !is_copy;
	}
}

static unsigned score_turn(const struct transcript_pairing *p, const struct transcript *t,
                           bool elsewhere)
{
	const struct agent_files *af = p->files;
	const struct pairing_input *in = &af->input;
	const struct transcript_facts *f = &t->facts;
	bool current = streq(f->id, af->transcript.facts.id);
	bool since_start = f->prompt_at > af->proc.started_at;
	bool titled = text_match_title(f->name, in->title);
	bool was_left = af->left_prompt_at && f->prompt_at <= af->left_prompt_at;
	bool is_old = was_left || (current && f->prompt_at <= in->turn.prior_prompt_at);
	bool on_time = in->turn.began_at && !is_old && f->prompt_at >= in->turn.earliest_at &&
	               f->prompt_at <= in->turn.began_at + PAIRING_SLACK_MS;
	bool prompt_shown =
	        text_match_screen(&p->screen, t->turns.at[0].prompt, on_time ? 1 : TEXT_MATCH_MIN);

	/* The prompt came while this terminal began no turn, so it was typed somewhere else. */
	if (!current && since_start &&
	    (in->no_turn_yet || f->prompt_at < in->turn.earliest_at - UNMATCHED_MS))
		return 0;
	if ((was_left && !current && !titled) ||
	    (elsewhere && !(prompt_shown && (on_time || titled))))
		return 0;
	bool reply_shown = text_match_screen(&p->screen, transcript_turn_last_words(t->turns.at),
	                                     TEXT_MATCH_MIN) ||
	                   text_match_screen(&p->screen, strchr(f->request, ':'), TEXT_MATCH_MIN);

	on_time &= since_start && !in->contested;
	return (on_time && prompt_shown ? TURN_ON_TIME_AND_SHOWN : 0) |
	       (on_time ? TURN_ON_TIME : 0) | (prompt_shown ? TURN_PROMPT_SHOWN : 0) |
	       (reply_shown ? TURN_REPLY_SHOWN : 0) | (titled ? TURN_TITLE_SHOWN : 0) |
	       (current ? TURN_IS_CURRENT : 0);
}

void transcript_pairing_offer(struct transcript_pairing *p, struct transcript *t)
{
	const struct agent_files *af = p->files;
	bool elsewhere = t->directory && !streq(t->directory, af->proc.directory) &&
	                 !streq_ptr(t->directory, af->directory);

	p->offers++;
	if (p->may_switch && t->facts.prompt_at < af->input.window.acted_at) {
		if (!af->input.shows_new) /* an old conversation may still be above the new one */
			offer_by_switch(p, t, elsewhere);
	} else if (p->is_unmatched || (p->may_switch && !elsewhere &&
	                               !score_screen(p, &af->transcript, TEXT_MATCH_MIN))) {
		/* In the second case, a switch and a whole turn have passed between two looks. */
		unsigned score = score_turn(p, t, elsewhere);

		if (score >= p->by_turn.score)
			p->by_turn.is_tied = score == p->by_turn.score;
		if (score > p->by_turn.score) {
			p->by_turn.score = score;
			transcript_move(&p->by_turn.transcript, t);
		}
	}
}

/* At its start, an agent may open an empty conversation before the one that it resumes. */
bool transcript_pairing_is_new(const struct transcript_pairing *p)
{
	const struct agent_files *af = p->files;

	return !*p->by_switch.transcript.facts.id && p->saw_new &&
	       (!p->current_is_shown || af->input.shows_new) && !af->input.window.is_start &&
	       (*af->transcript.facts.id || af->left_prompt_at);
}

static const char *turn_reason(unsigned score)
{
	return score & TURN_ON_TIME_AND_SHOWN
	               ? "its prompt is on the screen, and came as the turn began"
	       : score & TURN_ON_TIME      ? "only its prompt came as the turn began"
	       : score & TURN_PROMPT_SHOWN ? "its latest prompt is on the screen"
	       : score & TURN_REPLY_SHOWN  ? "its latest message is on the screen"
	                                   : "its name is in the title";
}

bool transcript_pairing_decide(struct transcript_pairing *p)
{
	struct agent_files *af = p->files;
	unsigned score = p->by_turn.score;
	/* A short turn may pass unseen, so the delay counts from the last Enter too. */
	bool is_due =
	        score & TURN_ON_TIME_AND_SHOWN ||
	        (turn_start_age_ms(af->input.turn) >= WEAK_MATCH_DELAY_MS &&
	         (score & TURN_PROMPT_SHOWN ||
	          llabs(clock_epoch_ms() - af->input.window.acted_at) >= WEAK_MATCH_DELAY_MS));
	/* Timing alone does not replace a conversation, because not every turn has a prompt. */
	bool is_enough = !*af->transcript.facts.id || score & TURN_PROMPT_SHOWN;

	if (score && !p->by_turn.is_tied && is_due && is_enough && !(score & TURN_IS_CURRENT)) {
		transcript_move(&af->transcript, &p->by_turn.transcript);
		af->reason = turn_reason(score);
		return true;
	}
	if (*p->by_switch.transcript.facts.id && !p->by_switch.is_tied) {
		transcript_move(&af->transcript, &p->by_switch.transcript);
		af->reason = "the terminal has turned to it";
		return true;
	}
	if (transcript_pairing_is_new(p)) {
		transcript_pairing_leave(af);
		af->transcript.facts.is_new = true;
	}
	return false;
}

void transcript_pairing_free(struct transcript_pairing *p)
{
	transcript_free(&p->by_turn.transcript);
	transcript_free(&p->by_switch.transcript);
	buf_free(&p->screen);
}
