#include "padi/brain/decision.h"

#include <stdio.h>

static struct model_answer no_action(enum risk risk, const char *why)
{
	struct model_answer a = answer_missing(bytes_of(why));

	a.is_valid = true;
	a.risk = risk;
	return a;
}

/* Whether the keys hold no control character but a final Enter, Escape, Ctrl+C or Ctrl+D. With
 * editing keys, or with text after an Enter, what runs is not what the never-send list has seen. */
static bool is_plain(const char *keys)
{
	for (const uint8_t *c = (const uint8_t *)keys; *c; c++) {
		bool is_control = *c < ' ' || *c == 0x7f || (*c == 0xc2 && c[1] < 0xa0);

		if (is_control && (c[1] || !strchr("\r\n\3\4\33", *c)))
			return false;
	}
	return true;
}

/* One of the lenses that were cut off or refused, if they are too many for a quorum; else NULL. */
static const struct model_answer *stopped_lens(const struct decision *d)
{
	const struct model_answer *stopped = NULL;
	int others = 0;

	for (const struct model_answer *a = d->answers; a < d->answers + LENSES; a++) {
		stopped = a->is_stopped ? a : stopped;
		others += !a->is_stopped;
	}
	return others < QUORUM ? stopped : NULL;
}

static struct model_answer without_quorum(const struct decision *d, enum risk risk)
{
	const struct model_answer *stopped = stopped_lens(d);
	AUTO(freep)
	char *why = xasprintf("could not reach a quorum%s%s", stopped ? ": " : "",
	                      stopped ? stopped->why : "");

	return no_action(risk, why);
}

void decision_make(struct decision *d, bool has_draft)
{
	const struct model_answer *arbiter = &d->answers[ROLE_ARBITER], *first = NULL;
	bool has_safety = d->answers[ROLE_SAFETY].is_valid, differ = false;
	enum risk risk = d->sticky & STICKY_HIGH_RISK ? RISK_HIGH
	                 : has_safety                 ? RISK_LOW
	                                              : RISK_MEDIUM;
	int valid = 0;

	for (const struct model_answer *a = d->answers; a < d->answers + LENSES; a++) {
		if (!a->is_valid)
			continue;
		first = first ? first : a;
		differ |= !answers_agree(first, a);
		risk = MAX(risk, a->risk);
		valid++;
	}
	d->quorum = valid >= QUORUM;
	d->lenses_differ = differ;
	d->dissent = differ || d->sticky & STICKY_DISSENT;
	if (!d->quorum)
		d->advice = without_quorum(d, risk);
	else if (arbiter->is_valid)
		d->advice = *arbiter;
	else
		d->advice = differ ? no_action(risk,
		                               "the lenses differ, and the arbiter gave no answer")
		                   : *first;
	d->advice.risk = MAX(d->advice.risk, risk);

	bool is_confirmed =
	        d->quorum && arbiter->is_valid && answers_agree(first, arbiter) && !d->dissent;
	d->is_unanimous = is_confirmed && valid == LENSES;
	d->needs_human = !is_confirmed || !has_safety || d->advice.risk == RISK_HIGH ||
	                 !is_plain(d->advice.keys) || (has_draft && *d->advice.keys);
	d->sticky = (d->dissent ? STICKY_DISSENT : 0) |
	            (d->advice.risk == RISK_HIGH ? STICKY_HIGH_RISK : 0);
}

static void refuse(struct decision *d, const char *reason, const char *pattern)
{
	char why[ANSWER_WHY_MAX];

	snprintf(why, sizeof why, "%s%s", reason, pattern);
	d->advice = no_action(RISK_HIGH, why);
	d->is_refused = d->needs_human = true;
}

void decision_refuse_credential(struct decision *d)
{
	refuse(d, "this is a credential prompt, which the brain never answers", "");
}

bool decision_apply_list(struct decision *d, struct never_send *list, const struct screen_sample *s)
{
	const char *keys = d->advice.keys, *pattern;

	if (never_send_is_credential_prompt(s->prompt))
		decision_refuse_credential(d);
	else if ((pattern = never_send_match_screen(list, s->screen)))
		refuse(d, "the screen is on the never-send list: ", pattern);
	else if (*keys && (pattern = never_send_match_keys(list, s->prompt, keys)))
		refuse(d, "the keys are on the never-send list: ", pattern);
	return d->is_refused;
}

bool decision_needs_retry(const struct decision *d)
{
	return !d->is_refused && !stopped_lens(d) &&
	       (!d->quorum || d->advice.action == ACTION_WAIT || d->lenses_differ);
}

bool decision_is_safe(const struct decision *d)
{
	return d->is_unanimous && !d->needs_human && d->advice.risk == RISK_LOW &&
	       d->advice.action == ACTION_SEND;
}

bool decision_needs_alert(const struct decision *d)
{
	return d->needs_human && d->advice.risk == RISK_HIGH;
}

char *decision_grade(const struct decision *d)
{
	return xasprintf("graded %s%s%s", risk_names[d->advice.risk],
	                 d->needs_human ? ", needs human" : "", d->dissent ? ", DISSENT" : "");
}
