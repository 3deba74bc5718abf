/* session.h: which login a request belongs to, and the requests that begin and end one.
 *
 * A script sends its login's secret as a bearer token. The page sends a ticket (ticket.h). Cookies
 * are neither set nor read, because a browser shares them among all the ports of a host. */
#pragma once
#include <event2/http.h>

#include "clients/web/site.h"
#include "clients/web/vault.h"

/* A request whose Host and Origin have passed. */
struct visit {
	struct evhttp_request *request;
	const struct site *site;
	const char *origin;        /* its Origin, or else the one that its Host names */
	char login[VAULT_ID_SIZE]; /* empty for a stranger */
};

/* Set visit->login from the request's headers. This spends its ticket. */
void session_identify(struct visit *visit);

/* Each of these answers the request. */
void session_refuse_stranger(const struct visit *visit);
void session_open_page(const struct visit *visit);
void session_challenge(const struct visit *visit);
void session_log_in(const struct visit *visit);
void session_log_out(const struct visit *visit);
