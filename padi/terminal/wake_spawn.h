/* wake_spawn.h: give a terminal that has no process a new one, with its history. */
#pragma once
#include "padi/terminal/wake_state.h"

/* The wake stays queued if it cannot spawn yet, and is finished if it never can. */
void wake_spawn_begin(struct wake *w, struct terminal *t);
