/* poller.h: the keeper's event loop. It links no library that could need upgrading under it. */
#pragma once
#include "proto/base/base.h"

/* Embedded in its owner. Zero-initialised is not polled. */
struct poll_source {
	int fd;
	void (*fn)(void *context);
	void *context;
};

void poller_open(void);
_Noreturn void poller_run(void);

void poller_add(struct poll_source *s, int fd, void (*fn)(void *), void *context);
/* Also call it when the descriptor can be written. */
void poller_want_write(struct poll_source *s, bool want);
/* Harmless if not polled. Call it before closing the descriptor. */
void poller_remove(struct poll_source *s);

/* The one timer. A new call replaces it; fn NULL cancels it. */
void poller_after(int ms, void (*fn)(void));
