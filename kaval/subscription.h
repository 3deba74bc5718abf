/* subscription.h: the pty_subscribe verb. A subscriber gets a `terminal` notification when a
 * terminal starts or ends, and `stirred` when stores have changed. It is only a position in the
 * list of terminals, so nothing is queued for a slow one. */
#pragma once
#include "kaval/terminal.h"

/* The terminal has started or ended. This moves it to the end of the list of terminals. */
void subscription_announce(struct terminal *t);
/* The terminal's store has changed in a way that padi's sensors should look at. */
void subscription_notify(struct terminal *t);
/* The terminal's backlog is worth copying now. A busy subscriber is not told. */
void subscription_notify_backlog(const struct terminal *t);
/* Answer a call with the same fields as a `terminal` notification. */
void subscription_reply(const struct terminal *t, struct call *call);

void subscription_add(struct call *call);
void subscription_drained(struct client *client);
void subscription_remove(struct client *client);
