/* site.h: where the server listens and what it demands, from the flags and the config file. */
#pragma once
#include <sys/socket.h>

#include "clients/common/command.h"

/* Zero-initialised is empty. */
struct site {
	struct sockaddr_storage address;
	char name[64]; /* that address, as in a URL */
	bool tls;
	char *certificate, *key; /* both NULL for a self-signed one */
	struct strv origins;     /* the first is the one to print */
	bool has_listed_origins; /* the user has named a proxy or a tunnel */
	bool needs_code;         /* other machines can reach it */
	bool verbose;
};

void site_free(struct site *s);
/* Refuses a site that other machines would reach in the clear. */
int site_read(const struct invocation *in, struct site *s, struct error *err);
/* Returns the listening socket, or -1, and adds its own addresses to the origins. */
int site_listen(struct site *s, struct error *err);
