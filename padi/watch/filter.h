/* watch/filter.h: which events a watch wants. */
#pragma once
#include "proto/lib/error.h"
#include "proto/wire/pack.h"
#include "proto/wire/value.h"

/* Both lists hold whole ids, sorted and without repeats. */
struct scope {
	struct strv only; /* empty for every terminal */
	struct strv ignored;
};

struct filter {
	/* The values are stored. */
	enum subject {
		SUBJECT_CHANGES, /* terminal, activity, removed, urgency */
		SUBJECT_STATES,  /* snapshot, transition, nag */
		SUBJECT_TURNS,   /* asking, finished, gone */
	} subject;
	struct scope scope;
	/* Zero unless the subject is states. */
	unsigned phases;
	int64_t held_ms, nag_ms;
};

void scope_free(struct scope *s);
void filter_free(struct filter *f);

/* Resolve a call's ids, ignoreIds and ignoreSelf. A terminal to watch must exist, unless it is
 * given by its whole id and was watched before: before is the scope of that time, or NULL, and
 * resuming vouches for every whole id. Fills *out even on failure. */
int scope_resolve(value *args, const struct scope *before, bool resuming, struct scope *out,
                  struct strv *warnings, struct error *err);
bool scope_has(const struct scope *s, const char *id);
/* Add ids and ignoreIds, as scope_resolve takes them. */
void scope_pack(const struct scope *s, struct pack *out);

/* Whether a call has states, heldForMs or nagMs. */
bool filter_is_timed(value *args);
/* Make it a filter of states, by those three. */
int filter_read_timing(value *args, struct filter *f, struct error *err);
bool filter_equal(const struct filter *a, const struct filter *b);

/* To and from the fields of a stored queue. */
void filter_store(const struct filter *f, struct pack *out);
struct filter filter_load(value *stored);
