/* login_challenge.h: how the page and the server each show that they have a login's key, without
 * sending it.
 *
 * Once this server has stopped, any program can listen on its port, and an open page would
 * reconnect to that. So before each request:
 *
 *   1. The page sends the id of its login, and a random nonce.
 *   2. The server answers with a challenge, and with a proof: its signature of
 *      "server ORIGIN NONCE CHALLENGE". ORIGIN keeps an impostor from relaying the proof of a kolu
 *      on another port.
 *   3. If the proof is right, the page makes its request with the ticket "ID.CHALLENGE.SIGNATURE",
 *      where it signs "page CHALLENGE".
 *
 * A ticket is accepted once, within a minute, by the process that made its challenge. To log in,
 * the page does the same with the token as the key, and an empty id. The page's side is
 * page/src/wire/login.ts. */
#pragma once
#include "clients/web/secret.h"

/* The caller frees it. The server stores nothing of a challenge until its ticket is redeemed. */
char *login_ticket_new_challenge(void);
void ticket_prove_server(const char *key, const char *origin, const char *nonce,
                         const char *challenge, char proof[static SECRET_SIZE]);
/* The ticket that a page with that key would make, with an empty id. The caller frees it. */
char *login_ticket_new(const char *key);
/* Whether the ticket is valid for the key and has not been used. It then counts as used. */
bool login_ticket_redeem(const char *ticket, const char *key);
