/* feed.h: tell subscribers of terminals as they start and end. A subscriber is only a position in
 * the list of terminals, so a slow one queues nothing. */
#pragma once
#include "kaval/terminal.h"

/* The terminal is new to subscribers, or has changed. */
void feed_announce(struct terminal *t);
/* Its store has news that is worth a look. A slow subscriber hears of many at once. */
void feed_stir(struct terminal *t);
/* Answer a call with what the feed says of a terminal. */
void feed_reply(const struct terminal *t, struct call *call);

void feed_subscribe(struct call *call);
void feed_drained(struct client *client);
void feed_left(struct client *client);
