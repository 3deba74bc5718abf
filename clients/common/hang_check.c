#include "clients/common/hang_check.h"

#include <signal.h>

#include "proto/endpoint/probe.h"
#include "proto/endpoint/watchdog.h"
#include "proto/lib/buf.h"
#include "proto/lib/clock.h"
#include "proto/lib/process.h"

enum {
	STOPPED_STEPS_MAX = 4, /* by then, another daemon has had time to replace it */
	BUSY_STEPS = 1,        /* extra, while another daemon runs and may only be slow */
	PROBE_MS = 300,
};

struct hang_check hang_check_begin(void)
{
	return (struct hang_check){ .due_ms = clock_now_ms() + HANG_CHECK_FIRST_MS };
}

bool hang_check_step(struct hang_check *h, const struct root *root)
{
	if (clock_now_ms() < h->due_ms)
		return false;
	h->due_ms = clock_now_ms() + clock_env_ms("KOLU_TEST_STALL_AGAIN_MS", HANG_CHECK_AGAIN_MS);
	if (!root->path)
		return true;
	watchdog_request_check(root);
	int steps_max = STOPPED_STEPS_MAX;

	for (enum daemon d = 0; d < DAEMONS; d++) {
		pid_t pid = root_holder(root, (int)d);
		struct process_stat stat;
		bool is_stopped = pid > 0 && process_stat(pid, &stat) == 0 && stat.state == 'T';

		if (!is_stopped || pid != h->daemons[d].pid)
			h->daemons[d].stopped_steps = 0;
		h->daemons[d].pid = pid;
		h->daemons[d].stopped_steps += is_stopped;
		if (pid > 0 && !is_stopped)
			steps_max = STOPPED_STEPS_MAX + BUSY_STEPS;
	}
	for (enum daemon d = 0; d < DAEMONS; d++)
		if (h->daemons[d].stopped_steps >= steps_max)
			root_signal(root, d, SIGCONT);
	return true;
}

char *hang_check_describe(struct root *root)
{
	unsigned silent = probe_find_silent(root, PROBE_MS);
	struct buf text = { 0 };

	if (!silent)
		return NULL;
	for (enum daemon d = 0; d < DAEMONS; d++)
		if (silent & 1U << d)
			buf_printf(&text, "%s%s%s", text.len ? " and " : "waiting for ",
			           d == DAEMON_KEEPER ? "the " : "", daemon_name(d));
	buf_puts(&text,
	         silent & (silent - 1) ? ", which do not answer" : ", which does not answer");
	return buf_str(&text);
}
