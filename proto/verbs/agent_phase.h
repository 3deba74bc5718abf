/* agent_phase.h: the three groups of agent states that waits and watches select by. */
#pragma once
#include "proto/lib/error.h"

/* Bits, so that a set of them is an unsigned. An unknown state is in no phase. */
enum phase { PHASE_NONE, PHASE_WORKING = 1, PHASE_AWAITING = 2, PHASE_WAITING = 4 };

const char *phase_name(enum phase phase);
/* state is a Record's agent.state. */
enum phase phase_of_state(struct bytes state);
/* Add a comma list of names to *set. Letter case and spaces are ignored. */
int phase_parse(struct bytes list, unsigned *set, struct error *err);
