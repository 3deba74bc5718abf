/* tls.h: the server's certificate. */
#pragma once
#include <openssl/ssl.h>

#include "clients/web/site.h"

/* With the site's own, else a self-signed one that is kept in folder. NULL on failure. */
SSL_CTX *tls_open(const struct site *site, const char *folder, struct error *err);
/* SHA-256, as browsers show it. The caller frees. */
char *tls_fingerprint(SSL_CTX *tls);
