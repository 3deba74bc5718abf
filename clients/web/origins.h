/* origins.h: the addresses under which the server answers. Host and Origin are each checked against
 * this list, as their being equal would not stop DNS rebinding. */
#pragma once
#include "proto/lib/error.h"
#include "proto/lib/strv.h"

/* Append it as browsers write it: lower case, with no default port and no slash. */
int origins_add(struct strv *origins, const char *url, struct error *err);
/* The first origin that a Host header names, or NULL. */
const char *origins_match_host(const struct strv *origins, const char *host);

/* These two take an origin from the list. */
bool origin_is_loopback(const char *origin);
bool origin_is_secure(const char *origin);
