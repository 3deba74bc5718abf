#include "clients/web/site.h"

#include <ifaddrs.h>
#include <limits.h>
#include <netdb.h>
#include <stdio.h>
#include <unistd.h>

#include "clients/common/arguments.h"
#include "clients/common/output.h"
#include "clients/web/listener.h"
#include "clients/web/origins.h"
#include "proto/config/config.h"

void site_free(struct site *s)
{
	free(s->certificate);
	free(s->key);
	strv_free(&s->origins);
}

/* False for one that no URL can hold. */
static bool name_address(const struct sockaddr *address, char out[static 64])
{
	char text[62];

	if (!address || getnameinfo(address, sizeof(struct sockaddr_in6), text, sizeof text, NULL,
	                            0, NI_NUMERICHOST))
		return false;
	snprintf(out, 64, address->sa_family == AF_INET6 ? "[%s]" : "%s", text);
	return !strchr(text, '%');
}

static int read_address(const char *host, int64_t port, struct site *s, struct error *err)
{
	if (!listener_parse_address(streq(host, "localhost") ? "127.0.0.1" : host, port,
	                            &s->address) ||
	    !name_address((struct sockaddr *)&s->address, s->name))
		return FAIL(err, ERR_USAGE,
		            "cannot bind to '%.200s': give an IP address, such as 127.0.0.1, or "
		            "0.0.0.0 "
		            "for all",
		            host);
	return 0;
}

static int read_origins(const struct strv *given, struct site *s, struct error *err)
{
	s->has_listed_origins = given->count > 0;
	for (size_t i = 0; i < given->count; i++)
		if (origins_add(&s->origins, given->items[i], err) < 0)
			return -1;
	for (size_t i = 0; i < s->origins.count; i++) {
		const char *origin = s->origins.items[i];

		if (!origin_is_loopback(origin) && !origin_is_secure(origin))
			return FAIL(err, ERR_USAGE,
			            "the origin %s would carry terminals over a network in the "
			            "clear; it "
			            "must be https",
			            origin);
		s->needs_code |= !origin_is_loopback(origin);
	}
	return 0;
}

/* NULL if neither gives one. */
static const char *chosen(const struct invocation *in, const char *flag,
                          const struct config_value *set)
{
	return flag_value(in, flag) ? flag_value(in, flag) : *set->text ? set->text : NULL;
}

int site_read(const struct invocation *in, struct site *s, struct error *err)
{
	AUTO(config_free) struct config config = { 0 };
	AUTO(strv_free) struct strv given = { 0 };

	config_load(&config);
	for (size_t i = 0; i < config.problems.count; i++)
		output_complaint("%s", config.problems.items[i]);
	const struct config_value *set = config.values;
	const char *host = chosen(in, "bind", &set[CONFIG_WEB_BIND]);
	int64_t port = set[CONFIG_WEB_PORT].number;

	s->certificate = xstrdup(chosen(in, "tls-cert", &set[CONFIG_WEB_TLS_CERT]));
	s->key = xstrdup(chosen(in, "tls-key", &set[CONFIG_WEB_TLS_KEY]));
	s->tls = flag_value(in, "tls") || set[CONFIG_WEB_TLS].on || s->certificate;
	s->verbose = flag_value(in, "verbose");
	flag_values(in, "origin", &given);
	if ((flag_value(in, "port") &&
	     parse_number(flag_value(in, "port"), "--port", 0, UINT16_MAX, &port, err) < 0) ||
	    read_address(host ? host : "localhost", port, s, err) < 0 ||
	    read_origins(given.count ? &given : &set[CONFIG_WEB_ORIGINS].words, s, err) < 0)
		return -1;
	if (!s->certificate != !s->key)
		return FAIL(err, ERR_USAGE, "give both --tls-cert and --tls-key, or neither");
	AUTO(freep) char *own = xasprintf("http://%s", s->name);
	if (!origin_is_loopback(own) && !s->tls)
		return FAIL(err, ERR_USAGE,
		            "other machines can reach %s, so it needs TLS: add --tls, or "
		            "--tls-cert and "
		            "--tls-key",
		            s->name);
	s->needs_code |= !origin_is_loopback(own);
	return 0;
}

static void add_own(struct site *s, const char *name)
{
	AUTO(freep)
	char *url = xasprintf("%s://%s:%u", s->tls ? "https" : "http", name,
	                      listener_port(&s->address));

	origins_add(&s->origins, url, &(struct error){ 0 });
}

static void add_interfaces(struct site *s)
{
	struct ifaddrs *all = NULL;
	char name[64];

	getifaddrs(&all);
	for (const struct ifaddrs *each = all; each; each = each->ifa_next)
		if (name_address(each->ifa_addr, name))
			add_own(s, name);
	freeifaddrs(all);
}

static void add_own_names(struct site *s)
{
	char host[HOST_NAME_MAX + 1] = "";
	bool is_everywhere = streq(s->name, "0.0.0.0") || streq(s->name, "[::]");

	if (!is_everywhere)
		add_own(s, s->name);
	if (s->needs_code && gethostname(host, sizeof host - 1) == 0) {
		AUTO(freep) char *by_mdns = xasprintf("%s.local", host);

		add_own(s, host);
		add_own(s, by_mdns);
	}
	if (is_everywhere)
		add_interfaces(s);
	add_own(s, "localhost");
}

int site_listen(struct site *s, struct error *err)
{
	int fd = listener_open(&s->address, err);

	if (fd >= 0)
		add_own_names(s);
	return fd;
}
