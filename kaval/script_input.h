/* script_input.h: queue a script's input whole, at most once, and only if its conditions hold. */
#pragma once
#include "kaval/terminal.h"

/* Answers a pty_write or a pty_writeIf. */
void script_input_write(struct terminal *t, struct call *call);
/* The bytes in the store's queue, and those in the kernel's that a read would return. */
size_t script_input_unread(const struct terminal *t);
/* Whether the PTY reads whole lines with echo off, as for a password. True if that is unknown. */
bool script_input_is_hidden(const struct terminal *t);
