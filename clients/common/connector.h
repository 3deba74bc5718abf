/* connector.h: endpoint_connect on a thread, for a client that must not block, such as a viewer or
 * a server. Any number may be under way at once. ssh never prompts here. */
#pragma once
#include "clients/common/endpoint.h"

struct connector;

/* It works on a copy of the endpoint. NULL on failure. */
struct connector *connector_start(const struct endpoint *e, enum daemon daemon,
                                  enum starting starting, int64_t deadline_ms, struct error *err);
/* Readable once the attempt has ended. */
int connector_fd(const struct connector *c);
/* After that, returns the result of endpoint_connect. Call it only once. */
int connector_take(struct connector *c, struct error *err);
/* Does not wait for the thread. Takes NULL, and serves AUTO. */
void connector_free(struct connector **pointer);
