/* turn_wait.h: hold a call until the record of a terminal's turns is up to date, or saved. */
#pragma once
#include "padi/turns/turns.h"

typedef void turn_waited(struct call *call, struct terminal *t);
/* Calls `then` with the terminal that the call's `id` names, after a few seconds at most. If there
 * is no such terminal, it fails the call instead. */
void turn_wait(struct call *call, turn_waited *then);
/* The same, but it waits only until it is known whether the terminal has its agent still. */
void turn_wait_for_agent(struct call *call, turn_waited *then);
/* Calls `then` once what has changed in the terminal's tracker is saved, or has failed to be. This
 * waits for as long as the disk takes. */
void turn_wait_for_save(struct call *call, turn_waited *then);
