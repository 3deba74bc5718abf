#include "clients/web/web_config.h"

#include <ifaddrs.h>
#include <limits.h>
#include <netdb.h>
#include <stdio.h>
#include <unistd.h>

#include "clients/common/argument_parser.h"
#include "clients/common/output.h"
#include "clients/web/listener.h"
#include "clients/web/origin.h"
#include "proto/config/config.h"

void web_config_free(struct web_config *c)
{
	free(c->certificate);
	free(c->key);
	strv_free(&c->origins);
}

/* Returns false for an address that no URL can hold, such as one with a scope. */
static bool format_url_host(const struct sockaddr *address, char out[static 64])
{
	char text[62];

	if (!address || getnameinfo(address, sizeof(struct sockaddr_in6), text, sizeof text, NULL,
	                            0, NI_NUMERICHOST))
		return false;
	snprintf(out, 64, address->sa_family == AF_INET6 ? "[%s]" : "%s", text);
	return !strchr(text, '%');
}

static int read_address(const char *host, int64_t port, struct web_config *c, struct error *err)
{
	if (!listener_parse_address(streq(host, "localhost") ? "127.0.0.1" : host, port,
	                            &c->address) ||
	    !format_url_host((struct sockaddr *)&c->address, c->url_host))
		return FAIL(err, ERR_USAGE,
		            "cannot bind to '%.200s': give an IP address, such as 127.0.0.1, or "
		            "0.0.0.0 for all",
		            host);
	return 0;
}

static int read_origins(const struct strv *given, struct web_config *c, struct error *err)
{
	c->has_listed_origins = given->count > 0;
	for (size_t i = 0; i < given->count; i++)
		if (origin_add(&c->origins, given->items[i], err) < 0)
			return -1;
	for (size_t i = 0; i < c->origins.count; i++) {
		const char *origin = c->origins.items[i];

		if (!origin_is_loopback(origin) && !origin_is_secure(origin))
			return FAIL(err, ERR_USAGE,
			            "the origin %s would carry terminals over a network in the "
			            "clear; it must be https",
			            origin);
		c->needs_code |= !origin_is_loopback(origin);
	}
	return 0;
}

/* The flag's value, else the config file's, else NULL. */
static const char *flag_or_setting(const struct invocation *in, const char *flag,
                                   const struct config_value *setting)
{
	return flag_value(in, flag) ? flag_value(in, flag) : *setting->text ? setting->text : NULL;
}

int web_config_read(const struct invocation *in, struct web_config *c, struct error *err)
{
	AUTO(config_free) struct config config = { 0 };
	AUTO(strv_free) struct strv given = { 0 };

	config_load(&config);
	for (size_t i = 0; i < config.problems.count; i++)
		output_complaint("%s", config.problems.items[i]);
	const struct config_value *setting = config.values;
	const char *host = flag_or_setting(in, "bind", &setting[CONFIG_WEB_BIND]);
	int64_t port = setting[CONFIG_WEB_PORT].number;

	c->certificate = xstrdup(flag_or_setting(in, "tls-cert", &setting[CONFIG_WEB_TLS_CERT]));
	c->key = xstrdup(flag_or_setting(in, "tls-key", &setting[CONFIG_WEB_TLS_KEY]));
	c->tls = flag_value(in, "tls") || setting[CONFIG_WEB_TLS].on || c->certificate;
	c->verbose = flag_value(in, "verbose");
	flag_values(in, "origin", &given);
	if ((flag_value(in, "port") &&
	     parse_number(flag_value(in, "port"), "--port", 0, UINT16_MAX, &port, err) < 0) ||
	    read_address(host ? host : "localhost", port, c, err) < 0 ||
	    read_origins(given.count ? &given : &setting[CONFIG_WEB_ORIGINS].words, c, err) < 0)
		return -1;
	if (!c->certificate != !c->key)
		return FAIL(err, ERR_USAGE, "give both --tls-cert and --tls-key, or neither");
	AUTO(freep) char *own = xasprintf("http://%s", c->url_host);
	if (!origin_is_loopback(own) && !c->tls)
		return FAIL(err, ERR_USAGE,
		            "other machines can reach %s, so it needs TLS: add --tls, or "
		            "--tls-cert and --tls-key",
		            c->url_host);
	c->needs_code |= !origin_is_loopback(own);
	return 0;
}

static void add_own_origin(struct web_config *c, const char *name)
{
	AUTO(freep)
	char *url = xasprintf("%s://%s:%u", c->tls ? "https" : "http", name,
	                      listener_port(&c->address));

	origin_add(&c->origins, url, &(struct error){ 0 });
}

static void add_interface_origins(struct web_config *c)
{
	struct ifaddrs *all = NULL;
	char name[64];

	getifaddrs(&all);
	for (const struct ifaddrs *each = all; each; each = each->ifa_next)
		if (format_url_host(each->ifa_addr, name))
			add_own_origin(c, name);
	freeifaddrs(all);
}

void web_config_add_own_origins(struct web_config *c)
{
	char host[HOST_NAME_MAX + 1] = "";
	bool is_wildcard = streq(c->url_host, "0.0.0.0") || streq(c->url_host, "[::]");

	if (!is_wildcard)
		add_own_origin(c, c->url_host);
	if (c->needs_code && gethostname(host, sizeof host - 1) == 0) {
		AUTO(freep) char *by_mdns = xasprintf("%s.local", host);

		add_own_origin(c, host);
		add_own_origin(c, by_mdns);
	}
	if (is_wildcard)
		add_interface_origins(c);
	add_own_origin(c, "localhost");
}
