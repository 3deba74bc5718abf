/* special_rows.h: the few rows of a transcript that no rule can read, as their meaning depends on
 * earlier rows, or must be put together from their text. */
#pragma once
#include "padi/sensors/agents/transcript.h"

/* Sees each row before the rules do, if the definition has a `reader`. at is the row's time.
 * Returns true to keep the row from the rules. */
bool special_rows_read(const struct definition *definition, struct transcript *t, const json_t *row,
                       int64_t at);
