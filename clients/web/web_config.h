/* web_config.h: the server's settings, from the flags and from [web] of the config file. */
#pragma once
#include <sys/socket.h>

#include "clients/common/command.h"

/* Zero-initialised is empty. */
struct web_config {
	struct sockaddr_storage address;
	char url_host[64]; /* the address, as it is written in a URL */
	bool tls;
	char *certificate, *key; /* both NULL for a self-signed certificate */
	struct strv origins;     /* the first is the one to print */
	bool has_listed_origins; /* the user has named a proxy or a tunnel */
	bool needs_code;         /* other machines can reach it */
	bool verbose;
};

void web_config_free(struct web_config *c);
/* Fails for settings with which other machines would reach the server without TLS. */
int web_config_read(const struct invocation *in, struct web_config *c, struct error *err);
/* Add the origins under which the address is reached. Call it once the port is known. */
void web_config_add_own_origins(struct web_config *c);
