/* hosts.h: the list of hosts, which is all that a client stores about other hosts.
 *
 * It is the file kolu/hosts in the user's config folder, with one name on each line; # starts a
 * comment. People may edit it, so a change keeps every other line as it is. */
#pragma once
#include "proto/lib/buf.h"
#include "proto/lib/error.h"
#include "proto/lib/strv.h"

/* Append the names, each once, in the file's order. endpoint_choose checks them later. */
int hosts_load(struct strv *out, struct error *err);
/* Add or remove a host. Returns 1, 0 if the list needed no change, or -1. */
int hosts_set(const char *host, bool listed, struct error *err);

/* The same two operations on the file's text, without I/O. */
int hosts_parse(struct bytes text, struct strv *out, struct error *err);
bool hosts_edit(struct bytes text, const char *host, bool listed, struct buf *out);
