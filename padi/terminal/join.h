/* join.h: the only two places where what sensors observe is combined with a record. */
#pragma once
#include "padi/db/record.h"
#include "padi/sensors/observed.h"
#include "proto/wire/pack.h"

/* Add the fields of a Record to the open map. */
void join_describe(const struct record *r, const struct observed *o, struct pack *out);
/* Copy into the record what must outlast the process. Returns whether that changes what a wake
 * would do. An agent that has gone stays in the record: see resume_state.h. */
bool join_save(struct record *r, const struct observed *o);
