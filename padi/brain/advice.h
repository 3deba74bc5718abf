/* advice.h: makes the readings of a screen. Each reading takes these steps:
 *
 *   1. Wait for one of the slots that all brains share.
 *   2. Ask kaval whether the terminal reads a line with echo off, as at a password prompt.
 *   3. On a thread: load the config, check the screen, ask the committee, and check the keys.
 *   4. Write the reading to the audit.
 *   5. Offer it. As the decision requires, send an alert, schedule a retry, or send the keys. */
#pragma once
#include "padi/brain/brain_state.h"

/* Start a new generation, with a reading of this screen. Copies *screen. */
void advice_begin(struct brain *b, const struct screen_sample *screen);
