/* bridge.h: a WebSocket that relays bytes between a browser and one daemon, without parsing them.
 *
 *   binary, both ways    the wire, split at any byte
 *   text, to the server  the count of bytes that the client has processed since its last count
 *   text, to the client  the reason why the server is about to close
 *
 * A bridge starts by dialling its daemon, and queues the client's input meanwhile. It then relays,
 * and stops reading from one side while the other is slow. It starts closing when the dial fails,
 * the daemon hangs up, the client closes or breaks the protocol, or the login ends. It is freed
 * when the close handshake ends or times out, the socket is lost, or three pings get no answer. */
#pragma once
#include <event2/http.h>

#include "clients/common/endpoint.h"

struct bridge_target {
	struct endpoint endpoint;
	enum daemon daemon;
	enum starting starting;
	int64_t window;    /* the most bytes to send ahead of the client's counts; 0 for no limit */
	const char *login; /* the id of the login */
};

/* Upgrade the request to a WebSocket, or answer it with an HTTP error. */
void bridge_open(struct evhttp_request *request, const struct bridge_target *target);
/* Close the bridges whose login has expired or been revoked. */
void bridge_check_logins(void);
