/* turn_wait.h: hold a call that reads a terminal's turns until their record is up to date. */
#pragma once
#include "padi/turns/turns.h"

typedef void turn_waited(struct call *call, struct terminal *t);
/* Calls `then` with the terminal that the call's `id` names, after a few seconds at most. If there
 * is no such terminal, it fails the call instead. */
void turn_wait(struct call *call, turn_waited *then);
/* The same, but it waits only until it is known whether the terminal has its agent still. */
void turn_wait_for_agent(struct call *call, turn_waited *then);
