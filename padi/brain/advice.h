/* brain/advice.h: from a quiet screen to a reading. Readings are made here alone. */
#pragma once
#include "padi/brain/brain.h"

/* A new episode, on this screen. */
void advice_begin(struct brain *b, const struct glance *screen);
