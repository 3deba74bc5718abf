/* prelude.h: what a woken terminal shows of its earlier life. */
#pragma once
#include "proto/lib/buf.h"
#include "proto/wire/value.h"

/* Append the bytes that draw it, from pty_spawn's arguments: the history, the image's main screen,
 * any alternate screen, and the notice. */
void prelude_draw(value *args, struct buf *out);
