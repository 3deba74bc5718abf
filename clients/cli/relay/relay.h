/* relay.h: the host's side of the requests in clients/remote/remote.h, on stdin and stdout. Each
 * function sends the greeting "open" and serves the request, or fails before it has sent anything.
 * Notifications are in the wire's format. The two ends may be of any builds, so this never changes
 * but to add keys. */
#pragma once
#include "clients/common/caller_env.h"

/* "dial": copy bytes between the client and the named daemon, until the daemon hangs up. */
int relay_dial(const char *name, const char *starting_name, bool is_window, struct error *err);
/* "caller": send a `caller` notification that describes a login in path, which may be NULL. */
int relay_caller(const char *path, struct error *err);
/* "verb" and "program": run kolu or any program, and send the notifications `stdout` and `stderr`,
 * {data}, and last `exit`, {status}. Each has `namesHost` if the commands that kolu suggests have
 * their --host already. words end in NULL; a program without any is the user's shell. */
int relay_verb(char *const *words, struct error *err);
int relay_program(char *const *words, struct error *err);

/* sshd runs a command without reading the user's profile, which usually sets PATH. So relay_login
 * starts a login shell, which describes itself by the request "here". If that fails, *out describes
 * this process. */
int relay_login(struct caller *out, struct error *err);
int relay_here(struct error *err);
/* Take the login's PATH as our own. */
void relay_adopt_path(void);
/* Send the greeting and the `caller` notification. */
void relay_send_caller(const struct caller *c);
