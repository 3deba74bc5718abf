/* edition.h: how far a checkout's changes have come, for those who read it themselves.
 */
#pragma once
#include <stdint.h>

/* Zero-initialised is no checkout. No number is used twice, not even by the next padi. */
struct edition {
	const char *top;       /* borrowed; NULL in a bare repository */
	int64_t version;       /* another after each scan, and when the upstream moves */
	int64_t index_version; /* another when the index, HEAD or an ignore rule may have changed */
};
