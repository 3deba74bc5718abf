/* script.h: input from scripts, which is queued whole, once, and only if its conditions hold. */
#pragma once
#include "kaval/terminal.h"

/* Answers a pty_write or a pty_writeIf. */
void script_write(struct terminal *t, struct call *call);
/* The bytes in the store's queue, and those in the kernel's that a read would return. */
size_t script_unread(const struct terminal *t);
/* Whether the PTY reads whole lines with echo off, or that cannot be told. */
bool script_is_hidden(const struct terminal *t);
