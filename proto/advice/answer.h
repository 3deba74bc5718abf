/* answer.h: what one member of the committee answers. A model wrote it, so nothing is taken on
 * trust. */
#pragma once
#include "proto/lib/base.h"

enum role { ROLE_OPERATOR, ROLE_SKEPTIC, ROLE_SAFETY, ROLE_ARBITER, ROLES, LENSES = ROLE_ARBITER };
enum action { ACTION_NONE, ACTION_WAIT, ACTION_SEND };
enum risk { RISK_LOW, RISK_MEDIUM, RISK_HIGH };
extern const char *const role_names[ROLES], *const action_names[], *const risk_names[];

enum { ANSWER_TEXT_MAX = 16 * KIB, ANSWER_KEYS_MAX = 1024, ANSWER_WHY_MAX = 600, QUORUM = 2 };

/* Zero-initialised is no valid answer. */
struct answer {
	bool is_valid;
	bool is_stopped; /* the model was cut off or refused, so asking again is of no use */
	enum action action;
	enum risk risk;
	char keys[ANSWER_KEYS_MAX + 1]; /* empty unless the action is to send */
	char why[ANSWER_WHY_MAX + 1];   /* fit to print. Of one that is not valid: what is wrong */
};

/* One JSON object, bare or in a code fence. */
struct answer answer_parse(struct bytes text);
struct answer answer_missing(struct bytes why);
/* Whether two valid ones would do the same. */
bool answers_agree(const struct answer *a, const struct answer *b);
