/* listener.h: the server's port, and whether it is kolu that holds a port.
 *
 * The address that `kolu web url` prints would hand the token to any other program that listens
 * there. So a server marks its port as kolu's, with a lock on the vault's folder at the offset of
 * the port's number. The vault must be open. */
#pragma once
#include <sys/socket.h>

#include "proto/lib/error.h"

/* Returns the listening socket, or -1. A port of 0 in *address is replaced by the one chosen.
 * Call it once: what else it takes is held until the process ends. */
int listener_open(struct sockaddr_storage *address, struct error *err);
/* Note this as the address of the server that was started last. */
int listener_remember(const struct sockaddr_storage *address, struct error *err);
/* Fails if another program now listens at that address. */
int listener_check_remembered(struct error *err);

uint16_t listener_port(const struct sockaddr_storage *address);
/* From an IP address, with or without brackets. False if it is none. */
bool listener_parse_address(const char *host, int64_t port, struct sockaddr_storage *out);
