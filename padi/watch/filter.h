/* filter.h: which events a watch wants: about which terminals, and of which kinds. */
#pragma once
#include "proto/lib/error.h"
#include "proto/wire/pack.h"
#include "proto/wire/value.h"

/* A set of terminals. Both lists hold whole ids, sorted and without repeats. */
struct scope {
	struct strv only; /* empty for every terminal */
	struct strv ignored;
};

struct filter {
	/* These values are stored. The comments list each one's events. */
	enum filter_kind {
		FILTER_CHANGES, /* terminal, activity, removed, urgency */
		FILTER_STATES,  /* snapshot, transition, nag */
		FILTER_TURNS,   /* asking, finished, gone, attention */
	} kind;
	struct scope scope;
	/* Zero unless the kind is FILTER_STATES. */
	unsigned phases;
	int64_t held_ms, nag_ms;
};

void scope_free(struct scope *s);
void filter_free(struct filter *f);

/* Resolve a call's ids, ignoreIds and ignoreSelf. A terminal to watch must exist, unless it is
 * given by a whole id that is in the sorted list `known`; NULL stands for every whole id. The
 * caller frees *out, also after a failure. */
int scope_resolve(value *args, const struct strv *known, struct scope *out, struct strv *warnings,
                  struct error *err);
bool scope_has(const struct scope *s, const char *id);
/* Add ids and ignoreIds, as scope_resolve takes them. */
void scope_pack(const struct scope *s, struct pack *out);

/* Make it a FILTER_STATES, with a call's states, heldForMs and nagMs. */
int filter_parse_states(value *args, struct filter *f, struct error *err);
bool filter_equal(const struct filter *a, const struct filter *b);
