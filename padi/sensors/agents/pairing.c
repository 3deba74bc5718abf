#include "padi/sensors/agents/pairing.h"

#include "padi/base/text.h"
#include "proto/lib/clock.h"

enum {
	OFFERS_MAX = 64,
	RIVALS_WRITTEN_MS = 700,
	DOUBT_MS =
	        10000, /* after a turn begins, for its prompt to turn up in another conversation */
};

/* Each outweighs all those below it. */
enum point {
	IS_PRESENT = 1 << 0,
	TITLE_SHOWN = 1 << 1,
	REPLY_SHOWN = 1 << 2,
	PROMPT_SHOWN = 1 << 3,
	ON_TIME = 1 << 4,
	ON_TIME_AND_SHOWN = 1 << 5,
};

int64_t pairing_turn_age_ms(struct turn_clue turn)
{
	return turn.began_ms ? clock_now_ms() - turn.began_ms : INT64_MAX;
}

bool pairing_in_doubt(const struct transcript_facts *facts, struct turn_clue turn)
{
	if (!*facts->id)
		return true;
	return pairing_turn_age_ms(turn) < DOUBT_MS &&
	       facts->prompt_at <= MAX(turn.prior_prompt_at, turn.earliest_at);
}

void pairing_leave(struct reading *r)
{
	r->left_prompt_at = MAX(r->left_prompt_at, r->talk.facts.prompt_at);
	transcript_free(&r->talk);
	*r->who.call.conversation = 0;
}

bool pairing_open(struct pairing *p, struct reading *r)
{
	if (clock_is_ahead(r->left_prompt_at))
		r->left_prompt_at = 0;
	bool in_doubt = pairing_in_doubt(&r->talk.facts, r->clues.turn);
	if (!r->clues.screen.len || (!in_doubt && !r->clues.switched.since_at))
		return false;
	*p = (struct pairing){ .reading = r, .in_doubt = in_doubt };
	excerpt_letters(buf_bytes(&r->clues.screen), &p->screen);
	switching_open(&p->switching, r, &p->screen);
	return true;
}

bool pairing_admits(const struct pairing *p, const char *id)
{
	return p->offers < OFFERS_MAX && !strv_has(&p->reading->clues.taken, id);
}

static unsigned weigh(const struct pairing *p, const struct transcript *t, bool elsewhere)
{
	const struct reading *r = p->reading;
	const struct clues *c = &r->clues;
	const struct transcript_facts *f = &t->facts;
	bool present = streq(f->id, r->talk.facts.id);
	bool since_start = f->prompt_at > r->who.started_at;
	bool titled = excerpt_is_in_title(f->name, c->title);
	bool is_left = r->left_prompt_at && f->prompt_at <= r->left_prompt_at;
	bool of_prior_turn = is_left || (present && f->prompt_at <= c->turn.prior_prompt_at);
	bool near = c->turn.began_at && !of_prior_turn && f->prompt_at >= c->turn.earliest_at &&
	            f->prompt_at <= c->turn.began_at + PAIRING_SLACK_MS;
	bool prompt_shown =
	        excerpt_is_shown(&p->screen, t->prompt, near ? 1 : EXCERPT_TELLING_BYTES);
	const char *request = strchr(f->request, ':');

	/* Somebody else gave it that prompt. */
	if (!present && since_start &&
	    (c->no_turn_yet || f->prompt_at < c->turn.earliest_at - DOUBT_MS))
		return 0;
	if ((is_left && !present && !titled) || (elsewhere && !(prompt_shown && (near || titled))))
		return 0;
	near &= since_start && !c->contested;
	return (near && prompt_shown ? ON_TIME_AND_SHOWN : 0) | (near ? ON_TIME : 0) |
	       (prompt_shown ? PROMPT_SHOWN : 0) |
	       (excerpt_is_shown(&p->screen, t->turns[0].reply, EXCERPT_TELLING_BYTES) ||
	                        excerpt_is_shown(&p->screen, request, EXCERPT_TELLING_BYTES)
	                ? REPLY_SHOWN
	                : 0) |
	       (titled ? TITLE_SHOWN : 0) | (present ? IS_PRESENT : 0);
}

void pairing_offer(struct pairing *p, struct transcript *candidate, const char *directory)
{
	const struct reading *r = p->reading;
	bool elsewhere = directory && !streq(directory, r->who.directory) &&
	                 !same_text(directory, r->directory);
	unsigned points = 0;

	p->offers++;
	if (switching_covers(&p->switching, candidate))
		switching_offer(&p->switching, candidate, elsewhere);
	else if (p->in_doubt)
		points = weigh(p, candidate, elsewhere);
	p->runner_up = MAX(p->runner_up, MIN(points, p->points));
	if (points > p->points) {
		transcript_free(&p->best);
		p->best = *candidate;
		*candidate = (struct transcript){ 0 };
		p->points = points;
	}
	transcript_free(candidate);
}

static const char *basis_of(unsigned points)
{
	return points & ON_TIME_AND_SHOWN
	               ? "its prompt is on the screen, and came as the turn began"
	       : points & ON_TIME      ? "only its prompt came as the turn began"
	       : points & PROMPT_SHOWN ? "its latest prompt is on the screen"
	       : points & REPLY_SHOWN  ? "its latest message is on the screen"
	                               : "its name is in the title";
}

static void take(struct reading *r, struct transcript *winner, const char *basis)
{
	transcript_free(&r->talk);
	r->talk = *winner;
	*winner = (struct transcript){ 0 };
	r->basis = basis;
}

void pairing_cancel(struct pairing *p)
{
	transcript_free(&p->best);
	transcript_free(&p->switching.best);
	buf_free(&p->screen);
}

bool pairing_close(struct pairing *p)
{
	struct reading *r = p->reading;
	/* Weaker evidence must wait until a better candidate has had the time to be written. */
	bool ripe = p->points & ON_TIME_AND_SHOWN ||
	            pairing_turn_age_ms(r->clues.turn) >= RIVALS_WRITTEN_MS;
	/* The time alone does not unseat a conversation: not every turn has a prompt. */
	bool enough = !*r->talk.facts.id || p->points & PROMPT_SHOWN;

	bool won = p->points > p->runner_up && ripe && enough && !(p->points & IS_PRESENT);
	enum switch_outcome switched = switching_outcome(&p->switching);

	if (won) {
		take(r, &p->best, basis_of(p->points));
	} else if (switched == SWITCH_TO_BEST) {
		take(r, &p->switching.best, "the terminal has turned to it");
		won = true;
	} else if (switched == SWITCH_TO_NEW) {
		pairing_leave(r);
		r->talk.facts.is_new = true;
	}
	pairing_cancel(p);
	return won;
}
