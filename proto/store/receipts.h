/* receipts.h: whether a sender's input was queued. Processes other than kaval may use this only
 * after the terminal has ended, when the receipts no longer change. */
#pragma once
#include "proto/store/layout.h"

const struct store_receipt *receipt_find(const struct store *store, int64_t token);
const struct store_receipt *receipt_oldest(const struct store *store);
/* Whether a receipt filed within the last age_ms could have been pushed out by newer ones. */
bool receipt_may_be_lost(const struct store *store, int64_t age_ms);
