/* decision.h: combines the models' answers by the rules in docs/brain.md. The rules are code, not
 * part of a prompt, so no text on a screen can change them. Any thread may call these functions. */
#pragma once
#include "padi/brain/screen_sample.h"
#include "proto/advice/answer.h"
#include "proto/advice/never_send.h"

/* Findings that still count in later readings of the same screen. These values are stored. */
enum sticky_finding { STICKY_DISSENT = 1, STICKY_HIGH_RISK = 2 };

struct decision {
	unsigned sticky; /* enum sticky_finding, from this reading or an earlier one */
	struct model_answer answers[ROLES];
	struct model_answer advice; /* always valid; its risk is the highest that any model gave */
	bool quorum, needs_human;
	bool lenses_differ; /* in this reading */
	bool dissent;       /* in this reading or an earlier one */
	bool is_unanimous;  /* all four models answered, and agreed */
	bool is_refused;    /* the advice then has no keys, and says why */
};

/* Fill in the rest of *d from d->answers and d->sticky. */
void decision_make(struct decision *d, bool has_draft);
/* Refuse the reading if the screen asks for a credential, or if the screen or the keys are on the
 * never-send list. Returns d->is_refused. */
bool decision_apply_list(struct decision *d, struct never_send *list,
                         const struct screen_sample *s);
void decision_refuse_credential(struct decision *d);

/* Whether to ask about the same screen again later. */
bool decision_needs_retry(const struct decision *d);
/* Whether an armed brain may send the keys by itself. */
bool decision_is_safe(const struct decision *d);
bool decision_needs_alert(const struct decision *d);
/* A text such as "graded medium, needs human". The caller frees it. */
char *decision_grade(const struct decision *d);
