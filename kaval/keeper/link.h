/* link.h: the keeper's side of its links to the worker and to padi (proto/keeper/packet.h).
 *
 * A new keeper may lack terminals that the other two hold. So it *awaits* each daemon that was
 * already running, until that daemon has refilled it or died, or the other daemon has sent a
 * complete set. */
#pragma once
#include "proto/endpoint/root.h"
#include "proto/keeper/packet.h"

struct link_events {
	void (*ready)(void);     /* the peer has sent all its terminals */
	void (*program)(int fd); /* the third daemon's program; the handler takes it */
	void (*lost)(void);      /* optional */
	void (*idle)(void);      /* optional: the peer asks that all daemons stop */
};

/* Await the daemons that are running now, unless systemd's store had every terminal. */
void link_await_running(const struct root *root);
bool link_is_awaited(enum daemon daemon);

/* Takes the socket, and replaces any existing link to that daemon. */
void link_begin(enum daemon daemon, int socket, const struct link_events *events);
/* The daemon has died. Handle the packets that it left, and close the link. */
void link_finish(enum daemon daemon);
bool link_is_ready(enum daemon daemon);

/* Send pending changes on both links, as far as that can be done without blocking. */
void link_flush(void);
/* Send a packet that may be lost: it is dropped if the worker cannot take it now. */
void link_tell_worker(const struct keeper_packet *packet);
/* Send a daemon's program to the other daemon, which keeps it for a later keeper. The descriptor is
 * borrowed until the next call. */
void link_share_program(enum daemon daemon, int program);
/* Ask padi, now and on each later link, to save everything and then stop the daemons. */
void link_request_stop(bool wanted);
