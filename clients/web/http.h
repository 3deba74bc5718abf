/* http.h: reading HTTP requests, and sending replies with the security headers. */
#pragma once
#include <event2/http.h>

#include "proto/wire/pack.h"

enum {
	HTTP_SEE_OTHER = 303,
	HTTP_UNAUTHORIZED = 401,
	HTTP_FORBIDDEN = 403,
	HTTP_UPGRADE_REQUIRED = 426,
	HTTP_TOO_MANY = 429,
};

/* If set, each reply is logged. */
extern bool http_is_verbose;

/* NULL if the request lacks the header. */
const char *http_header(struct evhttp_request *request, const char *name);
const char *http_peer_address(struct evhttp_request *request);
/* A field of a query or a form, which the caller frees. NULL if it is absent, or form is NULL. */
char *http_field(const char *form, const char *name);

/* Set a header of the reply, unless it is set already. So a caller can override the defaults. */
void http_set_header(struct evhttp_request *request, const char *name, const char *text);
/* Send the request's output buffer as the body. */
void http_send(struct evhttp_request *request, int status, const char *type);
void http_reply(struct evhttp_request *request, int status, const char *format, ...) PRINTF(3, 4);
/* With status 200. */
void http_reply_json(struct evhttp_request *request, struct pack *map);
/* Log a reply that is sent without these functions. */
void http_log(struct evhttp_request *request, int status);
