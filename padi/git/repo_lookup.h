/* repo_lookup.h: which repository a directory is in, kept up to date. All the terminals in
 * one directory share a place. No call blocks. */
#pragma once
#include "padi/git/checkout.h"

struct place;

/* changed runs on the loop, with the place or its checkout, when that may say something else. */
struct place *place_hold(const char *directory, void (*changed)(void *subject));
/* Harmless on NULL. */
void place_release(struct place *p);
/* Somebody is looking: check again what no watch covers, if that has not been done lately. */
void place_touch(struct place *p);

const char *place_directory(const struct place *p);
/* NULL if there is none, or until it is known. */
struct checkout *place_checkout(const struct place *p);
/* Whether the first search is over, or has taken too long to wait for. */
bool place_is_settled(const struct place *p);
bool place_is_pending(const struct place *p);
