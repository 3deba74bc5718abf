#include "clients/web/routes.h"

#include "clients/common/arguments.h"
#include "clients/remote/hosts.h"
#include "clients/remote/ssh.h"
#include "clients/web/assets.h"
#include "clients/web/bridge.h"
#include "clients/web/http_limits.h"
#include "clients/web/origins.h"
#include "clients/web/reply.h"
#include "clients/web/session.h"
#include "proto/lib/build.h"

#define HOST_PATH "/hosts/"
#define READING (EVHTTP_REQ_GET | EVHTTP_REQ_HEAD)

static const struct site *site;
static const struct endpoint *home;
static bool starts_daemons;

void routes_init(const struct site *served, const struct endpoint *endpoint, bool may_start)
{
	site = served;
	home = endpoint;
	starts_daemons = may_start;
}

static const char *path_of(struct evhttp_request *request)
{
	const char *path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request));

	return path ? path : "";
}

/* A list that cannot be read must not keep anyone from this machine's terminals. */
static void list_hosts(const struct visit *visit)
{
	AUTO(strv_free) struct strv hosts = { 0 };
	AUTO(pack_free) struct pack out = { 0 };
	AUTO(freep) char *name = endpoint_machine_name(home);
	struct error err;

	if (hosts_load(&hosts, &err) < 0)
		pack_str(&out, "warning", err.message);
	pack_str(&out, "local", name);
	pack_strv(&out, "hosts", &hosts);
	pack_str(&out, "build", build_id);
	reply_json(visit->request, &out);
}

static void change_host(const struct visit *visit)
{
	bool listed = evhttp_request_get_command(visit->request) == EVHTTP_REQ_PUT;
	size_t len;
	AUTO(freep)
	char *host = evhttp_uridecode(path_of(visit->request) + strlen(HOST_PATH), false, &len);
	struct error err;

	if (!host || strlen(host) != len)
		reply_text(visit->request, HTTP_BADREQUEST, "That is no host.");
	else if (listed && ssh_check_host(host, &err) < 0)
		reply_text(visit->request, HTTP_BADREQUEST, "%s", err.message);
	else if (hosts_set(host, listed, &err) < 0)
		reply_text(visit->request, HTTP_INTERNAL, "%s", err.message);
	else
		reply_text(visit->request, HTTP_OK, listed ? "Listed." : "Not listed.");
}

static int choose_listed(const char *host, struct endpoint *out, struct error *err)
{
	AUTO(strv_free) struct strv hosts = { 0 };

	if (hosts_load(&hosts, err) < 0)
		return -1;
	if (!strv_has(&hosts, host))
		return FAIL(err, ERR_USAGE, "that host is not listed");
	return endpoint_choose(NULL, NULL, host, out, err);
}

static void open_socket(const struct visit *visit)
{
	const char *query = evhttp_uri_get_query(evhttp_request_get_evhttp_uri(visit->request));
	AUTO(freep) char *daemon = form_field(query, "daemon"), *host = form_field(query, "host");
	AUTO(freep) char *window = form_field(query, "window"), *again = form_field(query, "again");
	struct crossing c = { .endpoint = *home, .login = visit->login };
	struct error err;

	c.daemon = daemon && streq(daemon, "kaval") ? DAEMON_KAVAL : DAEMON_PADI;
	/* A page that reconnects must not undo `kolu stop`. */
	c.starting = !host && !starts_daemons ? START_NEVER
	             : again                  ? START_IF_KILLED
	                                      : START_ALWAYS;
	if (daemon && !streq(daemon, daemon_name(c.daemon)))
		reply_text(visit->request, HTTP_BADREQUEST, "daemon is padi or kaval");
	else if ((window && parse_number(window, "window", 1, INT32_MAX, &c.window, &err) < 0) ||
	         (host && choose_listed(host, &c.endpoint, &err) < 0))
		reply_text(visit->request, HTTP_BADREQUEST, "%s", err.message);
	else
		bridge_open(visit->request, &c);
}

