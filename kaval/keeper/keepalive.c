#include "kaval/keeper/keepalive.h"

#include "kaval/keeper/poller.h"
#include "proto/endpoint/service.h"
#include "proto/endpoint/watchdog.h"

void keepalive_start(void)
{
	static struct poll_timer timer;

	if (!service_pulse_ms())
		return;
	service_notify("WATCHDOG=1", NULL, 0);
	watchdog_check();
	poller_after(&timer, service_pulse_ms(), keepalive_start);
}
