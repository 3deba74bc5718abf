/* keeper_link.h: the worker's side of its conversation with the keeper, which is where terminals
 * come from and how it learns that they have ended. The worker serves on without a keeper, and
 * starts another unless that is systemd's job. */
#pragma once
#include "kaval/terminal.h"

/* Before taking the lock: a new keeper signals whoever holds that. */
void keeper_link_init(void);
/* Receive every terminal from the keeper that started us, touching none. Takes the socket. */
int keeper_link_receive(int socket, struct error *err);
/* Report ready, which commits an upgrade, and start the terminals. */
void keeper_link_serve(struct root *root);

/* False if padi may hold terminals that we lack. */
bool keeper_link_has_all(void);
/* Act on what the keeper has sent so far. */
void keeper_link_poll(void);
/* Returns 0, or -EAGAIN if there is no keeper or it is not keeping up. */
int keeper_link_send(const struct keeper_packet *packet, const int *fds, size_t count);
/* Close a terminal, here and in the keeper, once it has ended. It is hidden from now on. */
void keeper_link_release(struct terminal *t);