/* A browser sends no login for the page's files or for a challenge. If those counted towards the
 * rate limit, a stranger at the same address could use it up and keep the page from loading. */
enum access { ACCESS_LOGIN, ACCESS_PUBLIC, ACCESS_PUBLIC_UNCOUNTED };

static const struct route {
	const char *path; /* HOST_PATH takes all below it */
	unsigned methods;
	enum access access;
	void (*serve)(const struct visit *visit);
} ROUTES[] = {
	{ "/", READING, ACCESS_PUBLIC_UNCOUNTED, session_open_page },
	{ "/challenge", EVHTTP_REQ_POST, ACCESS_PUBLIC_UNCOUNTED, session_challenge },
	{ "/login", EVHTTP_REQ_POST, ACCESS_PUBLIC, session_log_in },
	{ "/logout", EVHTTP_REQ_POST, ACCESS_LOGIN, session_log_out },
	{ "/hosts", READING, ACCESS_LOGIN, list_hosts },
	{ HOST_PATH, EVHTTP_REQ_PUT | EVHTTP_REQ_DELETE, ACCESS_LOGIN, change_host },
	{ "/ws", EVHTTP_REQ_GET, ACCESS_LOGIN, open_socket },
};

static const struct route *find_route(const char *path)
{
	for (const struct route *r = ROUTES; r < ROUTES + COUNT(ROUTES); r++)
		if (streq(r->path, HOST_PATH) ? starts_with(path, r->path) : streq(path, r->path))
			return r;
	return NULL;
}

static void dispatch(struct visit *visit)
{
	struct evhttp_request *request = visit->request;
	unsigned method = evhttp_request_get_command(request);
	const struct route *route = find_route(path_of(request));
	enum access access = route ? route->access : ACCESS_LOGIN;

	if (!route && method & READING && assets_send(request, path_of(request), HTTP_OK))
		return;
	session_identify(visit);
	if (access != ACCESS_PUBLIC_UNCOUNTED && !http_limits_admits(request, *visit->login)) {
		reply_header(request, "Retry-After", "1");
		reply_text(request, HTTP_TOO_MANY, "Too many requests.");
	} else if (access == ACCESS_LOGIN && !*visit->login) {
		session_refuse_stranger(visit);
	} else if (!route) {
		reply_text(request, HTTP_NOTFOUND, "There is no such page.");
	} else if (!(method & route->methods)) {
		reply_text(request, HTTP_BADMETHOD, "This address does not take that method.");
	} else {
		route->serve(visit);
	}
}

/* A proxy that rewrites Host could open a server without one-time codes to a network. Returns the
 * name of a header that shows such a proxy, or NULL. */
static const char *find_unlisted_proxy(struct evhttp_request *request)
{
	static const char *const HEADERS[] = { "Forwarded",         "Via",
		                               "X-Forwarded-For",   "X-Forwarded-Host",
		                               "X-Forwarded-Proto", "X-Real-IP" };

	if (site->needs_code || site->has_listed_origins)
		return NULL;
	for (size_t i = 0; i < COUNT(HEADERS); i++)
		if (request_header(request, HEADERS[i]))
			return HEADERS[i];
	return NULL;
}

void routes_serve(struct evhttp_request *request)
{
	const char *origin = request_header(request, "Origin");
	const char *by_host = origins_match_host(&site->origins, request_header(request, "Host"));
	const char *refused = by_host ? find_unlisted_proxy(request) : "Host";
	struct visit visit = { .request = request,
		               .site = site,
		               .origin = origin ? origin : by_host };

	if (by_host && origin && !strv_has(&site->origins, origin))
		refused = "Origin";
	if (refused)
		reply_text(request, HTTP_FORBIDDEN,
		           "kolu does not answer to that %s. Behind a proxy or a tunnel, start it "
		           "with --origin URL.",
		           refused);
	else
		dispatch(&visit);
}
