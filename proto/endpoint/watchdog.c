#include "proto/endpoint/watchdog.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "proto/endpoint/probe.h"
#include "proto/lib/clock.h"
#include "proto/lib/fd.h"
#include "proto/lib/file.h"
#include "proto/lib/log.h"
#include "proto/lib/process.h"
#include "proto/lib/signals.h"

#define TICK_MS clock_env_ms("KOLU_TEST_WATCHDOG_TICK_MS", 1000)
#define SILENCE_MAX_MS (9 * TICK_MS)
#define PERIOD_MS (45 * TICK_MS)

enum {
	/* A tick counts in full for a running process that has had a third of a processor. */
	CPU_WEIGHT = 3,
	REQUEST_SIGNAL = SIGURG, /* which is ignored by default */
};

struct check {
	pid_t pid; /* 0 unless it is being checked */
	int probe; /* as from probe_start */
	int64_t silent_ms;
	uint64_t cpu_ticks; /* at the last tick */
};

static struct root *root;
static bool is_exempt[DAEMONS];
static bool (*can_kill)(enum daemon other);
static int epoll = -1, requests, tick_timer, period_timer;
static bool is_periodic;
/* A daemon that is starting or exiting does not listen, so its silence is divided by this. The
 * factor doubles at each such kill, so that a start that is merely slow succeeds in the end. */
static int start_allowance = 5;
static struct check checks[DAEMONS];

static void poll_add(int fd)
{
	epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &(struct epoll_event){ EPOLLIN, { .fd = fd } });
}

/* 0 stops it. */
static void repeat_every(int timer, long ms)
{
	struct timespec period = { ms / 1000, ms % 1000 * 1000000 };

	timerfd_settime(timer, 0, &(struct itimerspec){ period, period }, NULL);
}

static bool has_expired(int timer)
{
	uint64_t times;

	return read(timer, &times, sizeof times) > 0;
}

static bool is_checking(void)
{
	return checks[DAEMON_KEEPER].pid || checks[DAEMON_KAVAL].pid || checks[DAEMON_PADI].pid;
}

static void send_probe(enum daemon d)
{
	checks[d].probe = probe_start(root, d);
	if (checks[d].probe >= 0)
		poll_add(checks[d].probe);
}

static void end_check(struct check *c)
{
	epoll_ctl(epoll, EPOLL_CTL_DEL, c->probe, NULL);
	closep(&c->probe);
	c->pid = 0;
	if (!is_checking())
		repeat_every(tick_timer, 0);
}

void watchdog_check(void)
{
	for (enum daemon d = 0; epoll >= 0 && d < DAEMONS; d++) {
		pid_t pid = is_exempt[d] || checks[d].pid ? 0 : root_holder(root, (int)d);
		struct process_stat stat;

		if (pid <= 0 || process_stat(pid, &stat) < 0)
			continue;
		if (!is_checking())
			repeat_every(tick_timer, TICK_MS);
		checks[d] = (struct check){ .pid = pid, .cpu_ticks = stat.cpu_ticks };
		send_probe(d);
	}
}

/* Checks every thread, as padi's main thread may be waiting for its disk thread. */
static bool waits_for_disk(pid_t pid)
{
	AUTO(freep) char *path = xasprintf("/proc/%d/task", pid);
	AUTO(strv_free) struct strv threads = { 0 };
	struct process_stat stat;

	file_list(path, &threads);
	for (size_t i = 0; i < threads.count; i++)
		if (process_stat((pid_t)strtol(threads.items[i], NULL, 10), &stat) == 0 &&
		    stat.state == 'D')
			return true;
	return false;
}

/* How much of the time since the last tick counts as silence. */
static int64_t silence_ms(const struct check *c, const struct process_stat *stat)
{
	int64_t cpu_ms = (int64_t)(stat->cpu_ticks - c->cpu_ticks) * 1000 / sysconf(_SC_CLK_TCK);
	int64_t could_answer_ms = stat->state == 'R'   ? MIN(cpu_ms * CPU_WEIGHT, TICK_MS)
	                          : stat->state == 'S' ? TICK_MS
	                                               : 0;

	if (stat->state == 'T' || stat->state == 't')
		return TICK_MS;
	if (c->probe >= 0 || c->probe == -EAGAIN)
		return could_answer_ms;
	if ((c->probe != -ENOENT && c->probe != -ECONNREFUSED) || waits_for_disk(c->pid))
		return 0;
	return could_answer_ms / start_allowance;
}

static void count_silence(enum daemon d)
{
	struct check *c = &checks[d];
	pid_t pid = 0;
	AUTO(closep) int pidfd = root_open_holder(root, d, &pid);
	struct process_stat stat;

	if (pid != c->pid || process_stat(pid, &stat) < 0) {
		end_check(c);
		return;
	}
	/* A stopped daemon that may not be killed is continued at once: terminals need it. */
	if (stat.state == 'T' && !can_kill(d))
		process_signal(pidfd, SIGCONT);
	c->silent_ms += silence_ms(c, &stat);
	c->cpu_ticks = stat.cpu_ticks;
	if (c->silent_ms >= SILENCE_MAX_MS) {
		bool is_safe = can_kill(d);

		if (is_safe && c->probe < 0)
			start_allowance = (int)MIN(2 * start_allowance, TICK_MS);
		if (is_safe)
			process_signal(pidfd, SIGKILL);
		log_line("%s %d does not answer; %s", daemon_name(d), pid,
		         is_safe ? "killed it"
		                 : "it may hold the only copy of a terminal, so it stays");
		end_check(c);
	} else if (c->probe < 0) {
		send_probe(d);
	}
}

void watchdog_step(void *context UNUSED)
{
	bool is_wanted = has_expired(period_timer), is_tick_due = has_expired(tick_timer);
	char answer;

	while (signals_take(requests) >= 0)
		is_wanted = true;
	for (enum daemon d = 0; d < DAEMONS; d++) {
		struct check *c = &checks[d];

		/* A closed connection counts as an answer. If the daemon has died, its restart is
		 * not our job. */
		if (c->pid && c->probe >= 0 && (read(c->probe, &answer, 1) >= 0 || errno != EAGAIN))
			end_check(c);
		else if (c->pid && is_tick_due)
			count_silence(d);
	}
	if (is_wanted)
		watchdog_check();
}

void watchdog_set_periodic(bool on)
{
	if (epoll < 0 || on == is_periodic)
		return;
	is_periodic = on;
	repeat_every(period_timer, on ? PERIOD_MS : 0);
}

void watchdog_exempt(enum daemon other, bool exempt)
{
	is_exempt[other] = exempt;
}

int watchdog_open(struct root *state_root, enum daemon self, bool (*may_kill)(enum daemon other))
{
	sigset_t request;

	root = state_root;
	is_exempt[self] = true;
	can_kill = may_kill;
	sigemptyset(&request);
	sigaddset(&request, REQUEST_SIGNAL);
	requests = signals_open(request);
	tick_timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
	period_timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
	epoll = epoll_create1(EPOLL_CLOEXEC);
	if (tick_timer < 0 || period_timer < 0 || epoll < 0)
		abort();
	poll_add(requests);
	poll_add(tick_timer);
	poll_add(period_timer);
	return epoll;
}

void watchdog_request_check(const struct root *state_root)
{
	for (enum daemon d = 0; d < DAEMONS; d++)
		root_signal(state_root, d, REQUEST_SIGNAL);
}
