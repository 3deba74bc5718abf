#include "padi/brain/advice.h"

#include <inttypes.h>

#include "padi/base/text.h"
#include "padi/brain/committee.h"
#include "padi/brain/gate.h"
#include "padi/link/kaval.h"
#include "proto/advice/setup.h"
#include "proto/lib/clock.h"

/* A held decision is asked again after 4 times quiet_ms, and then after 16 times. */
enum { ASKS_MAX = 3, BACK_OFF_SHIFT = 2, KAVAL_MS = 8000, MEETINGS_AT_ONCE = 8, CROWDED_MS = 250 };

struct consultation {
	struct brain *brain;
	struct reading *reading;
	char *goal;
	int64_t tokens_today;
	bool is_hidden;
};

struct paging {
	struct brain *brain;
	int64_t number;
	char *message;
	int ways;
};

static int meetings;

static int page_now(void *context, struct error *err)
{
	AUTO(config_free) struct config config = { 0 };
	struct paging *p = context;

	config_load(&config);
	p->ways = committee_page(&config, p->message, err);
	return MIN(p->ways, 0);
}

static void on_paged(void *context, const struct error *err)
{
	AUTO(freep) struct paging *p = context;

	if (err)
		brain_note(p->brain, "failed", "could not page for reading %" PRId64 ": %s",
		           p->number, err->message);
	else if (p->ways)
		brain_note(p->brain, "paged", "paged for reading %" PRId64, p->number);
	free(p->message);
}

static void page(struct brain *b, const struct reading *r)
{
	const struct terminal *t = terminal_find(b->id);
	struct paging *p = xcalloc(1, sizeof *p);
	AUTO(freep) char *grade = ruling_grade(&r->ruling);

	b->advice.has_paged = true;
	*p = (struct paging){ .brain = b, .number = r->number };
	p->message = xasprintf("%.8s %s: reading %" PRId64 ", %s: %s\n", b->id,
	                       t && terminal_record(t)->name ? terminal_record(t)->name : "",
	                       r->number, grade, r->ruling.advice.why);
	job_spawn(page_now, on_paged, p);
}

/* On a thread of its own. A screen that is barred never leaves padi. */
static int deliberate(void *context, struct error *err)
{
	struct consultation *c = context;
	struct reading *r = c->reading;
	AUTO(config_free) struct config config = { 0 };
	AUTO(never_free) struct never *never = advice_setup(&config, err);
	if (!never)
		return -1;
	int64_t cap = config.values[CONFIG_COMMITTEE_DAILY_TOKENS].number;

	if (c->is_hidden)
		ruling_bar(&r->ruling, "%s", GATE_CREDENTIAL);
	if (c->is_hidden || gate_bars(never, &r->glance, &r->ruling))
		return 0;
	if (c->tokens_today >= cap)
		return FAIL(err, ERR_CAPPED,
		            "today's cap of %" PRId64
		            " tokens is spent; it is daily_tokens under [committee]",
		            cap);
	if (committee_consult(&config, c->goal, &r->glance, &r->ruling, &r->tokens, err) < 0)
		return -1;
	ruling_reach(&r->ruling, r->glance.has_draft);
	gate_bars(never, &r->glance, &r->ruling);
	return 0;
}

static void conclude(struct consultation *c)
{
	struct brain *b = c->brain;

	meetings--;
	b->advice.is_busy = false;
	brain_changed(b);
	if (c->reading)
		reading_free(c->reading);
	free(c->goal);
	free(c);
	if (b->advice.is_due)
		timer_start(&b->advice.timer, 0);
}

static void on_recorded(void *context, const struct error *err)
{
	struct consultation *c = context;
	struct brain *b = c->brain;
	struct reading *r = c->reading;
	const struct reading *last = TAILQ_LAST(&b->readings, readings);
	bool is_still_barred = last && last->ruling.is_barred &&
	                       streq(last->ruling.advice.why, r->ruling.advice.why);

	brain_set_problem(b, err ? err->message : NULL);
	if (!err) {
		brain_offer(b, r);
		c->reading = NULL;
	}
	if (!err && r->episode == b->episode) {
		if (ruling_pages(&r->ruling) && !b->advice.has_paged && !is_still_barred)
			page(b, r);
		if (ruling_is_held(&r->ruling) && b->advice.asks < ASKS_MAX)
			timer_start(&b->advice.timer,
			            b->follow.watcher.quiet_ms << BACK_OFF_SHIFT * b->advice.asks);
		gate_consider(b);
	}
	conclude(c);
}

