/* store_ref.h: a read-only mapping of a screen store that several threads can share. It is unmapped
 * when the last reference is dropped. */
#pragma once
#include "proto/store/reader.h"

struct store_ref {
	const struct store *store;
	atomic_size_t count;
};

/* Takes the mapping. */
static inline struct store_ref *store_ref_new(const struct store *store)
{
	struct store_ref *ref = xcalloc(1, sizeof *ref);

	ref->store = store;
	ref->count = 1;
	return ref;
}

/* Both accept NULL. */
static inline struct store_ref *store_ref_dup(struct store_ref *ref)
{
	if (ref)
		ref->count++;
	return ref;
}

static inline void store_ref_drop(struct store_ref *ref)
{
	if (!ref || --ref->count)
		return;
	store_unmap(ref->store);
	free(ref);
}
