/* output_search.h: a matcher that runs off the loop. The loop only queues output for it, a little
 * ahead of the search. */
#pragma once
#include "padi/base/matcher.h"
#include "proto/lib/buf.h"

struct output_search_status {
	bool is_busy; /* some of the queued output is still to be searched */
	struct matcher_result result;
	struct error failure; /* the search is over if it has a kind */
};

struct output_search;

/* changed is called from the loop whenever a thread has done some of the work. */
struct output_search *output_search_new(struct bytes pattern, uint64_t since,
                                        void (*changed)(void *context), void *context);
/* Cancels the search. Harmless on NULL, and allowed from changed. */
void output_search_free(struct output_search *s);

/* How much it can take now as the piece at that offset. If 0, it is over, or changed will be
 * called. */
size_t output_search_room(const struct output_search *s, uint64_t offset);
/* Queue output. It may start MATCHER_CONTEXT before `since`. output_search_run then searches it. */
void output_search_add(struct output_search *s, uint64_t offset, struct bytes output);
void output_search_run(struct output_search *s);
const struct output_search_status *output_search_status(const struct output_search *s);
