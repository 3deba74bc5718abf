/* turn_wait.h: hold a call that reads a terminal's turns until their record is up to date. */
#pragma once
#include "padi/turns/turns.h"

/* Calls `then` with the terminal that the call's `id` names, after a few seconds at most. If there
 * is no such terminal, it fails the call instead. */
void turn_wait(struct call *call, void (*then)(struct call *call, struct terminal *t));
