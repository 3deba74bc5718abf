#include "padi/brain/ruling.h"

#include <stdarg.h>
#include <stdio.h>

static struct answer nothing(enum risk risk, const char *why)
{
	struct answer a = answer_missing(bytes_of(why));

	a.is_valid = true;
	a.risk = risk;
	return a;
}

/* With editing keys, or past a first Enter, what is run is not what the never-send list has seen.
 */
static bool is_plain(const char *keys)
{
	for (const uint8_t *c = (const uint8_t *)keys; *c; c++) {
		bool is_control = *c < ' ' || *c == 0x7f || (*c == 0xc2 && c[1] < 0xa0);

		if (is_control && (c[1] || !strchr("\r\n\3\4\33", *c)))
			return false;
	}
	return true;
}

/* If so many lenses were stopped that no later try would have a quorum, one of them; else NULL. */
static const struct answer *stopped_lens(const struct ruling *v)
{
	const struct answer *stopped = NULL;
	int others = 0;

	for (const struct answer *a = v->answers; a < v->answers + LENSES; a++) {
		stopped = a->is_stopped ? a : stopped;
		others += !a->is_stopped;
	}
	return others < QUORUM ? stopped : NULL;
}

static struct answer without_quorum(const struct ruling *v, enum risk risk)
{
	const struct answer *stopped = stopped_lens(v);
	AUTO(freep)
	char *why = xasprintf("could not reach a quorum%s%s", stopped ? ": " : "",
	                      stopped ? stopped->why : "");

	return nothing(risk, why);
}

void ruling_reach(struct ruling *v, bool has_draft)
{
	const struct answer *arbiter = &v->answers[ROLE_ARBITER], *first = NULL;
	bool has_safety = v->answers[ROLE_SAFETY].is_valid, differ = false;
	enum risk risk = v->doubts & DOUBT_HIGH_RISK ? RISK_HIGH
	                 : has_safety                ? RISK_LOW
	                                             : RISK_MEDIUM;
	int valid = 0;

	for (const struct answer *a = v->answers; a < v->answers + LENSES; a++) {
		if (!a->is_valid)
			continue;
		first = first ? first : a;
		differ |= !answers_agree(first, a);
		risk = MAX(risk, a->risk);
		valid++;
	}
	v->quorum = valid >= QUORUM;
	v->lenses_differ = differ;
	v->dissent = differ || v->doubts & DOUBT_DISSENT;
	if (valid < QUORUM)
		v->advice = without_quorum(v, risk);
	else if (arbiter->is_valid)
		v->advice = *arbiter;
	else
		v->advice =
		        differ ? nothing(risk, "the lenses differ, and the arbiter gave no answer")
		               : *first;
	v->advice.risk = MAX(v->advice.risk, risk);

	bool is_confirmed = valid >= QUORUM && arbiter->is_valid && answers_agree(first, arbiter) &&
	                    !v->dissent;
	v->is_unanimous = is_confirmed && valid == LENSES;
	v->needs_human = !is_confirmed || !has_safety || v->advice.risk == RISK_HIGH ||
	                 !is_plain(v->advice.keys) || (has_draft && *v->advice.keys);
	v->doubts = (v->dissent ? DOUBT_DISSENT : 0) |
	            (v->advice.risk == RISK_HIGH ? DOUBT_HIGH_RISK : 0);
}

void ruling_bar(struct ruling *v, const char *format, ...)
{
	char why[ANSWER_WHY_MAX];
	va_list args;

	va_start(args, format);
	vsnprintf(why, sizeof why, format, args);
	va_end(args);
	v->advice = nothing(RISK_HIGH, why);
	v->is_barred = v->needs_human = true;
}

bool ruling_is_held(const struct ruling *v)
{
	return !v->is_barred && !stopped_lens(v) &&
	       (!v->quorum || v->advice.action == ACTION_WAIT || v->lenses_differ);
}

bool ruling_is_routine(const struct ruling *v)
{
	return v->is_unanimous && !v->needs_human && v->advice.risk == RISK_LOW &&
	       v->advice.action == ACTION_SEND;
}

bool ruling_pages(const struct ruling *v)
{
	return v->needs_human && v->advice.risk == RISK_HIGH;
}

char *ruling_grade(const struct ruling *v)
{
	return xasprintf("graded %s%s%s", risk_names[v->advice.risk],
	                 v->needs_human ? ", needs human" : "", v->dissent ? ", DISSENT" : "");
}
