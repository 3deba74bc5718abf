/* assets.h: the page's files, which are part of this program. They hold nothing of the user's. */
#pragma once
#include <event2/http.h>

#include "proto/lib/base.h"

/* Returns false, with nothing sent, if there is no such file. */
bool assets_send(struct evhttp_request *request, const char *path, int status);
