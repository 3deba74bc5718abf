/* census.h: ask many hosts at once how they are doing. It copies nothing to them, prompts for
 * nothing, and starts no daemon where there is no terminal. */
#pragma once
#include "proto/lib/error.h"
#include "proto/lib/strv.h"

struct census_answer {
	const char *host;
	struct error why; /* its kind is empty if the host is up */
	int64_t terminals, working, awaiting, parked;
	char build[65]; /* padi's; empty if none runs */
};

struct census;

/* hosts must outlive it. */
struct census *census_start(const struct strv *hosts);
/* Wait for the next answer to come. NULL after the last. */
const struct census_answer *census_next(struct census *s);
/* These two only after that. The answers are in the order of the hosts. */
const struct census_answer *census_answers(const struct census *s);
void census_free(struct census *s);
