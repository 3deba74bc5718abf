/* first_input_gate.h: a new terminal takes no scripted input until its shell has finished starting
 * and its agent is reading the keyboard. Earlier keys would go to a start-up file, or be lost. */
#pragma once
#include "padi/input/sender.h"

/* Returns 1 if the sender may type; else as sender_retry_or_fail does. */
int first_input_gate_check(struct sender *s, const struct input_snapshot *snap, struct error *err);
