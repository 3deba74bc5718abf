/* typing.h: the bytes for a request's text or keys. */
#pragma once
#include "proto/base/buf.h"
#include "proto/base/error.h"
#include "proto/screen/screen.h"
#include "proto/wire/value.h"

/* args are those of lifecycle_sendInput. Whether they could be encoded for any screen. */
int typing_check(value *args, struct error *err);
/* Whether the bytes depend on the screen's modes. */
bool typing_needs_modes(value *args);
int typing_encode(value *args, const struct screen_head *head, struct buf *out, bool *pasted_out,
                  struct error *err);
