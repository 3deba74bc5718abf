/* hash.h: FNV-1a, for deriving names. It is not a cryptographic hash. */
#pragma once
#include "proto/lib/base.h"

static inline uint64_t hash_bytes(struct bytes data)
{
	uint64_t hash = 0xcbf29ce484222325U;

	for (size_t i = 0; i < data.len; i++)
		hash = (hash ^ data.ptr[i]) * 0x100000001b3U;
	return hash;
}
