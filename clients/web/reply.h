/* reply.h: answers to HTTP requests, each with the headers that confine what a browser does with
 * it. */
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

/* Whether each is logged. */
void reply_be_verbose(bool verbose);

/* NULL if the request lacks it. */
const char *request_header(struct evhttp_request *request, const char *name);
/* A field of a query or a form, for the caller to free. NULL if there is none, or no form. */
char *form_field(const char *form, const char *name);

/* Headers that are set beforehand take the place of the usual ones. */
void reply_header(struct evhttp_request *request, const char *name, const char *text);
/* With what is in the request's output buffer. */
void reply_send(struct evhttp_request *request, int status, const char *type);
void reply_text(struct evhttp_request *request, int status, const char *format, ...) PRINTF(3, 4);
/* With status 200. */
void reply_json(struct evhttp_request *request, struct pack *map);
/* For a request that is answered in some other way. */
void reply_note(struct evhttp_request *request, int status);
