#include "kaval/keeper/poller.h"

#include <sys/epoll.h>

#include "proto/lib/clock.h"

static int epoll;
static SLIST_HEAD(, poll_timer) timers;

void poller_open(void)
{
	epoll = epoll_create1(EPOLL_CLOEXEC);
	if (epoll < 0)
		abort();
}

void poller_add(struct poll_source *s, int fd, void (*fn)(void *), void *context)
{
	*s = (struct poll_source){ fd, fn, context };
	if (epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &(struct epoll_event){ EPOLLIN, { s } }) < 0)
		abort();
}

void poller_want_write(struct poll_source *s, bool want)
{
	epoll_ctl(epoll, EPOLL_CTL_MOD, s->fd,
	          &(struct epoll_event){ EPOLLIN | (want ? EPOLLOUT : 0), { s } });
}

void poller_remove(struct poll_source *s)
{
	if (s->fn)
		epoll_ctl(epoll, EPOLL_CTL_DEL, s->fd, NULL);
	s->fn = NULL;
}

void poller_after(struct poll_timer *timer, int ms, void (*fn)(void))
{
	if (!timer->is_listed)
		SLIST_INSERT_HEAD(&timers, timer, entry);
	timer->is_listed = true;
	timer->due_ms = clock_now_ms() + ms;
	timer->fn = fn;
}

static struct poll_timer *next_timer(void)
{
	struct poll_timer *t, *next = NULL;

	SLIST_FOREACH(t, &timers, entry)
		if (t->fn && (!next || t->due_ms < next->due_ms))
			next = t;
	return next;
}

_Noreturn void poller_run(void)
{
	/* One event at a time, so that a callback may free any source. */
	for (;;) {
		struct poll_timer *timer = next_timer();
		struct epoll_event event;

		if (epoll_wait(epoll, &event, 1, timer ? clock_left_ms(timer->due_ms) : -1) == 1) {
			struct poll_source *s = event.data.ptr;

			s->fn(s->context);
		}
		timer = next_timer();
		if (timer && clock_now_ms() >= timer->due_ms) {
			void (*fn)(void) = timer->fn;

			timer->fn = NULL;
			fn();
		}
	}
}
