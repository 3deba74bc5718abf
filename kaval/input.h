/* input.h: input on its way to a PTY. It waits in the store, so each byte is written exactly once
 * whenever kaval is killed, and it is wiped once written. */
#pragma once
#include "proto/store/receipts.h"

size_t input_queued(const struct store *store);

/* Queue all of data, or return false if there is no room. The receipt, if its token is not 0, is
 * filed in the same step. */
bool input_add(struct store *store, struct bytes data, enum input_source source,
               struct store_receipt receipt);
/* The line that the next key goes into. */
struct store_line input_line(const struct store *store);
/* As input_add, and the store's line becomes *line in that step. */
bool input_type(struct store *store, struct bytes data, enum input_source source,
                struct store_receipt receipt, const struct store_line *line);
/* Queue the answer to the query that ends at an offset, unless that has been done. */
void input_add_reply(struct store *store, uint64_t query_end, struct bytes answer);

/* Write until the PTY is full. Returns whether anything is left. */
bool input_flush(struct store *store, int store_fd, int master);
/* Finish what a predecessor was doing when it was killed. */
void input_recover(struct store *store);
/* Forget the queue, and wipe it. */
void input_discard(struct store *store);
/* Give back the pages of an empty queue. */
void input_trim(struct store *store);
