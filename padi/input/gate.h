/* input/gate.h: a new terminal takes no scripted input until its shell is out of the way and its
 * agent is reading the keyboard. What is typed sooner goes to a start-up file, or is dropped. */
#pragma once
#include "padi/input/sender.h"

/* Returns 1 if the sender may type; else as sender_stall does. */
int gate_pass(struct sender *s, const struct input_snapshot *v, struct error *err);
