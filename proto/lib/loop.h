/* loop.h: the one libevent loop of a daemon. Constructors abort when memory runs out. */
#pragma once
#include <event2/event.h>

#include "proto/lib/base.h"

typedef void loop_fn(void *context);

/* Events and timers are embedded in their owners. A zeroed one can be stopped and freed. */
struct io_event {
	struct event *event;
	loop_fn *fn;
	void *context;
};
/* A timer with fn set is ready to start, so a static one needs no timer_init. */
struct timer {
	struct event *event;
	loop_fn *fn;
	void *context;
};

void loop_open(void);
void loop_run(void);
void loop_quit(void);
/* For libevent's own higher layers. */
struct event_base *loop_base(void);

/* what is EV_READ or EV_WRITE, with or without EV_ET, or EV_SIGNAL (fd is then the signal). The
 * event is disabled after io_event_init, and enabled after io_event_start. */
void io_event_init(struct io_event *e, int fd, short what, loop_fn *fn, void *context);
void io_event_start(struct io_event *e, int fd, short what, loop_fn *fn, void *context);
void io_event_enable(struct io_event *e, bool on);
void io_event_free(struct io_event *e);

void timer_init(struct timer *t, loop_fn *fn, void *context);
/* A timer fires once. timer_start moves a running timer; timer_ensure leaves it as it is. */
void timer_start(struct timer *t, int64_t after_ms);
void timer_ensure(struct timer *t, int64_t after_ms);
void timer_stop(struct timer *t);
void timer_free(struct timer *t);

/* How long a daemon with nothing to serve stays: a minute, or $KOLU_IDLE_EXIT_MS. */
int64_t loop_idle_exit_ms(void);
