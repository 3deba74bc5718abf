/* summary.h: parts of a Record, formatted in a few words. Each appends printable text, or
 * nothing. */
#pragma once
#include "proto/lib/buf.h"
#include "proto/wire/value.h"

/* 3f2a9c10 [build] */
void summary_terminal(value *record, struct buf *out);
/* kolu·main */
void summary_repository(value *record, struct buf *out);
/* claude · working */
void summary_agent(value *record, struct buf *out);
