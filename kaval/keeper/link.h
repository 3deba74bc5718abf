/* link.h: the keeper's side of its links to the worker and to padi (proto/keeper/packet.h).
 *
 * A new keeper may lack terminals that the others hold. It *awaits* each daemon that ran before it,
 * until that has passed on what it holds or has died, or the other has passed on everything. */
#pragma once
#include "proto/endpoint/root.h"

struct link_events {
	void (*ready)(void);     /* it has told us of all that it holds */
	void (*program)(int fd); /* it offers the third daemon's; the handler takes it */
	void (*lost)(void);      /* optional */
	void (*idle)(void);      /* optional: it asks that all stop */
};

/* Await those that run now, unless systemd's store has given us everything. */
void link_await_survivors(const struct root *root);
bool link_is_awaited(enum daemon daemon);

/* Takes the socket, in place of any link that there is. */
void link_begin(enum daemon daemon, int socket, const struct link_events *events);
/* The daemon has died. Act on what it said last, and close. */
void link_finish(enum daemon daemon);
bool link_is_ready(enum daemon daemon);

/* Tell both what has changed, as far as their sockets take it now. */
void link_tell(void);
/* Have the third daemon keep this one's program, for a later keeper. It is borrowed until the next
 * call. */
void link_share_program(enum daemon daemon, int program);
/* Ask padi, now and on each later link, to save everything and then stop the daemons. */
void link_ask_to_stop(bool wanted);
