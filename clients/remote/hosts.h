/* hosts.h: the dial list, which is all that a client keeps of other hosts.
 *
 * It is the file kolu/hosts in the user's config folder: a name a line, where # starts a comment.
 * People may edit it, so a change keeps every other line as it is. */
#pragma once
#include "proto/lib/buf.h"
#include "proto/lib/error.h"
#include "proto/lib/strv.h"

/* Append the names, each once, in the file's order. They are unchecked: endpoint_choose does that.
 */
int hosts_load(struct strv *out, struct error *err);
/* Returns 1, or 0 if the list was that way already, or -1. */
int hosts_set(const char *host, bool listed, struct error *err);

/* The same two, on the file's text. */
int hosts_parse(struct bytes text, struct strv *out, struct error *err);
bool hosts_edit(struct bytes text, const char *host, bool listed, struct buf *out);
