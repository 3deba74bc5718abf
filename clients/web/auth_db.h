/* auth_db.h: the database web/web.db, which holds the server's token, the secret of its one-time
 * codes, and the logins. Any number of servers and commands may have it open. A login's secret is
 * not stored. Its hash is, as the login's key (login_challenge.h), whose first digits are the
 * login's id. */
#pragma once
#include "clients/web/secret.h"
#include "proto/lib/error.h"
#include "proto/lib/strv.h"
#include "proto/wire/pack.h"

enum { AUTH_DB_ID_SIZE = 8 + 1 };

/* Returns the number of logins that a migration from an earlier version ended, or -1. */
int auth_db_open(const char *machine_folder, struct error *err);
void auth_db_close(void);
const char *auth_db_folder(void);

/* Settings by name. A missing one reads as NULL or 0; "token" always exists. The caller frees. */
char *auth_db_get(const char *name);
int auth_db_set(const char *name, const char *text, struct error *err);
int64_t auth_db_get_number(const char *name);
int auth_db_set_number(const char *name, int64_t number, struct error *err);
/* A transaction, as with sql_begin and sql_end. */
int auth_db_begin(struct error *err);
int auth_db_end(int rc, struct error *err);

bool auth_db_is_token(const char *given);

struct login {
	const char *address, *browser, *origin;
	bool with_code;
};
/* Store a new login, and fill in its secret. Only the newest 100 logins are kept. */
int auth_db_log_in(const struct login *login, char secret[static SECRET_SIZE], struct error *err);
/* False unless that login is still valid, was made at one of these origins, and gave a one-time
 * code if with_code. */
bool auth_db_find_key(const char *id, const struct strv *origins, bool with_code,
                      char key[static SECRET_SIZE]);
/* False only if the login is known to have been revoked or to have expired. */
bool auth_db_has_login(const char *id);
/* Returns the number of logins revoked, or -1. An id of NULL revokes all, and changes the token. */
int auth_db_revoke(const char *id, struct error *err);
/* Add {id, createdAt, address, browser, withCode} for each login to the open list. */
void auth_db_describe_logins(struct pack *out);
