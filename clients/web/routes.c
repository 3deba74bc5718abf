#include "clients/web/routes.h"

#include "clients/common/argument_parser.h"
#include "clients/remote/hosts.h"
#include "clients/remote/ssh_command.h"
#include "clients/web/assets.h"
#include "clients/web/auth.h"
#include "clients/web/bridge.h"
#include "clients/web/http.h"
#include "clients/web/http_server.h"
#include "clients/web/origin.h"
#include "proto/endpoint/systemd_service.h"
#include "proto/lib/build.h"

#define HOST_PATH "/hosts/"
#define GET_OR_HEAD (EVHTTP_REQ_GET | EVHTTP_REQ_HEAD)

static const struct web_config *config;
static const struct endpoint *local;

void routes_init(const struct web_config *web_config, const struct endpoint *endpoint)
{
	config = web_config;
	local = endpoint;
}

static const char *path_of(struct evhttp_request *request)
{
	const char *path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request));

	return path ? path : "";
}

/* An unreadable list is only a warning, so that this machine's terminals stay usable. */
static void list_hosts(const struct auth_request *r)
{
	AUTO(strv_free) struct strv hosts = { 0 };
	AUTO(pack_free) struct pack out = { 0 };
	AUTO(freep) char *name = endpoint_machine_name(local);
	struct error err;

	if (hosts_load(&hosts, &err) < 0)
		pack_str(&out, "warning", err.message);
	pack_str(&out, "local", name);
	pack_strv(&out, "hosts", &hosts);
	pack_str(&out, "build", build_id);
	http_reply_json(r->request, &out);
}

static void change_host(const struct auth_request *r)
{
	bool listed = evhttp_request_get_command(r->request) == EVHTTP_REQ_PUT;
	size_t len;
	AUTO(freep)
	char *host = evhttp_uridecode(path_of(r->request) + strlen(HOST_PATH), false, &len);
	struct error err;

	if (!host || strlen(host) != len)
		http_reply(r->request, HTTP_BADREQUEST, "That is no host.");
	else if (listed && ssh_check_host(host, &err) < 0)
		http_reply(r->request, HTTP_BADREQUEST, "%s", err.message);
	else if (hosts_set(host, listed, &err) < 0)
		http_reply(r->request, HTTP_INTERNAL, "%s", err.message);
	else
		http_reply(r->request, HTTP_OK, listed ? "Listed." : "Not listed.");
}

static int choose_listed_host(const char *host, struct endpoint *out, struct error *err)
{
	AUTO(strv_free) struct strv hosts = { 0 };

	if (hosts_load(&hosts, err) < 0)
		return -1;
	if (!strv_has(&hosts, host))
		return FAIL(err, ERR_USAGE, "that host is not listed");
	return endpoint_choose(NULL, NULL, host, out, err);
}

static void open_websocket(const struct auth_request *r)
{
	const char *query = evhttp_uri_get_query(evhttp_request_get_evhttp_uri(r->request));
	AUTO(freep) char *daemon = http_field(query, "daemon"), *host = http_field(query, "host");
	AUTO(freep) char *window = http_field(query, "window"), *again = http_field(query, "again");
	struct bridge_target t = { .endpoint = *local, .login = r->login };
	struct error err;

	t.daemon = daemon && streq(daemon, "kaval") ? DAEMON_KAVAL : DAEMON_PADI;
	/* The service starts no local daemon, whose shells would inherit its hardening. A page that
	 * reconnects must not undo `kolu stop`. */
	t.starting = !host && service_is_managed() ? START_NEVER
	             : again                       ? START_IF_KILLED
	                                           : START_ALWAYS;
	if (daemon && !streq(daemon, daemon_name(t.daemon)))
		http_reply(r->request, HTTP_BADREQUEST, "daemon is padi or kaval");
	else if ((window && parse_number(window, "window", 1, INT32_MAX, &t.window, &err) < 0) ||
	         (host && choose_listed_host(host, &t.endpoint, &err) < 0))
		http_reply(r->request, HTTP_BADREQUEST, "%s", err.message);
	else
		bridge_open(r->request, &t);
}

