/* http_limits.h: the HTTP connections, bounded in number and in time, and the pace of their
 * requests. */
#pragma once
#include <event2/http.h>
#include <openssl/ssl.h>

#include "proto/lib/base.h"

/* Takes the listening socket. tls may be NULL. */
void http_limits_open(int listener, SSL_CTX *tls, void (*serve)(struct evhttp_request *request));
/* Whether the request is within the rate. Strangers are counted by address, and apart from those
 * who are logged in, whom they cannot crowd out. */
bool http_limits_admits(struct evhttp_request *request, bool is_logged_in);
/* The connection is now the caller's, to end with evhttp_connection_free. */
struct evhttp_connection *http_limits_release(struct evhttp_request *request);
const char *http_limits_address(struct evhttp_request *request);
