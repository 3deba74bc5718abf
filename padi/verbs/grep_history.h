/* grep_history.h: search all of one terminal's history and its screen. It blocks. */
#pragma once
#include "padi/verbs/grep_scan.h"

/* s has begun. A long history is shared out among that many threads, including the caller's. Fails
 * as grep_scan does. */
int grep_history(struct grep_scanner *s, size_t threads, struct grep_matches *out,
                 struct error *err);