/* A browser sends no login for the page's files or for a challenge. If those counted towards the
 * rate limit, anyone at the same address could use it up and keep the page from loading. */
enum access { ACCESS_LOGIN, ACCESS_PUBLIC, ACCESS_PUBLIC_UNCOUNTED };

static const struct route {
	const char *path; /* HOST_PATH is matched as a prefix */
	unsigned methods;
	enum access access;
	void (*serve)(const struct auth_request *r);
} ROUTES[] = {
	{ "/", GET_OR_HEAD, ACCESS_PUBLIC_UNCOUNTED, auth_open_page },
	{ "/challenge", EVHTTP_REQ_POST, ACCESS_PUBLIC_UNCOUNTED, auth_challenge },
	{ "/login", EVHTTP_REQ_POST, ACCESS_PUBLIC, auth_log_in },
	{ "/logout", EVHTTP_REQ_POST, ACCESS_LOGIN, auth_log_out },
	{ "/hosts", GET_OR_HEAD, ACCESS_LOGIN, list_hosts },
	{ HOST_PATH, EVHTTP_REQ_PUT | EVHTTP_REQ_DELETE, ACCESS_LOGIN, change_host },
	{ "/ws", EVHTTP_REQ_GET, ACCESS_LOGIN, open_websocket },
};

static const struct route *find_route(const char *path)
{
	for (const struct route *r = ROUTES; r < ROUTES + COUNT(ROUTES); r++)
		if (streq(r->path, HOST_PATH) ? starts_with(path, r->path) : streq(path, r->path))
			return r;
	return NULL;
}

static void dispatch(struct auth_request *r)
{
	struct evhttp_request *request = r->request;
	unsigned method = evhttp_request_get_command(request);
	const struct route *route = find_route(path_of(request));
	enum access access = route ? route->access : ACCESS_LOGIN;

	if (!route && method & GET_OR_HEAD && assets_send(request, path_of(request), HTTP_OK))
		return;
	auth_identify(r);
	if (access != ACCESS_PUBLIC_UNCOUNTED && !http_server_check_rate(request, *r->login)) {
		http_set_header(request, "Retry-After", "1");
		http_reply(request, HTTP_TOO_MANY, "Too many requests.");
	} else if (access == ACCESS_LOGIN && !*r->login) {
		auth_refuse(r);
	} else if (!route) {
		http_reply(request, HTTP_NOTFOUND, "There is no such page.");
	} else if (!(method & route->methods)) {
		http_reply(request, HTTP_BADMETHOD, "This address does not take that method.");
	} else {
		route->serve(r);
	}
}

/* A proxy that rewrites Host could open a server without one-time codes to a network. Returns the
 * name of a header that shows such a proxy, or NULL. */
static const char *find_unlisted_proxy(struct evhttp_request *request)
{
	static const char *const HEADERS[] = { "Forwarded",         "Via",
		                               "X-Forwarded-For",   "X-Forwarded-Host",
		                               "X-Forwarded-Proto", "X-Real-IP" };

	if (config->needs_code || config->has_listed_origins)
		return NULL;
	for (size_t i = 0; i < COUNT(HEADERS); i++)
		if (http_header(request, HEADERS[i]))
			return HEADERS[i];
	return NULL;
}

void routes_serve(struct evhttp_request *request)
{
	const char *origin = http_header(request, "Origin");
	const char *by_host = origin_match_host(&config->origins, http_header(request, "Host"));
	const char *refused = by_host ? find_unlisted_proxy(request) : "Host";
	struct auth_request r = { request, config, .origin = origin ? origin : by_host };

	if (by_host && origin && !strv_has(&config->origins, origin))
		refused = "Origin";
	if (refused)
		http_reply(request, HTTP_FORBIDDEN,
		           "kolu does not answer to that %s. Behind a proxy or a tunnel, start it "
		           "with --origin URL.",
		           refused);
	else
		dispatch(&r);
}
