/* loop.h: the one libevent loop of a daemon. Constructors abort when memory runs out. */
#pragma once
#include <event2/event.h>

#include "proto/base/base.h"

typedef void loop_fn(void *context);

/* A descriptor watch or a timer, embedded in its owner. Zero-initialised is unused. */
struct watch {
	struct event *event;
	loop_fn *fn;
	void *context;
};

void loop_open(void);
void loop_run(void);
void loop_quit(void);
/* For libevent's own higher layers. */
struct event_base *loop_base(void);

/* what is EV_READ or EV_WRITE, with or without EV_ET, or EV_SIGNAL (fd is then the signal). Watches
 * start switched off. */
void watch_init(struct watch *w, int fd, short what, loop_fn *fn, void *context);
void watch_set(struct watch *w, bool on);
/* Harmless on an unused watch. */
void watch_free(struct watch *w);

void timer_init(struct watch *w, loop_fn *fn, void *context);
/* Fires once. timer_start moves a running timer; timer_ensure leaves it. */
void timer_start(struct watch *w, int64_t after_ms);
void timer_ensure(struct watch *w, int64_t after_ms);

/* How long a daemon with nothing to serve stays: a minute, or $KOLU_IDLE_EXIT_MS. */
int64_t loop_idle_exit_ms(void);
