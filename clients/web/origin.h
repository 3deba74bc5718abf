/* origin.h: the list of origins under which the server answers. Host and Origin are each checked
 * against the list, because comparing them with each other would not stop DNS rebinding. */
#pragma once
#include "proto/lib/error.h"
#include "proto/lib/strv.h"

/* Append the URL as browsers write an origin: in lower case, with no default port or slash. */
int origin_add(struct strv *origins, const char *url, struct error *err);
/* The first origin that a Host header names, or NULL. */
const char *origin_match_host(const struct strv *origins, const char *host);

/* These two take an origin from the list. */
bool origin_is_loopback(const char *origin);
bool origin_is_secure(const char *origin);
