/* store.h: making a screen store, and giving its pages back. */
#pragma once
#include "proto/store/reader.h"

/* Keeps the stores before it ahead of the stores after it, as a successor will find them. */
#define IN_ORDER() atomic_thread_fence(memory_order_release)

/* Returns the sealed memfd of a store with no screen yet, or a negative errno. */
int store_create(const char *id, struct store **out);
/* Returns a descriptor through which the store cannot be written, or a negative errno. */
int store_reopen_read_only(int fd);
/* Free the pages that lie wholly within [start, end). They read as zeros afterwards. */
void store_punch(struct store *store, size_t start, size_t end);
