/* socket.h: the daemons' unix sockets, from the caller's side. */
#pragma once
#include <sys/un.h>

#include "proto/endpoint/root.h"

/* SOCK_SEQPACKET for the keeper, SOCK_STREAM for the others, with our usual flags. */
int socket_type(enum daemon daemon);
/* False if the path is too long. */
bool socket_address(const char *path, struct sockaddr_un *out);

/* Both return a non-blocking socket to a process of this user, or a negative errno. */
int socket_connect(const char *path, enum daemon daemon);
int socket_connect_root(struct root *root, enum daemon daemon);

/* The pid at the other end (0 if it is outside our namespace), or -EACCES for another user's. */
pid_t socket_peer(int fd);
