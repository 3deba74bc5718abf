/* input.h: the queue of input for a PTY. It is in the store, so each byte is written exactly once
 * even if kaval is killed. Bytes are wiped once written. */
#pragma once
#include "proto/store/receipts.h"

size_t input_queued(const struct store *store);

/* The state of the line that the next key goes into. */
struct store_line input_line(const struct store *store);
/* Queue all of data, or return false if there is no room. In the same atomic step the receipt is
 * stored, unless its token is 0, and the store's line becomes *line. */
bool input_add(struct store *store, struct bytes data, enum input_source source,
               struct store_receipt receipt, const struct store_line *line);
/* Queue the reply to the query that ends at an offset, unless that query was answered before. */
void input_add_reply(struct store *store, uint64_t query_end, struct bytes answer);

/* Write until the PTY is full. Returns whether anything is left. */
bool input_flush(struct store *store, int store_fd, int master);
/* Apply the change that is recorded in input.intent, if a kill left one unfinished. */
void input_recover(struct store *store);
/* Forget the queue, and wipe it. */
void input_discard(struct store *store);
/* Give back the pages of an empty queue. */
void input_trim(struct store *store);
