/* pulse.h: when the sensors run unasked: as soon as kaval or a sensor says that a terminal has
 * stirred, and once a second while it has output. A terminal at rest costs nothing. */
#pragma once
#include "padi/fleet.h"

void pulse_start(struct member *m);
/* Look at a struct member on the loop's next turn, and tell its listeners. */
void pulse_stir(void *member);
/* kaval's `stirred` notification. */
void pulse_hear(value *news);
