/* poller.h: the keeper's event loop. It links no library that could need upgrading under it. */
#pragma once
#include "proto/lib/base.h"
#include "proto/lib/list.h"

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

/* Embedded in its owner, which must last for good. Zero-initialised is stopped. */
struct poll_timer {
	SLIST_ENTRY(poll_timer) entry;
	bool is_listed;
	int64_t due_ms;
	void (*fn)(void); /* NULL while stopped */
};

/* A new call replaces the last; fn NULL stops it. */
void poller_after(struct poll_timer *timer, int ms, void (*fn)(void));
