/* listener.h: a daemon's listening socket. It is bound again if its file or folder is deleted. */
#pragma once
#include "proto/endpoint/root.h"

struct listener;

/* The caller holds the daemon's lock. root must outlive the listener. NULL on failure. */
struct listener *listener_new(struct root *root, enum daemon daemon, struct error *err);
/* Stop listening and remove the socket. */
void listener_free(struct listener *l);

/* Readable whenever listener_accept has something to do. */
int listener_fd(const struct listener *l);
/* The next non-blocking connection from this user, or -1 if there is none now. */
int listener_accept(struct listener *l);
const char *listener_path(const struct listener *l);
