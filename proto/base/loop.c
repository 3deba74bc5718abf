#include "proto/base/loop.h"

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

static void on_event(int fd UNUSED, short what UNUSED, void *context)
{
	struct watch *w = context;

	w->fn(w->context);
}

void watch_init(struct watch *w, int fd, short what, loop_fn *fn, void *context)
{
	*w = (struct watch){ .fn = fn, .context = context };
	w->event = event_new(base, fd, (short)(what ? what | EV_PERSIST : 0), on_event, w);
	if (!w->event)
		abort();
}

void watch_set(struct watch *w, bool on)
{
	if (on)
		event_add(w->event, NULL);
	else
		event_del(w->event);
}

void watch_free(struct watch *w)
{
	if (w->event)
		event_free(w->event);
	w->event = NULL;
}

void timer_init(struct watch *w, loop_fn *fn, void *context)
{
	watch_init(w, -1, 0, fn, context);
}

void timer_start(struct watch *w, int64_t after_ms)
{
	after_ms = MAX(after_ms, 0);
	event_add(w->event, &(struct timeval){ after_ms / 1000, after_ms % 1000 * 1000 });
}

void timer_ensure(struct watch *w, int64_t after_ms)
{
	if (!event_pending(w->event, EV_TIMEOUT, NULL))
		timer_start(w, after_ms);
}

int64_t loop_idle_exit_ms(void)
{
	const char *text = getenv("KOLU_IDLE_EXIT_MS");
	int64_t ms = text ? strtoll(text, NULL, 10) : 0;

	return ms > 0 ? ms : 60000;
}
