/* dial.h: endpoint_connect on a thread, for a client that must not block, such as a viewer or a
 * server. Any number may be under way at once. ssh never prompts here. */
#pragma once
#include "clients/common/endpoint.h"

struct dial;

/* It works on a copy of the endpoint. NULL on failure. */
struct dial *dial_start(const struct endpoint *e, enum daemon daemon, enum starting starting,
                        int64_t deadline_ms, struct error *err);
/* Readable once the attempt has ended. */
int dial_fd(const struct dial *d);
/* After that, returns the result of endpoint_connect. Call it only once. */
int dial_take(struct dial *d, struct error *err);
/* Does not wait for the thread. Takes NULL, and serves AUTO. */
void dial_free(struct dial **pointer);
