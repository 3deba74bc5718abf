/* send_gate.h: the only code that types a reading's keys. It also arms and disarms the brain.
 *
 * A send starts when a user accepts a reading, or when an armed brain has a safe one. It then takes
 * three steps, any of which can stop it:
 *
 *   1. On a thread, check the reading against the never-send list as it is now.
 *   2. Write to the audit that the keys are about to be sent.
 *   3. Have kaval type them. In the same step, kaval checks that the screen is the one that was
 *      read, that no person has typed since, and that the terminal is not reading with echo off.
 *
 * The reading is `sending` meanwhile. It ends as `sent`, as `unconfirmed` if the keys may have been
 * typed, or else as `offered` again. A brain sends one reading at a time. */
#pragma once
#include "padi/brain/brain_state.h"

/* These two answer the call. */
void send_gate_accept(struct brain *b, struct call *call);
void send_gate_arm(struct brain *b, struct call *call);
/* This also cancels an arming that is under way. */
void send_gate_disarm(struct brain *b, const char *why);
/* If the brain is armed and its newest reading is safe, send that, as soon as the rate allows. */
void send_gate_try_armed(struct brain *b);
/* Add the terminal's new input to the audit, and disarm the brain if a person has typed. */
void send_gate_sync_inputs(struct brain *b);
