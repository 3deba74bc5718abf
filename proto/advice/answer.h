/* answer.h: parses one model's answer. padi and kolu-committee both treat its text as untrusted. */
#pragma once
#include "proto/lib/base.h"

/* The first three roles are the lenses. */
enum role { ROLE_OPERATOR, ROLE_SKEPTIC, ROLE_SAFETY, ROLE_ARBITER, ROLES, LENSES = ROLE_ARBITER };
enum answer_action { ACTION_NONE, ACTION_WAIT, ACTION_SEND };
enum risk { RISK_LOW, RISK_MEDIUM, RISK_HIGH };
extern const char *const role_names[ROLES], *const action_names[], *const risk_names[];

enum { ANSWER_TEXT_MAX = 16 * KIB, ANSWER_KEYS_MAX = 1024, ANSWER_WHY_MAX = 600, QUORUM = 2 };

/* Zero-initialised is an invalid answer. */
struct model_answer {
	bool is_valid;
	bool is_stopped; /* the model was cut off or refused, so asking again is of no use */
	enum answer_action action;
	enum risk risk;
	char keys[ANSWER_KEYS_MAX + 1]; /* empty unless the action is ACTION_SEND */
	char why[ANSWER_WHY_MAX + 1];   /* printable; for an invalid answer, what is wrong */
};

/* A valid text is one JSON object, bare or in a Markdown code fence. */
struct model_answer answer_parse(struct bytes text);
/* An invalid answer, with that reason. */
struct model_answer answer_missing(struct bytes why);
/* Whether two valid answers have the same action and keys. */
bool answers_agree(const struct model_answer *a, const struct model_answer *b);
