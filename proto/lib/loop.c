#include "proto/lib/loop.h"

#include "proto/lib/clock.h"

static struct event_base *base;

void loop_open(void)
{
	struct event_config *config = event_config_new();

	if (!config)
		abort();
	event_config_set_flag(config, EVENT_BASE_FLAG_NOLOCK | EVENT_BASE_FLAG_IGNORE_ENV);
	base = event_base_new_with_config(config);
	event_config_free(config);
	if (!base)
		abort();
}

void loop_run(void)
{
	event_base_loop(base, EVLOOP_NO_EXIT_ON_EMPTY);
}

void loop_quit(void)
{
	event_base_loopbreak(base);
}

struct event_base *loop_base(void)
{
	return base;
}

static struct event *new_event(int fd, short what, event_callback_fn fn, void *context)
{
	struct event *event = event_new(base, fd, what, fn, context);

	if (!event)
		abort();
	return event;
}

static void on_io(int fd UNUSED, short what UNUSED, void *context)
{
	struct io_event *e = context;

	e->fn(e->context);
}

void io_event_init(struct io_event *e, int fd, short what, loop_fn *fn, void *context)
{
	*e = (struct io_event){ new_event(fd, (short)(what | EV_PERSIST), on_io, e), fn, context };
}

void io_event_start(struct io_event *e, int fd, short what, loop_fn *fn, void *context)
{
	io_event_init(e, fd, what, fn, context);
	io_event_enable(e, true);
}

void io_event_enable(struct io_event *e, bool on)
{
	if (on)
		event_add(e->event, NULL);
	else if (e->event)
		event_del(e->event);
}

void io_event_free(struct io_event *e)
{
	if (e->event)
		event_free(e->event);
	e->event = NULL;
}

static void on_timer(int fd UNUSED, short what UNUSED, void *context)
{
	struct timer *t = context;

	t->fn(t->context);
}

void timer_init(struct timer *t, loop_fn *fn, void *context)
{
	*t = (struct timer){ new_event(-1, 0, on_timer, t), fn, context };
}

void timer_start(struct timer *t, int64_t after_ms)
{
	if (!t->event)
		timer_init(t, t->fn, t->context);
	after_ms = MAX(after_ms, 0);
	event_add(t->event, &(struct timeval){ after_ms / 1000, after_ms % 1000 * 1000 });
}

void timer_ensure(struct timer *t, int64_t after_ms)
{
	if (!t->event || !event_pending(t->event, EV_TIMEOUT, NULL))
		timer_start(t, after_ms);
}

void timer_stop(struct timer *t)
{
	if (t->event)
		event_del(t->event);
}

void timer_free(struct timer *t)
{
	if (t->event)
		event_free(t->event);
	t->event = NULL;
}

int64_t loop_idle_exit_ms(void)
{
	return clock_env_ms("KOLU_IDLE_EXIT_MS", 60000);
}
