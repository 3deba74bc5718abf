/* http_server.h: accepts HTTP connections, and limits their number, idle time and request rate. */
#pragma once
#include <event2/http.h>
#include <openssl/ssl.h>

#include "proto/lib/base.h"

/* Takes over the listening socket, and calls serve for each request. tls may be NULL. */
void http_server_listen(int listener, SSL_CTX *tls, void (*serve)(struct evhttp_request *request));
/* Count the request, and return whether it is within the rate limit. Anonymous requests have a
 * limit for each address. Logged-in ones share a separate limit, which the others cannot use up. */
bool http_server_check_rate(struct evhttp_request *request, bool is_logged_in);
/* Lift the limits from a connection. The caller ends it with evhttp_connection_free. */
struct evhttp_connection *http_server_release(struct evhttp_request *request);
