/* unit.h: cmocka with the headers it needs first, and seeded randomness. */
#pragma once
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "proto/lib/base.h"

#define TEST(name) static void name(void **state UNUSED)

/* A number below n, from a generator that the test seeds. */
static inline uint32_t random_below(uint64_t *seed, uint32_t n)
{
	*seed = *seed * 6364136223846793005U + 1442695040888963407U;
	return (uint32_t)(*seed >> 33) % n;
}
