/* routes.h: which request gets what. docs/web-server.md lists the routes. */
#pragma once
#include <event2/http.h>

#include "clients/web/site.h"

/* Both must last. Unless may_start, no daemon of this machine is started from here. */
void routes_init(const struct site *served, const struct endpoint *endpoint, bool may_start);
void routes_serve(struct evhttp_request *request);
