/* dial.h: endpoint_dial for a client that must not block, such as a viewer or a server.
 *
 * It serves padi and kaval alike, on any endpoint, and any number may be under way at once. ssh
 * asks nothing here. clients/remote/hosts.h has the hosts that the user has listed. */
#pragma once
#include "clients/common/endpoint.h"

struct dial;

/* It works on a copy of the endpoint. NULL on failure. */
struct dial *dial_start(const struct endpoint *e, enum daemon daemon, enum starting starting,
                        int64_t deadline_ms, struct error *err);
/* Readable once it is over. */
int dial_fd(const struct dial *d);
/* Then this returns what endpoint_dial did, once. */
int dial_take(struct dial *d, struct error *err);
/* At any time, and without waiting. Takes NULL, and serves AUTO. */
void dial_free(struct dial **pointer);
