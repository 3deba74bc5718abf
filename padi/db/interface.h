/* interface.h: what user interfaces keep with a terminal, stored as one MessagePack map.
 */
#pragma once
#include "proto/lib/error.h"
#include "proto/wire/pack.h"
#include "proto/wire/value.h"

/* Replace the fields that args has, and the time at which it was seen unless that is 0. A failure,
 * of kind "too-large", changes nothing. */
int interface_update(struct buf *stored, value *args, int64_t seen_at, struct error *err);
/* Add the fields to the open map. */
void interface_describe(struct bytes stored, struct pack *out);
