/* output_search.h: a matcher that runs off the loop. The loop only copies output into its backlog,
 * so that output is safe from being overwritten while the search waits for a thread. */
#pragma once
#include "padi/base/matcher.h"
#include "proto/lib/buf.h"

/* Where output comes from. read is as store_read_output. */
struct output_source {
	uint64_t (*read)(const void *context, uint64_t from, size_t max, struct buf *out);
	const void *context;
	uint64_t end;
	bool is_last; /* output that is not copied now will be gone */
};

struct output_search_status {
	uint64_t offset; /* the output before this has been copied */
	bool is_busy;    /* some of the copied output is still to be searched */
	bool lost;       /* some output was gone before it could be copied */
	struct matcher_result result;
	struct error failure; /* the search is over if it has a kind */
};

struct output_search;

/* changed is called from the loop whenever a thread has done some of the work. */
struct output_search *output_search_new(struct bytes pattern, uint64_t since,
                                        void (*changed)(void *context), void *context);
/* Cancels the search. Harmless on NULL, and allowed from changed. */
void output_search_free(struct output_search *s);

/* Copy as much new output as the backlog has room for. If some is left, changed will be called. */
void output_search_read(struct output_search *s, const struct output_source *source);
const struct output_search_status *output_search_status(const struct output_search *s);
