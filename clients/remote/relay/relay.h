/* relay.h: a host's side of the requests in remote.h, on stdin and stdout. Each sends the greeting
 * "open" and serves, or fails before it has sent anything. */
#pragma once
#include "clients/common/caller.h"

/* Carry bytes between the client and the daemon of that name, until it hangs up. */
int relay_dial(const char *name, const char *starting_name, bool is_window, struct error *err);

/* Send a `caller` notification: that of a login, or of this very process. path may be NULL. */
int relay_caller(const char *path, struct error *err);
int relay_caller_here(struct error *err);

/* Send `stdout` and `stderr` notifications, {data}, and at last `exit`, {status}. words end in
 * NULL; a program without any is the user's shell. */
int relay_verb(char *const *words, struct error *err);
int relay_program(char *const *words, struct error *err);

/* For the above. sshd runs a command without reading the user's profile, which is where PATH is
 * usually made. So ask a login shell; if it does not say, the caller is this process. */
int relay_login(struct caller *out, struct error *err);
/* Offer a forwarded ssh agent to the terminals, as endpoint_share_login does. It may start padi. */
void relay_share_agent(void);
/* endpoint_lift_restrictions, for this machine's daemons. */
void relay_lift_restrictions(void);
/* Take its PATH for our own. */
void relay_adopt_path(void);
