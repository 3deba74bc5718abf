/* vault.h: the server's secrets and who is logged in, in web/web.db of this machine's folder.
 * Any number of servers and commands may have it open. A login's secret is not kept. Its hash is,
 * and serves as the login's key (ticket.h). The first digits of the key are the login's id. */
#pragma once
#include "clients/web/secret.h"
#include "proto/lib/error.h"
#include "proto/lib/strv.h"
#include "proto/wire/pack.h"

enum { VAULT_ID_SIZE = 8 + 1 };

/* Returns how many logins were ended by migrating it from an earlier version, or -1. */
int vault_open(const char *machine_folder, struct error *err);
void vault_close(void);
const char *vault_folder(void);

/* Named texts. The caller frees; NULL if there is none. "token" is there from the first opening. */
char *vault_get(const char *name);
int vault_set(const char *name, const char *text, struct error *err);
int64_t vault_number(const char *name);
int vault_set_number(const char *name, int64_t number, struct error *err);
/* Between these no other process changes anything. vault_end returns rc, or its own failure. */
int vault_begin(struct error *err);
int vault_end(int rc, struct error *err);

bool vault_is_token(const char *given);

struct login {
	const char *address, *browser, *origin;
	bool with_code;
};
int vault_log_in(const struct login *login, char secret[static SECRET_SIZE], struct error *err);
/* False unless that login is still valid, was made at one of these origins, and gave a one-time
 * code if with_code. */
bool vault_find_key(const char *id, const struct strv *origins, bool with_code,
                    char key[static SECRET_SIZE]);
/* False only if it is known to have been revoked or to have expired. */
bool vault_has(const char *id);
/* Returns how many that was, or -1. id NULL revokes all, and changes the token. */
int vault_revoke(const char *id, struct error *err);
/* Add {id, createdAt, address, browser, withCode} for each to the open list. */
void vault_describe_logins(struct pack *out);
