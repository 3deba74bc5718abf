#include "padi/sensors/agents/switching.h"

#include "padi/base/text.h"
#include "padi/sensors/agents/excerpt.h"

/* These add up. A fork looks the same as its parent, so what tells them apart must outweigh
 * IS_PRESENT; and it must not outweigh a conversation that is on the screen. */
enum {
	IS_PRESENT = 1,
	OLDER_REPLY_SHOWN = 2,
	CONTINUES_PRESENT = 2,
	JUST_OPENED = 3,
	PROMPT_SHOWN = 4,
	REPLY_SHOWN = 4,
	TITLE_SHOWN = 16,
};

static bool is_just_opened(const struct switching *s, int64_t opened_at)
{
	const struct switch_clue *c = &s->reading->clues.switched;

	return opened_at >= c->since_at && opened_at <= c->until_at;
}

static unsigned weigh_screen(const struct switching *s, const struct transcript *t, size_t least)
{
	unsigned points = excerpt_is_shown(s->screen, t->prompt, least) ? PROMPT_SHOWN : 0;

	for (size_t i = 0; i < TRANSCRIPT_TURNS; i++)
		if (excerpt_is_shown(s->screen, t->turns[i].reply,
		                     i ? EXCERPT_TELLING_BYTES : least))
			return points + (i ? OLDER_REPLY_SHOWN : REPLY_SHOWN);
	return points;
}

static unsigned weigh_title(const struct switching *s, const char *name)
{
	return excerpt_is_in_title(name, s->reading->clues.title) ? TITLE_SHOWN : 0;
}

void switching_open(struct switching *s, const struct reading *r, const struct buf *screen)
{
	const struct transcript *present = &r->talk;
	int64_t since_at = r->clues.switched.since_at;

	*s = (struct switching){ 0 };
	if (!since_at || present->facts.prompt_at >= r->clues.switched.acted_at)
		return;
	*s = (struct switching){ .reading = r, .screen = screen, .points = JUST_OPENED };
	if (!*present->facts.id)
		return;
	s->points = IS_PRESENT + weigh_title(s, present->facts.name) + weigh_screen(s, present, 1);
	/* An agent that draws inline leaves the text of a conversation behind, but not its name. */
	s->present_is_shown = r->clues.was_titled ? weigh_title(s, present->facts.name)
	                                          : weigh_screen(s, present, EXCERPT_TELLING_BYTES);
}

bool switching_admits(const struct switching *s, int64_t opened_at, const char *name)
{
	return s->reading && (is_just_opened(s, opened_at) || weigh_title(s, name));
}

bool switching_covers(const struct switching *s, const struct transcript *candidate)
{
	return s->reading && candidate->facts.prompt_at < s->reading->clues.switched.acted_at;
}

void switching_offer_new(struct switching *s, int64_t opened_at)
{
	s->saw_new |= s->reading && is_just_opened(s, opened_at);
}

void switching_offer(struct switching *s, struct transcript *candidate, bool is_elsewhere)
{
	const struct transcript *present = &s->reading->talk;
	const struct transcript_facts *f = &candidate->facts;
	/* Only at its start can an agent fork a conversation that is another terminal's. */
	bool opened = is_just_opened(s, candidate->opened_at) &&
	              candidate->opened_at >= present->opened_at &&
	              (s->reading->clues.switched.is_start ||
	               !strv_has(&s->reading->clues.taken, candidate->parent));
	unsigned titled = weigh_title(s, f->name);
	unsigned shown = weigh_screen(
	        s, candidate, (opened && *present->facts.id) || titled ? 1 : EXCERPT_TELLING_BYTES);

	if (streq(f->id, present->facts.id) || (is_elsewhere && !shown))
		return;
	if (!f->prompted && !titled) {
		switching_offer_new(s, candidate->opened_at);
		return;
	}
	/* A fork that has had more turns shows its parent's last one above its own. */
	bool continues = shown == PROMPT_SHOWN + REPLY_SHOWN && *present->facts.id &&
	                 f->prompt_at > present->facts.prompt_at &&
	                 !same_text(candidate->turns[0].reply, present->turns[0].reply);
	unsigned points =
	        titled + shown + (opened ? JUST_OPENED : 0) + (continues ? CONTINUES_PRESENT : 0);
	bool is_level = points == s->points && *s->best.facts.id;
	/* Of copies of one history, the last to be opened is the likeliest. */
	bool is_copy = is_level && f->prompt_at == s->best.facts.prompt_at;

	if (points > s->points || (is_copy && candidate->opened_at > s->best.opened_at)) {
		s->is_tied &= is_copy;
		s->points = points;
		transcript_free(&s->best);
		s->best = *candidate;
		*candidate = (struct transcript){ 0 };
	} else {
		s->is_tied |= is_level && !is_copy;
	}
}

enum switch_outcome switching_outcome(const struct switching *s)
{
	const struct reading *r = s->reading;

	if (*s->best.facts.id)
		return s->is_tied ? SWITCH_NONE : SWITCH_TO_BEST;
	/* At its start, an agent may open an empty conversation on the way to the one it resumes.
	 */
	return s->saw_new && !s->present_is_shown && !r->clues.switched.is_start &&
	                       (*r->talk.facts.id || r->left_prompt_at)
	               ? SWITCH_TO_NEW
	               : SWITCH_NONE;
}
