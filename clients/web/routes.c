#include "clients/web/routes.h"

#include <event2/buffer.h>

#include "clients/cli/arguments.h"
#include "clients/link/json.h"
#include "clients/remote/hosts.h"
#include "clients/remote/ssh.h"
#include "clients/web/assets.h"
#include "clients/web/bridge.h"
#include "clients/web/door.h"
#include "clients/web/origins.h"
#include "clients/web/reply.h"
#include "clients/web/session.h"
#include "proto/base/build.h"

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
	AUTO(buf_free) struct buf text = { 0 };
	AUTO(freep) char *name = endpoint_machine_name(home);
	struct error err;

	if (hosts_load(&hosts, &err) < 0)
		pack_str(&out, "warning", err.message);
	pack_str(&out, "local", name);
	pack_strv(&out, "hosts", &hosts);
	pack_str(&out, "build", build_id);
	AUTO(json_release) json_t *json = json_from_pack(&out);
	json_append(&text, json, false);
	evbuffer_add(evhttp_request_get_output_buffer(visit->request), text.ptr, text.len);
	reply_send(visit->request, HTTP_OK, "application/json");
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
		return FAIL(err, "usage", "that host is not listed");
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

static const struct route {
	const char
	        *path; /* one that ends in a slash, and is longer than that, takes all below it */
	unsigned methods;
	bool is_public;
	void (*serve)(const struct visit *visit);
} ROUTES[] = {
	{ "/", READING, true, session_open_page },
	{ "/login", EVHTTP_REQ_POST, true, session_log_in },
	{ "/logout", EVHTTP_REQ_POST, false, session_log_out },
	{ "/hosts", READING, false, list_hosts },
	{ HOST_PATH, EVHTTP_REQ_PUT | EVHTTP_REQ_DELETE, false, change_host },
	{ "/ws", EVHTTP_REQ_GET, false, open_socket },
};

static const struct route *find_route(const char *path)
{
	for (const struct route *r = ROUTES; r < ROUTES + COUNT(ROUTES); r++)
		if (streq(r->path, HOST_PATH) ? starts_with(path, r->path) : streq(path, r->path))
			return r;
	return NULL;
}

static void dispatch(const struct visit *visit)
{
	struct evhttp_request *request = visit->request;
	unsigned method = evhttp_request_get_command(request);
	const struct route *route = find_route(path_of(request));

	if (!route && method & READING && assets_send(request, path_of(request), HTTP_OK))
		return;
	if (!*visit->login && !(route && route->is_public)) {
		session_challenge(visit);
		reply_text(request, HTTP_UNAUTHORIZED,
		           "Log in first: open the address that `kolu web url` prints.");
	} else if (!route) {
		reply_text(request, HTTP_NOTFOUND, "There is no such page.");
	} else if (!(method & route->methods)) {
		reply_text(request, HTTP_BADMETHOD, "This address does not take that method.");
	} else {
		route->serve(visit);
	}
}

void routes_serve(struct evhttp_request *request)
{
	const char *origin = request_header(request, "Origin");
	struct visit visit = {
		.request = request,
		.origin = origins_match_host(&site->origins, request_header(request, "Host")),
		.needs_code = site->needs_code,
	};

	if (!visit.origin || (origin && !strv_has(&site->origins, origin))) {
		reply_text(request, HTTP_FORBIDDEN,
		           "kolu does not answer to that %s. Behind a proxy or a tunnel, start it "
		           "with --origin URL.",
		           visit.origin ? "Origin" : "Host");
		return;
	}
	session_identify(&visit);
	if (door_admits(request, *visit.login)) {
		dispatch(&visit);
		return;
	}
	reply_header(request, "Retry-After", "1");
	reply_text(request, HTTP_TOO_MANY, "Too many requests.");
}
