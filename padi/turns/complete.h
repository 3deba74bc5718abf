/* complete.h: finish the record of a turn that has ended, and write it to the log. Its diff is
 * made, and for a program without a transcript its prompt and reply are read from the output.
 *
 * The last few turns stay in memory once they are written. If the disk fails, so do more. */
#pragma once
#include "padi/turns/tracker.h"

/* Call it on each update. It moves turns from STAGE_RECORDED on. */
void complete_update(struct tracker *k);
/* Whether a turn has ended whose record is not complete yet. */
bool complete_is_pending(const struct tracker *k);
