#include "clients/web/origin.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <event2/http.h>
#include <strings.h>

bool origin_is_secure(const char *origin)
{
	return starts_with(origin, "https:");
}

static const char *authority_of(const char *origin)
{
	return strstr(origin, "//") + 2;
}

bool origin_is_loopback(const char *origin)
{
	const char *authority = authority_of(origin);
	AUTO(freep) char *name = xstrndup(authority, strcspn(authority, ":"));
	const char *top = strrchr(name, '.');
	struct in_addr address;

	return starts_with(authority, "[::1]") || streq(top ? top + 1 : name, "localhost") ||
	       (inet_pton(AF_INET, name, &address) == 1 && ntohl(address.s_addr) >> 24 == 127);
}

/* NULL unless the address is a scheme and an authority, and nothing else. */
static char *canonical_origin(const struct evhttp_uri *uri)
{
	const char *scheme = evhttp_uri_get_scheme(uri), *host = evhttp_uri_get_host(uri);
	const char *path = evhttp_uri_get_path(uri);
	int port = evhttp_uri_get_port(uri);

	if (!scheme || !host || !*host || strchr(host, '*') || (*path && !streq(path, "/")) ||
	    evhttp_uri_get_userinfo(uri) || evhttp_uri_get_query(uri) ||
	    evhttp_uri_get_fragment(uri))
		return NULL;
	int default_port = !strcasecmp(scheme, "https")  ? 443
	                   : !strcasecmp(scheme, "http") ? 80
	                                                 : 0;
	if (!default_port)
		return NULL;
	char *origin = port < 0 || port == default_port
	                       ? xasprintf("%s://%s", scheme, host)
	                       : xasprintf("%s://%s:%d", scheme, host, port);
	for (char *c = origin; *c; c++)
		*c = (char)tolower((uint8_t)*c);
	return origin;
}

int origin_add(struct strv *origins, const char *url, struct error *err)
{
	struct evhttp_uri *uri = evhttp_uri_parse(url);
	AUTO(freep) char *origin = uri ? canonical_origin(uri) : NULL;

	if (uri)
		evhttp_uri_free(uri);
	if (!origin)
		return FAIL(
		        err, ERR_USAGE,
		        "'%.200s' is no origin: give a scheme and a host, with no path, such as "
		        "https://kolu.example.com",
		        url);
	strv_add_once(origins, origin);
	return 0;
}

const char *origin_match_host(const struct strv *origins, const char *host)
{
	for (size_t i = 0; host && i < origins->count; i++) {
		const char *origin = origins->items[i], *authority = authority_of(origin);
		const char *default_port = origin_is_secure(origin) ? ":443" : ":80";
		size_t len = strlen(authority);

		if (!strncasecmp(host, authority, len) &&
		    (!host[len] || streq(host + len, default_port)))
			return origin;
	}
	return NULL;
}
