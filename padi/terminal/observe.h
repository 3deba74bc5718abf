/* observe.h: run a terminal's sensors, and decide when they run by themselves: as soon as kaval or
 * a sensor reports a change, and once a second while there is output. An idle terminal costs
 * nothing. */
#pragma once
#include "padi/terminal/terminal.h"

/* Run the sensors now. */
void terminal_observe(struct terminal *t);
/* On the loop's next turn, run them, save what a wake needs, and call the terminal's listeners. */
void terminal_observe_soon(struct terminal *t);
/* The same for each terminal in kaval's `stirred` notification. */
void terminals_observe_soon(value *notification);
/* The same for each active terminal. */
void terminals_observe_all_soon(void *context);
