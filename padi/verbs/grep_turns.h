/* grep_turns.h: search the prompts and replies of one terminal's turns. It blocks. */
#pragma once
#include "padi/turns/turn_reader.h"
#include "padi/verbs/grep_scan.h"

/* Add matches until *out has as many as the query wants. Fails with ERR_RUNAWAY_PATTERN, or if a
 * turn cannot be read; the others are still searched. */
int grep_turns(struct turn_reader *turns, struct grep_scanner *s, struct grep_matches *out,
               struct error *err);
