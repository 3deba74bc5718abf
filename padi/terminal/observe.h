/* observe.h: when the sensors run unasked: as soon as kaval or a sensor says that a terminal has
 * stirred, and once a second while it has output. A terminal at rest costs nothing. */
#pragma once
#include "padi/terminal/terminal.h"

void pulse_start(struct terminal *t);
/* Look at a struct terminal on the loop's next turn, and tell its listeners. */
void terminal_observe_soon(void *terminal);
/* kaval's `stirred` notification. */
void pulse_hear(value *news);
