#include "kaval/keeper/poller.h"

#include <sys/epoll.h>

#include "proto/base/clock.h"

static int epoll;
static int64_t timer_due_ms;
static void (*timer_fn)(void);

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

void poller_after(int ms, void (*fn)(void))
{
	timer_due_ms = clock_now_ms() + ms;
	timer_fn = fn;
}

_Noreturn void poller_run(void)
{
	/* One event at a time, so that a callback may free any source. */
	for (;;) {
		struct epoll_event event;

		if (epoll_wait(epoll, &event, 1, timer_fn ? clock_left_ms(timer_due_ms) : -1) ==
		    1) {
			struct poll_source *s = event.data.ptr;

			s->fn(s->context);
		}
		if (timer_fn && clock_now_ms() >= timer_due_ms) {
			void (*fn)(void) = timer_fn;

			timer_fn = NULL;
			fn();
		}
	}
}
