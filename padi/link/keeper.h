/* link/keeper.h: see to it that a keeper runs. */
#pragma once
#include "proto/endpoint/root.h"

/* changed is called when either of the two facts below does, and whenever a worker is ready. */
void keeper_watch_start(struct root *root, void (*changed)(void));

/* For a padi that is leaving. */
void keeper_start_no_more(void);

/* Whether a keeper holds every terminal, and has passed us a copy. */
bool keeper_is_ready(void);
/* Why the last keeper did not start, or NULL. */
const char *keeper_problem(void);

/* Ask the keeper to end itself and its worker, and start no other. Fails if that cannot be asked;
 * else done follows, with failure NULL if they have ended. */
int keeper_stop(void (*done)(const char *failure), struct error *err);
