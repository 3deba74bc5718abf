/* ui_state.h: the fields that user interfaces store with a terminal, such as its theme and its
 * place on the canvas. They are kept as one MessagePack map, which padi does not interpret. */
#pragma once
#include "proto/lib/error.h"
#include "proto/wire/pack.h"
#include "proto/wire/value.h"

/* Replace the fields that args has, and set seenAt unless seen_at is 0. A failure, which is
 * ERR_TOO_LARGE, changes nothing. */
int ui_state_update(struct buf *stored, value *args, int64_t seen_at, struct error *err);
/* Add the fields to the map that is open in out. */
void ui_state_describe(struct bytes stored, struct pack *out);
/* 0 if it has never been seen. */
int64_t ui_state_seen_at(struct bytes stored);
