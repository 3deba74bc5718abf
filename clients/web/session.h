/* session.h: the cookie of a login, and the requests that begin and end one. */
#pragma once
#include <event2/http.h>

#include "clients/web/vault.h"

/* A request whose Host and Origin have passed. */
struct visit {
	struct evhttp_request *request;
	const char *origin; /* the one that its Host names */
	bool needs_code;
	char login[VAULT_ID_SIZE]; /* empty for a stranger */
};

/* Set visit->login from the cookie. */
void session_identify(struct visit *visit);
/* Say in the reply to come what a login needs. */
void session_challenge(const struct visit *visit);

/* Each of these answers the request. */
void session_open_page(const struct visit *visit);
void session_log_in(const struct visit *visit);
void session_log_out(const struct visit *visit);
