/* wake_prelude.h: the text that a woken terminal starts with, from before its sleep or parking. */
#pragma once
#include "proto/store/layout.h"
#include "proto/wire/value.h"

/* Make a new store go on from where pty_spawn's arguments say. That draws the history, the image's
 * main screen, any alternate screen, and the notice. */
void wake_prelude_draw(value *args, struct store *store);
