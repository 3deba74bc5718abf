/* routes.h: checks each request's origin, login and rate, and calls its handler. docs/web-server.md
 * lists the routes. */
#pragma once
#include <event2/http.h>

#include "clients/web/web_config.h"

/* Both arguments are borrowed for the life of the process. */
void routes_init(const struct web_config *web_config, const struct endpoint *endpoint);
void routes_serve(struct evhttp_request *request);
