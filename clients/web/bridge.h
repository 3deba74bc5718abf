/* bridge.h: a WebSocket that carries the bytes of one connection to one daemon, unread.
 *
 * Binary messages are the wire, cut anywhere. A text message from the server says why it is about
 * to close. One from a client that has a window is a count of the bytes that it has dealt with. */
#pragma once
#include <event2/http.h>

#include "clients/common/endpoint.h"

struct crossing {
	struct endpoint endpoint;
	enum daemon daemon;
	enum starting starting;
	int64_t window; /* the most bytes to send ahead of the client's counts; 0 for no limit */
	const char *login;
};

/* Answers the request, one way or the other. */
void bridge_open(struct evhttp_request *request, const struct crossing *crossing);
/* Close those whose login no longer counts. */
void bridges_check_logins(void);
