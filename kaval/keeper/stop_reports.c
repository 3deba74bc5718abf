#include "kaval/keeper/stop_reports.h"

#include <sys/wait.h>

#include "kaval/keeper/link.h"
#include "kaval/keeper/poller.h"
#include "proto/lib/signals.h"

static struct poll_source child_signals;

static void on_child_signal(void *context UNUSED)
{
	signals_take(child_signals.fd);
	for (;;) {
		struct keeper_packet packet = keeper_packet(KEEPER_STOPPED, NULL);
		siginfo_t info = { 0 };

		if (waitid(P_ALL, 0, &info, WSTOPPED | WNOHANG) < 0 || !info.si_pid)
			return;
		packet.process.pid = info.si_pid;
		packet.exit_info.value = info.si_status;
		link_tell_worker(&packet);
	}
}

void stop_reports_start(void)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGCHLD);
	poller_add(&child_signals, signals_open(set), on_child_signal, NULL);
}
