#include "kaval/idle.h"

#include "kaval/keeper_link.h"
#include "proto/endpoint/watchdog.h"

static void on_idle(void *context UNUSED)
{
	struct keeper_packet stop = keeper_packet(KEEPER_STOP, NULL);

	if (keeper_link_send(&stop, NULL, 0) < 0)
		loop_quit();
}

static bool has_living_terminal(void)
{
	const struct terminal *t;

	TAILQ_FOREACH(t, &terminals, entry)
		if (t->ending.kind == ENDING_NONE)
			return true;
	return false;
}

void idle_check(void)
{
	static struct timer timer;

	if (!timer.event)
		timer_init(&timer, on_idle, NULL);
	watchdog_set_periodic(has_living_terminal());
	if (TAILQ_EMPTY(&terminals) && !server_has_clients())
		timer_ensure(&timer, loop_idle_exit_ms());
	else
		timer_stop(&timer);
}
