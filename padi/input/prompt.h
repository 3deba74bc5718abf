/* input/prompt.h: whether a shell with kolu's hook is reading a command, by its marks. */
#pragma once
#include "padi/input/sight.h"

/* An Enter with no new prompt after it has begun a command, or a line that goes on. */
bool prompt_is_left(const struct sight *v);
bool prompt_is_drawn(const struct sight *v);
/* A shell that is still handling a key, such as C-c, would throw away the start of a line. */
bool prompt_awaits_echo(const struct sight *v);

/* Append the keys that run a command there. */
void prompt_encode(const struct sight *v, struct bytes command, struct buf *out);
