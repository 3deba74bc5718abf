/* open_close.h: begin and end the record of a turn. */
#pragma once
#include "padi/turns/tracker.h"

/* No turn may be running. */
struct recent_turn *turn_open(struct tracker *k, int64_t started_at);
/* error may be NULL, and stands only if the turn has none. This raises the terminal's attention. */
void turn_close(struct tracker *k, struct recent_turn *recent, enum turn_outcome outcome,
                int64_t ended_at, const char *error);
/* Correct the outcome of a turn that has ended. */
void turn_amend_outcome(struct tracker *k, struct turn *turn, enum turn_outcome outcome);
