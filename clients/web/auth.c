#include "clients/web/auth.h"

#include <event2/buffer.h>
#include <stdio.h>
#include <strings.h>

#include "clients/web/assets.h"
#include "clients/web/bridge.h"
#include "clients/web/http.h"
#include "clients/web/login_challenge.h"
#include "clients/web/totp.h"

#define BEARER "Bearer "
#define TICKET_PROTOCOL "kolu-ticket."

/* Look up the key of the login whose id starts the text, which is a ticket, a key or an id. */
static bool find_key(const struct auth_request *r, const char *text, char key[static SECRET_SIZE])
{
	AUTO(freep) char *id = xstrndup(text, strnlen(text, AUTH_DB_ID_SIZE - 1));

	return auth_db_find_key(id, &r->config->origins, r->config->needs_code, key);
}

/* A browser's WebSocket cannot be given headers, so its ticket is the name of a subprotocol. The
 * page does not use Authorization, which a proxy may need for a password of its own. */
static char *ticket_dup(struct evhttp_request *request)
{
	const char *protocols = http_header(request, "Sec-WebSocket-Protocol");
	const char *at = protocols ? strstr(protocols, TICKET_PROTOCOL) : NULL;

	if (!at)
		return xstrdup(http_header(request, "Kolu-Ticket"));
	at += strlen(TICKET_PROTOCOL);
	return xstrndup(at, strcspn(at, ", "));
}

void auth_identify(struct auth_request *r)
{
	const char *authorization = http_header(r->request, "Authorization");
	AUTO(freep) char *ticket = ticket_dup(r->request);
	char key[SECRET_SIZE], hash[SECRET_SIZE];
	bool is_known = false;

	if (ticket) {
		is_known = find_key(r, ticket, key) && login_ticket_redeem(ticket, key);
	} else if (authorization && !strncasecmp(authorization, BEARER, strlen(BEARER))) {
		secret_hash(authorization + strlen(BEARER), hash);
		is_known = find_key(r, hash, key) && secret_equals(hash, key);
	}
	if (is_known)
		snprintf(r->login, sizeof r->login, "%.*s", AUTH_DB_ID_SIZE - 1, key);
}

static void set_authenticate_header(const struct auth_request *r)
{
	http_set_header(r->request, "WWW-Authenticate",
	                r->config->needs_code ? "Kolu needs=\"token code\""
	                                      : "Kolu needs=\"token\"");
}

void auth_refuse(const struct auth_request *r)
{
	set_authenticate_header(r);
	http_reply(r->request, HTTP_UNAUTHORIZED,
	           "Log in first: open the address that `kolu web url` prints. A script sends the "
	           "secret from POST /login as `Authorization: Bearer SECRET`.");
}

/* A browser that navigates to the page sends no login even if it has one, so it is let through.
 * Unlike a script, a browser names text/html in its Accept header. */
static bool may_open_page(const struct auth_request *r)
{
	const char *accepted = http_header(r->request, "Accept");

	return *r->login || (accepted && strstr(accepted, "text/html"));
}

/* The page does the logging in, as only it can store the login. A redirect gives it a ticket in
 * place of the token, which keeps the token out of the browser's history. A ticket could expire
 * while the user finds a one-time code, so in that case the page reads the token itself. */
void auth_open_page(const struct auth_request *r)
{
	struct evhttp_request *request = r->request;
	const char *query = evhttp_uri_get_query(evhttp_request_get_evhttp_uri(request));
	AUTO(freep) char *token = http_field(query, "token");
	bool is_wrong = token && !auth_db_is_token(token);

	if (token && !is_wrong && !r->config->needs_code) {
		AUTO(freep) char *ticket = login_ticket_new(token);
		AUTO(freep) char *location = xasprintf("/#ticket=%s", ticket);

		http_set_header(request, "Location", location);
		http_reply(request, HTTP_SEE_OTHER, "The page logs in from here.");
		return;
	}
	bool is_refused = is_wrong || !may_open_page(r);

	if (is_refused)
		set_authenticate_header(r);
	assets_send(request, "/index.html", is_refused ? HTTP_UNAUTHORIZED : HTTP_OK);
}

/* The body as a string, which lives as long as the request. */
static const char *body_of(struct evhttp_request *request)
{
	struct evbuffer *body = evhttp_request_get_input_buffer(request);

	evbuffer_add(body, "", 1);
	return (const char *)evbuffer_pullup(body, -1);
}

/* A page that is about to log in names no login, and gets a proof that is signed with the token. */
void auth_challenge(const struct auth_request *r)
{
	const char *form = body_of(r->request);
	AUTO(freep) char *id = http_field(form, "login"), *nonce = http_field(form, "nonce");
	AUTO(freep) char *token = id ? NULL : auth_db_get("token");
	char key[SECRET_SIZE], proof[SECRET_SIZE];

	if (!nonce || !(id ? find_key(r, id, key) : token != NULL)) {
		auth_refuse(r);
		return;
	}
	AUTO(freep) char *challenge = login_ticket_new_challenge();
	AUTO(pack_free) struct pack out = { 0 };

	ticket_prove_server(id ? key : token, r->origin, nonce, challenge, proof);
	pack_str(&out, "challenge", challenge);
	pack_str(&out, "proof", proof);
	http_reply_json(r->request, &out);
}

/* A script sends the token itself, and the page a ticket that is signed with it. */
static bool proves_token(const char *form)
{
	AUTO(freep) char *given = http_field(form, "token"), *ticket = http_field(form, "ticket");
	AUTO(freep) char *token = auth_db_get("token");

	return token && ticket ? login_ticket_redeem(ticket, token) : secret_equals(given, token);
}

/* The token is checked first, so that only its holder can cause the lock-out for wrong codes. */
static int check_and_log_in(const struct auth_request *r, char secret[static SECRET_SIZE],
                            struct error *err)
{
	const char *form = body_of(r->request);
	const char *browser = http_header(r->request, "User-Agent");
	AUTO(freep) char *code = http_field(form, "code");
	struct login login = { .address = http_peer_address(r->request),
		               .browser = browser ? browser : "",
		               .origin = r->origin,
		               .with_code = r->config->needs_code };

	if (!proves_token(form))
		return FAIL(err, ERR_WRONG_TOKEN,
		            "that is not the token; `kolu web url` prints it");
	if (login.with_code && totp_redeem(code ? code : "", err) < 0)
		return -1;
	return auth_db_log_in(&login, secret, err);
}

void auth_log_in(const struct auth_request *r)
{
	AUTO(pack_free) struct pack out = { 0 };
	char secret[SECRET_SIZE];
	struct error err;

	if (check_and_log_in(r, secret, &err) == 0) {
		pack_str(&out, "secret", secret);
		http_reply_json(r->request, &out);
		return;
	}
	set_authenticate_header(r);
	bool is_wrong = err.kind == ERR_WRONG_CODE || err.kind == ERR_WRONG_TOKEN;
	int status = err.kind == ERR_LOCKED ? HTTP_TOO_MANY : HTTP_INTERNAL;
	http_reply(r->request, is_wrong ? HTTP_UNAUTHORIZED : status, "%s", err.message);
}

void auth_log_out(const struct auth_request *r)
{
	struct error err;

	if (auth_db_revoke(r->login, &err) < 0) {
		http_reply(r->request, HTTP_INTERNAL, "%s", err.message);
		return;
	}
	bridge_check_logins();
	http_reply(r->request, HTTP_OK, "Logged out.");
}
