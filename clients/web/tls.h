/* tls.h: the server's certificate. */
#pragma once
#include <openssl/ssl.h>

#include "clients/web/web_config.h"

/* Uses the configured certificate, or else a self-signed one kept in folder. NULL on failure. */
SSL_CTX *tls_open(const struct web_config *config, const char *folder, struct error *err);
/* The certificate's SHA-256, as browsers show it. The caller frees it. */
char *tls_fingerprint(SSL_CTX *tls);
