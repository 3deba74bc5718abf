/* notify.h: run `[notify] command` once for each time that a terminal comes to need a person.
 *
 * The attention must last for a moment first, so a finish that `kolu ask` has collected, or that a
 * queued prompt follows, is not announced. What has been announced is part of the stored state, so
 * a new padi announces just what it finds to be new. */
#pragma once
#include "padi/turns/tracker.h"

/* Call it on each update, after attention_update. */
void notify_update(struct tracker *k);
