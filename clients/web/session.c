#include "clients/web/session.h"

#include <event2/buffer.h>
#include <stdio.h>
#include <strings.h>

#include "clients/web/assets.h"
#include "clients/web/bridge.h"
#include "clients/web/codes.h"
#include "clients/web/http_limits.h"
#include "clients/web/reply.h"
#include "clients/web/ticket.h"

#define BEARER "Bearer "
#define TICKET_PROTOCOL "kolu-ticket."

/* The text starts with the login's id, as a ticket and a key both do. */
static bool find_key(const struct visit *visit, const char *text, char key[static SECRET_SIZE])
{
	AUTO(freep) char *id = xstrndup(text, strnlen(text, VAULT_ID_SIZE - 1));

	return vault_find_key(id, &visit->site->origins, visit->site->needs_code, key);
}

/* A browser's WebSocket cannot be given headers, so its ticket is the name of a subprotocol.
 * Authorization is left to a proxy that asks for a password of its own. */
static char *ticket_dup(struct evhttp_request *request)
{
	const char *protocols = request_header(request, "Sec-WebSocket-Protocol");
	const char *at = protocols ? strstr(protocols, TICKET_PROTOCOL) : NULL;

	if (!at)
		return xstrdup(request_header(request, "Kolu-Ticket"));
	at += strlen(TICKET_PROTOCOL);
	return xstrndup(at, strcspn(at, ", "));
}

void session_identify(struct visit *visit)
{
	const char *authorization = request_header(visit->request, "Authorization");
	AUTO(freep) char *ticket = ticket_dup(visit->request);
	char key[SECRET_SIZE], hash[SECRET_SIZE];
	bool is_known = false;

	if (ticket) {
		is_known = find_key(visit, ticket, key) && ticket_spend(ticket, key);
	} else if (authorization && !strncasecmp(authorization, BEARER, strlen(BEARER))) {
		secret_hash(authorization + strlen(BEARER), hash);
		is_known = find_key(visit, hash, key) && secret_equals(hash, key);
	}
	if (is_known)
		snprintf(visit->login, sizeof visit->login, "%.*s", VAULT_ID_SIZE - 1, key);
}

static void say_what_is_needed(const struct visit *visit)
{
	reply_header(visit->request, "WWW-Authenticate",
	             visit->site->needs_code ? "Kolu needs=\"token code\""
	                                     : "Kolu needs=\"token\"");
}

void session_refuse_stranger(const struct visit *visit)
{
	say_what_is_needed(visit);
	reply_text(visit->request, HTTP_UNAUTHORIZED,
	           "Log in first: open the address that `kolu web url` prints. A script sends the "
	           "secret from POST /login as `Authorization: Bearer SECRET`.");
}

/* A browser that opens an address sends no login, even if it has one, so it cannot be refused for
 * that. It differs from a script in asking for HTML. */
static bool may_open_page(const struct visit *visit)
{
	const char *accepted = request_header(visit->request, "Accept");

	return *visit->login || (accepted && strstr(accepted, "text/html"));
}

/* It is the page that logs in, as only it can store the login. A redirect gives it a ticket in
 * place of the token, which keeps the token out of the browser's list of visited pages. A ticket
 * would expire while a person finds a one-time code, so then the page reads the token itself. */
void session_open_page(const struct visit *visit)
{
	struct evhttp_request *request = visit->request;
	const char *query = evhttp_uri_get_query(evhttp_request_get_evhttp_uri(request));
	AUTO(freep) char *token = form_field(query, "token");
	bool is_wrong = token && !vault_is_token(token);

	if (token && !is_wrong && !visit->site->needs_code) {
		AUTO(freep) char *ticket = ticket_new(token);
		AUTO(freep) char *location = xasprintf("/#ticket=%s", ticket);

		reply_header(request, "Location", location);
		reply_text(request, HTTP_SEE_OTHER, "The page logs in from here.");
		return;
	}
	bool is_refused = is_wrong || !may_open_page(visit);

	if (is_refused)
		say_what_is_needed(visit);
	assets_send(request, "/index.html", is_refused ? HTTP_UNAUTHORIZED : HTTP_OK);
}

/* It lasts as long as the request. */
static const char *body_of(struct evhttp_request *request)
{
	struct evbuffer *body = evhttp_request_get_input_buffer(request);

	evbuffer_add(body, "", 1);
	return (const char *)evbuffer_pullup(body, -1);
}

/* A page that is about to log in names no login. It is shown that this server has the token. */
void session_challenge(const struct visit *visit)
{
	const char *form = body_of(visit->request);
	AUTO(freep) char *id = form_field(form, "login"), *nonce = form_field(form, "nonce");
	AUTO(freep) char *token = id ? NULL : vault_get("token");
	char key[SECRET_SIZE], proof[SECRET_SIZE];

	if (!nonce || !(id ? find_key(visit, id, key) : token != NULL)) {
		session_refuse_stranger(visit);
		return;
	}
	AUTO(freep) char *challenge = ticket_new_challenge();
	AUTO(pack_free) struct pack out = { 0 };

	ticket_prove_server(id ? key : token, visit->origin, nonce, challenge, proof);
	pack_str(&out, "challenge", challenge);
	pack_str(&out, "proof", proof);
	reply_json(visit->request, &out);
}

/* A script sends the token itself, and the page a ticket that is signed with it. */
static bool shows_token(const char *form)
{
	AUTO(freep) char *given = form_field(form, "token"), *ticket = form_field(form, "ticket");
	AUTO(freep) char *token = vault_get("token");

	return token && ticket ? ticket_spend(ticket, token) : secret_equals(given, token);
}

/* The token comes first, so that a stranger's guesses at codes lock nobody out. */
static int admit(const struct visit *visit, char secret[static SECRET_SIZE], struct error *err)
{
	const char *form = body_of(visit->request);
	const char *browser = request_header(visit->request, "User-Agent");
	AUTO(freep) char *code = form_field(form, "code");
	struct login login = { .address = http_limits_address(visit->request),
		               .browser = browser ? browser : "",
		               .origin = visit->origin,
		               .with_code = visit->site->needs_code };

	if (!shows_token(form))
		return FAIL(err, ERR_WRONG_TOKEN,
		            "that is not the token; `kolu web url` prints it");
	if (login.with_code && codes_spend(code ? code : "", err) < 0)
		return -1;
	return vault_log_in(&login, secret, err);
}

void session_log_in(const struct visit *visit)
{
	AUTO(pack_free) struct pack out = { 0 };
	char secret[SECRET_SIZE];
	struct error err;

	if (admit(visit, secret, &err) == 0) {
		pack_str(&out, "secret", secret);
		reply_json(visit->request, &out);
		return;
	}
	say_what_is_needed(visit);
	reply_text(visit->request,
	           err.kind == ERR_LOCKED                                      ? HTTP_TOO_MANY
	           : err.kind == ERR_WRONG_CODE || err.kind == ERR_WRONG_TOKEN ? HTTP_UNAUTHORIZED
	                                                                       : HTTP_INTERNAL,
	           "%s", err.message);
}

void session_log_out(const struct visit *visit)
{
	struct error err;

	if (vault_revoke(visit->login, &err) < 0) {
		reply_text(visit->request, HTTP_INTERNAL, "%s", err.message);
		return;
	}
	bridges_check_logins();
	reply_text(visit->request, HTTP_OK, "Logged out.");
}
