/* login.h: what the newest login offers to terminals that an older one started. It lies beside the
 * sockets: a link to the login's ssh agent, and a file of its display variables. */
#pragma once
#include "proto/endpoint/root.h"
#include "proto/lib/strv.h"

/* The link's path, for the caller to free. NULL while the root has no sockets. */
char *login_agent_path(const struct root *root);
/* If $SSH_AUTH_SOCK is a socket, make the link lead there, and set the variable to
 * the link. It waits for the disk. */
void login_offer_agent(const struct root *root);

/* Leave this process's display variables for login_display. */
void login_offer_display(const struct root *root);
/* Fill the empty *out with NAME=VALUE for each of them; one that was unset is a bare NAME. */
void login_display(const struct root *root, struct strv *out);

/* Remove both, when the daemons stop. */
void login_forget(const struct root *root);
