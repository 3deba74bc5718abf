/* Any pattern over any output, which follows it after a NUL: a wait finds what one match of the
 * whole text finds, however the output is cut. */
#include <stdio.h>

#include "test/support/match_check.h"

enum { PATTERN_MAX = 40, OUTPUT_MAX = 400 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const uint8_t *nul = size ? memchr(data, 0, MIN(size, PATTERN_MAX)) : NULL;

	if (!nul)
		return 0;
	size_t len = MIN(size - (size_t)(nul + 1 - data), OUTPUT_MAX);
	struct match_case c = { (const char *)data, { nul + 1, len }, size % 3 ? 0 : len / 3 };
	const char *problem = match_case_check(&c, 1 + size % 7, size);

	if (problem) {
		fprintf(stderr, "%s\n", problem);
		abort();
	}
	return 0;
}
