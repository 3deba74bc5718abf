/* login_env.h: pass the newest login's ssh agent and display to older terminals. The socket
 * directory holds a symlink to that agent, and a file of the display variables. */
#pragma once
#include "proto/endpoint/root.h"
#include "proto/lib/strv.h"

/* The symlink's path, for the caller to free. NULL while the root has no sockets. */
char *login_agent_path(const struct root *root);
/* If $SSH_AUTH_SOCK is a socket, point the symlink at it, and set the variable to the symlink. This
 * may block on the disk. */
void login_export_agent(const struct root *root);

/* Save this process's display variables for login_display. */
void login_export_display(const struct root *root);
/* Fill the empty *out with NAME=VALUE for each of them; one that was unset is a bare NAME. */
void login_display(const struct root *root, struct strv *out);

/* Remove the symlink and the file, when the daemons stop. */
void login_remove_files(const struct root *root);
