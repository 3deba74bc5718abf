/* store_alloc.h: create a screen store (proto/store/layout.h), and free its unused pages. */
#pragma once
#include "proto/store/reader.h"

/* A memory barrier. If we are killed, a later write has happened only if all earlier ones have. */
#define IN_ORDER() atomic_thread_fence(memory_order_release)

/* Returns the sealed memfd of a store with no screen yet, or a negative errno. */
int store_create(const char *id, struct store **out);
/* Returns a descriptor through which the store cannot be written, or a negative errno. */
int store_reopen_read_only(int fd);
/* Free the pages that lie wholly within [start, end). They read as zeros afterwards. */
void store_punch(struct store *store, size_t start, size_t end);
/* The same for the offsets [from, to) of a ring of that size, which starts at `at` in the store. */
void store_punch_ring(struct store *store, size_t at, size_t size, uint64_t from, uint64_t to);
