/* checkout.h: all that is known of one worktree, or bare repository, kept up to date
 * for everyone who holds it. No call blocks. */
#pragma once
#include "padi/git/edition.h"
#include "padi/git/layout.h"
#include "proto/wire/pack.h"

struct checkout;

/* Copies the layout. changed runs on the loop, with the checkout, when the calls below may say
 * something else. */
struct checkout *checkout_hold(const struct layout *layout, void (*changed)(void *subject));
/* Both are harmless on NULL. */
struct checkout *checkout_share(struct checkout *c);
void checkout_release(struct checkout *c);
/* Somebody is looking: check again what no watch covers, if that has not been done lately. */
void checkout_touch(struct checkout *c);

bool checkout_is_pending(const struct checkout *c);
/* c may be NULL. */
struct edition checkout_edition(const struct checkout *c);
/* Add a Record's git and pr. c may be NULL. */
void checkout_describe(const struct checkout *c, struct pack *out);
/* Add to an open list what each checkout has cost. */
void checkouts_describe_cost(struct pack *out);

/* A negative count is unknown, and so nil. */
static inline void pack_count(struct pack *out, const char *key, int64_t count)
{
	if (count < 0)
		pack_nil(out, key);
	else
		pack_int(out, key, count);
}
