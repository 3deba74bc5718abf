#include "kaval/keeper/watchdog.h"

#include <sys/timerfd.h>
#include <unistd.h>

#include "kaval/keeper/poller.h"
#include "kaval/keeper/worker.h"
#include "proto/endpoint/service.h"

static struct poll_source source;

static void on_pulse(void *context UNUSED)
{
	uint64_t missed;

	/* Pulses that we slept through count once: the worker may have been frozen with us. */
	if (read(source.fd, &missed, sizeof missed) < 0)
		return;
	service_notify("WATCHDOG=1", NULL, 0);
	worker_check();
}

void watchdog_start(void)
{
	long ms = service_pulse_ms();
	struct timespec period = { ms / 1000, ms % 1000 * 1000000 };

	if (!ms)
		return;
	int timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
	if (timer < 0 ||
	    timerfd_settime(timer, 0, &(struct itimerspec){ period, period }, NULL) < 0)
		abort();
	poller_add(&source, timer, on_pulse, NULL);
	service_notify("WATCHDOG=1", NULL, 0);
}
