/* git/patch.h: one file's unified diff, as git_getDiff gives it. */
#pragma once
#include "proto/wire/pack.h"

/* Add the fields for what git has printed. */
void patch_describe(struct bytes diff, const char *old_name, const char *new_name,
                    struct pack *out);
/* Append what git would print for a new file with this content. */
void patch_from_nothing(struct bytes content, struct buf *diff);
