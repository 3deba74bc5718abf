/* vault.h: the server's secrets and who is logged in, in web/web.db of this machine's folder.
 * Any number of servers and commands may have it open. Of a cookie only the hash is kept. */
#pragma once
#include "proto/base/error.h"
#include "proto/wire/pack.h"

enum { VAULT_SECRET_SIZE = 64 + 1, VAULT_ID_SIZE = 8 + 1, VAULT_LOGIN_S = 30 * 24 * 60 * 60 };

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
	const char *address, *browser;
	bool with_code;
};
int vault_log_in(const struct login *login, char cookie[static VAULT_SECRET_SIZE],
                 struct error *err);
/* Whether the cookie is of a login that still counts, and then which. */
bool vault_knows(const char *cookie, bool with_code, char id[static VAULT_ID_SIZE]);
/* False only if it is known to have been revoked or to have expired. */
bool vault_has(const char *id);
/* Returns how many that was, or -1. id NULL revokes all, and changes the token. */
int vault_revoke(const char *id, struct error *err);
/* Add {id, createdAt, address, browser, withCode} for each to the open list. */
void vault_describe_logins(struct pack *out);
