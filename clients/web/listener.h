/* listener.h: the listening socket, and a check that it is kolu that listens on a port.
 *
 * The address that `kolu web url` prints would give the token to any other program that listens
 * there. So a server marks its port with a one-byte lock on web.db's folder, at the offset of
 * the port's number. web.db must be open. */
#pragma once
#include <sys/socket.h>

#include "proto/lib/error.h"

/* Returns the listening socket, or -1. A port of 0 in *address is replaced by the one chosen. Call
 * it once: the lock and the other loopback address are held until the process ends. */
int listener_open(struct sockaddr_storage *address, struct error *err);
/* Store this as the address of the server that was started last. */
int listener_remember(const struct sockaddr_storage *address, struct error *err);
/* Fails if a program other than kolu now listens at the stored address. */
int listener_check_remembered(struct error *err);

uint16_t listener_port(const struct sockaddr_storage *address);
/* Parse an IP address, with or without brackets. Returns false if host is not one. */
bool listener_parse_address(const char *host, int64_t port, struct sockaddr_storage *out);
