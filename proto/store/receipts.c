#include "proto/store/receipts.h"

#include "proto/lib/clock.h"

const struct store_receipt *receipt_find(const struct store *store, int64_t token)
{
	for (size_t i = 0; token && i < STORE_RECEIPTS; i++)
		if (store->input.receipts[i].token == token)
			return &store->input.receipts[i];
	return NULL;
}

const struct store_receipt *receipt_oldest(const struct store *store)
{
	const struct store_receipt *all = store->input.receipts, *oldest = all;

	for (size_t i = 1; i < STORE_RECEIPTS; i++)
		if (all[i].monotonic_ms < oldest->monotonic_ms)
			oldest = &all[i];
	return oldest;
}

bool receipt_may_be_lost(const struct store *store, int64_t age_ms)
{
	const struct store_receipt *oldest = receipt_oldest(store);

	return oldest->token && clock_now_ms() - oldest->monotonic_ms <= age_ms;
}
