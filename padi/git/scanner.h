/* scanner.h: count a checkout's dirty paths, doing no more than its changes call for.
 */
#pragma once
#include "padi/git/dirty_count.h"
#include "padi/git/survey.h"

/* The reason of a change that is only git taking or dropping the index's lock. */
enum { SCANNER_INDEX_LOCK = 1 << 8 };

/* What has happened since the last scan. Zero-initialised is nothing. */
struct changes {
	bool whole; /* anything may have */
	struct strv paths, new_folders;
};

void changes_free(struct changes *c);
/* Take note of what a scanner's watch has told. Returns whether it matters. */
bool changes_add(struct changes *c, const struct change *change);

/* Zero-initialised, but for watches, has never scanned. */
struct scanner {
	struct watches *watches;
	bool surveyed;
	int64_t blind_until_ms;
	struct tracked tracked;
	struct dirty_count tally;
};

/* Leaves the watches. */
void scanner_free(struct scanner *s);
/* Blocks. Returns the count, or -1. */
int64_t scanner_scan(struct scanner *s, const struct layout *l, const struct changes *changes);
