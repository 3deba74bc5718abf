#include "clients/web/session.h"

#include <event2/buffer.h>
#include <inttypes.h>
#include <stdio.h>

#include "clients/web/assets.h"
#include "clients/web/bridge.h"
#include "clients/web/codes.h"
#include "clients/web/door.h"
#include "clients/web/origins.h"
#include "clients/web/reply.h"
#include "proto/base/hash.h"

enum { NAME_SIZE = 32 };

/* Browsers keep one cookie of a name for all ports, and each origin may be another kolu's. */
static void name_cookie(const struct visit *visit, char name[static NAME_SIZE])
{
	snprintf(name, NAME_SIZE, "%skolu-%08" PRIx32,
	         origin_is_secure(visit->origin) ? "__Host-" : "",
	         (uint32_t)hash_bytes(bytes_of(visit->origin)));
}

static void set_cookie(const struct visit *visit, const char *secret)
{
	char name[NAME_SIZE];

	name_cookie(visit, name);
	AUTO(freep)
	char *header = xasprintf("%s=%s; Path=/; Max-Age=%d; HttpOnly; SameSite=Strict%s", name,
	                         secret, *secret ? VAULT_LOGIN_S : 0,
	                         origin_is_secure(visit->origin) ? "; Secure" : "");
	reply_header(visit->request, "Set-Cookie", header);
}

void session_identify(struct visit *visit)
{
	const char *cookies = request_header(visit->request, "Cookie");
	char name[NAME_SIZE];

	name_cookie(visit, name);
	for (const char *at = cookies; at && !*visit->login; at = strchr(at, ';')) {
		at += strspn(at, "; ");
		if (!starts_with(at, name) || at[strlen(name)] != '=')
			continue;
		at += strlen(name) + 1;
		AUTO(freep) char *secret = xstrndup(at, strcspn(at, ";"));
		vault_knows(secret, visit->needs_code, visit->login);
	}
}

void session_challenge(const struct visit *visit)
{
	reply_header(visit->request, "WWW-Authenticate",
	             visit->needs_code ? "Kolu needs=\"token code\"" : "Kolu needs=\"token\"");
}

/* The token comes first, so that a stranger's guesses at codes lock nobody out. */
static int admit(const struct visit *visit, const char *token, const char *code, struct error *err)
{
	const char *browser = request_header(visit->request, "User-Agent");
	struct login login = { door_address(visit->request), browser ? browser : "",
		               visit->needs_code };
	char secret[VAULT_SECRET_SIZE];

	if (!vault_is_token(token))
		return FAIL(err, "wrong-token", "that is not the token; `kolu web url` prints it");
	if ((visit->needs_code && codes_spend(code ? code : "", err) < 0) ||
	    vault_log_in(&login, secret, err) < 0)
		return -1;
	set_cookie(visit, secret);
	return 0;
}

/* A stranger gets the page too, which then asks for what is missing. */
void session_open_page(const struct visit *visit)
{
	struct evhttp_request *request = visit->request;
	AUTO(freep)
	char *token =
	        form_field(evhttp_uri_get_query(evhttp_request_get_evhttp_uri(request)), "token");
	struct error err;

	if (token &&
	    (*visit->login || (!visit->needs_code && admit(visit, token, NULL, &err) == 0))) {
		reply_header(request, "Location", "/");
		reply_text(request, HTTP_SEE_OTHER, "Logged in.");
		return;
	}
	if (!*visit->login)
		session_challenge(visit);
	assets_send(request, "/index.html", *visit->login ? HTTP_OK : HTTP_UNAUTHORIZED);
}

void session_log_in(const struct visit *visit)
{
	struct evbuffer *body = evhttp_request_get_input_buffer(visit->request);
	struct error err;

	evbuffer_add(body, "", 1);
	const char *form = (const char *)evbuffer_pullup(body, -1);
	AUTO(freep) char *token = form_field(form, "token"), *code = form_field(form, "code");

	if (admit(visit, token, code, &err) == 0) {
		reply_text(visit->request, HTTP_OK, "Logged in.");
		return;
	}
	session_challenge(visit);
	reply_text(visit->request,
	           streq(err.kind, "locked")         ? HTTP_TOO_MANY
	           : starts_with(err.kind, "wrong-") ? HTTP_UNAUTHORIZED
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
	set_cookie(visit, "");
	reply_text(visit->request, HTTP_OK, "Logged out.");
}
