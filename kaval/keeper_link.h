/* keeper_link.h: the worker's side of its link to the keeper (proto/keeper/packet.h), from which it
 * gets its terminals and their exit statuses.
 *
 * When the link is lost, the worker keeps serving, and starts another keeper unless that is
 * systemd's job. At the new keeper's SIGUSR1, the worker connects and refills that keeper. */
#pragma once
#include "kaval/terminal.h"

struct keeper_link_events {
	bool (*is_spawning)(const char *id); /* such a terminal is not announced yet */
	void (*received)(void);              /* packets have arrived, so a send may now succeed */
};

/* Call it before taking kaval's lock, as a new keeper sends SIGUSR1 to the lock's holder. */
void keeper_link_init(const struct keeper_link_events *handlers);
/* Receive every terminal from the keeper that started us, writing to none. Takes the socket. */
int keeper_link_receive(int socket, struct error *err);
/* Report ready, which commits an upgrade, and start the terminals. */
void keeper_link_serve(struct root *root);

/* False if padi may hold terminals that we lack. */
bool keeper_link_has_all(void);
/* Handle the packets that the keeper has sent so far. */
void keeper_link_poll(void);
/* Returns 0, or -EAGAIN if the link is not ready or its socket is full. */
int keeper_link_send(const struct keeper_packet *packet, const int *fds, size_t count);
/* Hide a terminal from clients now, and close it, here and in the keeper, once it has ended. */
void keeper_link_release(struct terminal *t);
/* For output_events.ended: close the terminal if it has been released, else announce its exit. */
void keeper_link_report_exit(struct terminal *t);
/* Call it when a client comes or goes. After a time with no terminal and no client, the worker asks
 * the keeper to stop the daemons; if it cannot, it exits alone. */
void keeper_link_check_idle(void);
