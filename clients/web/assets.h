/* assets.h: the page's static files, which are linked into this program. They hold no user data. */
#pragma once
#include <event2/http.h>

#include "proto/lib/base.h"

/* Returns false, with nothing sent, if there is no such file. */
bool assets_send(struct evhttp_request *request, const char *path, int status);