/* Its number is on the disk before anyone sees it, so that no later padi gives it to another. */
static void on_deliberated(void *context, const struct error *err)
{
	struct consultation *c = context;
	struct brain *b = c->brain;
	struct reading *r = c->reading;

	if (err) {
		AUTO(freep)
		char *problem = xasprintf("no reading: %s. `kolu brain watch %.8s` tries again",
		                          err->message, b->id);

		if (!same_text(b->problem, problem))
			brain_note(b, "failed", "%s", problem);
		brain_set_problem(b, problem);
		conclude(c);
		return;
	}
	r->number = ++b->standing.last_number;
	r->at = clock_epoch_ms();
	b->standing.tokens += r->tokens;
	b->standing.hash = r->glance.hash;
	b->standing.gist = r->glance.gist;
	b->standing.doubts = r->ruling.doubts;

	AUTO(freep) char *grade = ruling_grade(&r->ruling);
	AUTO(freep)
	char *text =
	        xasprintf("reading %" PRId64 ", %s: %s", r->number, grade, r->ruling.advice.why);
	const char *keys = *r->ruling.advice.keys ? r->ruling.advice.keys : NULL;
	brain_record(b,
	             (struct entry){ .kind = "reading",
	                             .text = text,
	                             .number = r->number,
	                             .keys = keys,
	                             .spent = r->tokens },
	             on_recorded, c);
}

static void on_mode_known(void *context, struct kaval_answer *answer)
{
	struct consultation *c = context;

	c->is_hidden = value_bool(answer->result, "hidden");
	if (answer->err)
		on_deliberated(c, answer->err);
	else
		job_spawn(deliberate, on_deliberated, c);
}

static unsigned earlier_doubts(const struct brain *b, uint64_t gist)
{
	unsigned doubts = b->standing.gist == gist ? b->standing.doubts : 0;
	const struct reading *r;

	TAILQ_FOREACH(r, &b->readings, entry)
		doubts |= r->glance.gist == gist ? r->ruling.doubts : 0;
	return doubts;
}

static void consult(void *context)
{
	struct brain *b = context;

	if (b->advice.episode != b->episode) { /* it was sent, or the watch has ended */
		b->advice.is_due = false;
		return;
	}
	b->advice.is_due = b->advice.is_busy;
	if (b->advice.is_busy)
		return;
	if (meetings == MEETINGS_AT_ONCE) {
		timer_start(&b->advice.timer, CROWDED_MS);
		return;
	}
	struct consultation *c = xcalloc(1, sizeof *c);

	*c = (struct consultation){ b, xcalloc(1, sizeof *c->reading), xstrdup(b->standing.goal),
		                    brain_db_tokens_today(), false };
	c->reading->ruling.doubts = earlier_doubts(b, b->advice.glance.gist);
	c->reading->episode = b->episode;
	c->reading->glance = glance_dup(&b->advice.glance);
	meetings++;
	b->advice.asks++;
	b->advice.is_busy = true;
	brain_changed(b);
	kaval_call_on(VERB_PTY_UNREAD, b->id, KAVAL_MS, on_mode_known, c);
}

void advice_begin(struct brain *b, const struct glance *screen)
{
	if (!b->advice.timer.event)
		timer_init(&b->advice.timer, consult, b);
	/* To open a terminal in another window may rewrap and redraw it, and settles no doubt. */
	const struct glance *last = &b->advice.glance;
	bool was_only_resized =
	        last->hash && last->size != screen->size && last->inputs == screen->inputs;
	uint64_t gist = was_only_resized || last->hash == screen->hash ? last->gist : screen->gist;

	glance_free(&b->advice.glance);
	b->advice.glance = glance_dup(screen);
	b->advice.glance.gist = gist;
	b->advice.episode = ++b->episode;
	b->advice.asks = 0;
	b->advice.has_paged = false;
	timer_start(&b->advice.timer, 0);
	brain_changed(b);
}
