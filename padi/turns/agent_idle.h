/* agent_idle.h: whether an agent can be ended now and resumed later, with nothing lost. */
#pragma once
#include "padi/turns/tracker.h"

enum agent_idle {
	IDLE_YES,
	IDLE_SETTLING, /* nobody need act: a turn's record is closing, or keys have just come */
	IDLE_STARTING, /* it is not ready, its state is unknown, or it is suspended */
	IDLE_TURN,
	IDLE_DIALOG, /* or a menu in place of its input box */
	IDLE_DRAFT,
	IDLE_BACKGROUND,
	IDLE_NEVER, /* there is no agent, or it could not be resumed */
};

/* By the sensors' last run, and the tracker's last update. With IDLE_NEVER, *err says why. Queued
 * prompts do not count, as they outlast the agent. Only the passing of time may end IDLE_SETTLING;
 * the terminal's listeners are called when any other may have ended, except that an edit of a draft
 * is seen within a second. */
enum agent_idle agent_idle_check(struct terminal *t, struct error *err);
/* What is waited for, as the wire names it. */
const char *agent_idle_name(enum agent_idle idle);
