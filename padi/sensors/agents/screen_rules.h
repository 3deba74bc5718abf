/* screen_rules.h: apply a definition's rules to a title or a screen.
 *
 * Of the rules that give a state, the first that matches decides. If the patterns take too long,
 * the result is unknown, as the one that was given up might have matched. */
#pragma once
#include "padi/sensors/agents/viewport.h"
#include "proto/agents/definition.h"

/* The CPU time that one reading of a title, a screen, a box or a dialog may take. */
#define SCREEN_RULES_BUDGET ((struct regex_budget){ .left_us = 10000 })

/* *out starts zeroed. */
void screen_rules_read_title(const struct definition *definition, const char *title,
                             struct state_report *out);
void screen_rules_read_controls(const struct definition *definition, const struct viewport *v,
                                struct state_report *out);

struct box_report {
	enum agent_box box;
	const char *rule; /* that said so, or that was too slow; else NULL */
};
struct box_report screen_rules_read_box(const struct definition *definition,
                                        const struct viewport *v);
/* The last match of the first `reply` rule that has one. If none has, it is the whole screen, and
 * *is_cut is set. The caller frees. */
char *screen_rules_read_reply(const struct definition *definition, const struct viewport *v,
                              bool *is_cut);
/* Whether a question that the agent has reported says nothing of what it asks. */
bool screen_rules_is_vague(const struct definition *definition, const char *question);
