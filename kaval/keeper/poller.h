/* poller.h: the keeper's event loop. It uses epoll directly, as the keeper links only libc. */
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
/* With want, fn is also called when the descriptor is writable. */
void poller_want_write(struct poll_source *s, bool want);
/* Harmless if not polled. Call it before closing the descriptor. */
void poller_remove(struct poll_source *s);

/* A timer must be static, as it is never unlisted. Zero-initialised is stopped. */
struct poll_timer {
	SLIST_ENTRY(poll_timer) entry;
	bool is_listed;
	int64_t due_ms;
	void (*fn)(void); /* NULL while stopped */
};

/* Start or restart the timer; fn NULL stops it. */
void poller_after(struct poll_timer *timer, int ms, void (*fn)(void));
