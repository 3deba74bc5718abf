/* auth.h: logging in and out, and finding the login that a request belongs to.
 *
 * 1. `kolu web url` prints an address with the server's token. GET / redirects to an address with
 *    a ticket (login_challenge.h) in its fragment. If a code is needed too, the page gets the
 *    token.
 * 2. POST /login takes the token or such a ticket, and a one-time code if the server needs one. It
 *    answers with the secret of a new login. The hash of that secret is the login's key.
 * 3. Each later request proves its login. A script sends the secret as a bearer token. The page
 *    gets a challenge from POST /challenge, and sends a ticket that it has signed with the key.
 * 4. The login ends by POST /logout, by `kolu web revoke`, or after 30 days.
 *
 * Cookies are neither set nor read, because a browser shares them among all the ports of a host. */
#pragma once
#include <event2/http.h>

#include "clients/web/auth_db.h"
#include "clients/web/web_config.h"

/* A request whose Host and Origin have been accepted. */
struct auth_request {
	struct evhttp_request *request;
	const struct web_config *config;
	const char *origin;          /* its Origin, or else the one that its Host names */
	char login[AUTH_DB_ID_SIZE]; /* the id of its login; empty if it has none */
};

/* Set r->login from the request's headers. This uses up its ticket. */
void auth_identify(struct auth_request *r);

/* Each of these answers the request. */
void auth_refuse(const struct auth_request *r);
void auth_open_page(const struct auth_request *r);
void auth_challenge(const struct auth_request *r);
void auth_log_in(const struct auth_request *r);
void auth_log_out(const struct auth_request *r);
