/* join.h: the only two places where what was observed meets what was authored. */
#pragma once
#include "padi/authored/record.h"
#include "padi/sensors/observed.h"
#include "proto/wire/pack.h"

/* Add the fields of a Record to the open map. */
void join_describe(const struct record *r, const struct observed *o, struct pack *out);
/* Copy into the record what must outlast the process. */
void join_save(struct record *r, const struct observed *o);
