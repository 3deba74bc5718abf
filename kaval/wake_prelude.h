/* wake_prelude.h: the text that a woken terminal starts with, from before its sleep or parking. */
#pragma once
#include "proto/lib/buf.h"
#include "proto/wire/value.h"

/* Append the bytes that draw the prelude, from pty_spawn's arguments: the history, the image's main
 * screen, any alternate screen, and the notice. */
void wake_prelude_draw(value *args, struct buf *out);
