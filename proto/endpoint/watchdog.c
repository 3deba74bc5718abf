#include "proto/endpoint/watchdog.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "proto/base/fd.h"
#include "proto/base/log.h"
#include "proto/base/process.h"
#include "proto/base/signals.h"
#include "proto/endpoint/probe.h"

enum {
	LOOK_MS = 1000,
	SILENCE_MAX_MS = 9000,
	PERIOD_MS = 45000,
	/* A look counts in full for a running process that has had a tenth of a processor. */
	CPU_WEIGHT = 10,
	REQUEST_SIGNAL = SIGURG, /* which is ignored by default */
};

struct suspect {
	pid_t pid; /* 0 unless it is being checked */
	int probe; /* as from probe_start */
	int64_t silent_ms;
	uint64_t cpu_ticks; /* at the last look */
};

static struct root *root;
static bool is_exempt[DAEMONS];
static bool (*may_kill)(enum daemon other);
static int epoll = -1, requests, look_timer, period_timer;
static bool is_periodic;
static struct suspect suspects[DAEMONS];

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
	return suspects[DAEMON_KEEPER].pid || suspects[DAEMON_KAVAL].pid ||
	       suspects[DAEMON_PADI].pid;
}

static void send_probe(enum daemon d)
{
	suspects[d].probe = probe_start(root, d);
	if (suspects[d].probe >= 0)
		poll_add(suspects[d].probe);
}

static void end_check(struct suspect *s)
{
	epoll_ctl(epoll, EPOLL_CTL_DEL, s->probe, NULL);
	closep(&s->probe);
	s->pid = 0;
	if (!is_checking())
		repeat_every(look_timer, 0);
}

void watchdog_check(void)
{
	for (enum daemon d = 0; epoll >= 0 && d < DAEMONS; d++) {
		pid_t pid = is_exempt[d] || suspects[d].pid ? 0 : root_holder(root, (int)d);
		struct process_stat stat;

		if (pid <= 0 || process_stat(pid, &stat) < 0)
			continue;
		if (!is_checking())
			repeat_every(look_timer, LOOK_MS);
		suspects[d] = (struct suspect){ .pid = pid, .cpu_ticks = stat.cpu_ticks };
		send_probe(d);
	}
}

/* How much of the time since the last look it could have answered in. */
static int64_t time_to_answer_ms(const struct suspect *s, const struct process_stat *stat)
{
	int64_t cpu_ms = (int64_t)(stat->cpu_ticks - s->cpu_ticks) * 1000 / sysconf(_SC_CLK_TCK);
	/* A daemon waits for the disk as it starts and as it ends, and does not listen then. */
	bool listens = s->probe >= 0 || s->probe == -EAGAIN;

	if (stat->state == 'T' || stat->state == 't')
		return LOOK_MS;
	if (stat->state == 'R')
		return MIN(cpu_ms * CPU_WEIGHT, LOOK_MS);
	return stat->state == 'S' && listens ? LOOK_MS : 0;
}

static void look_at(enum daemon d)
{
	struct suspect *s = &suspects[d];
	pid_t pid = 0;
	AUTO(closep) int pidfd = root_open_holder(root, d, &pid);
	struct process_stat stat;

	if (pid != s->pid || process_stat(pid, &stat) < 0) {
		end_check(s);
		return;
	}
	s->silent_ms += time_to_answer_ms(s, &stat);
	s->cpu_ticks = stat.cpu_ticks;
	if (s->silent_ms >= SILENCE_MAX_MS) {
		bool is_safe = may_kill(d);

		process_signal(pidfd, is_safe ? SIGKILL : SIGCONT);
		log_line("%s %d does not answer; %s", daemon_name(d), pid,
		         is_safe ? "killed it"
		                 : "it may hold the only copy of a terminal, so it stays");
		end_check(s);
	} else if (s->probe < 0) {
		send_probe(d);
	}
}

void watchdog_step(void)
{
	bool is_wanted = has_expired(period_timer), is_look_due = has_expired(look_timer);
	char answer;

	while (signals_take(requests) >= 0)
		is_wanted = true;
	for (enum daemon d = 0; d < DAEMONS; d++) {
		struct suspect *s = &suspects[d];

		/* Hanging up is a sign of life too, or else of a death that others will notice. */
		if (s->pid && s->probe >= 0 && (read(s->probe, &answer, 1) >= 0 || errno != EAGAIN))
			end_check(s);
		else if (s->pid && is_look_due)
			look_at(d);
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

int watchdog_open(struct root *state_root, enum daemon self, bool (*is_safe)(enum daemon other))
{
	sigset_t request;

	root = state_root;
	is_exempt[self] = true;
	may_kill = is_safe;
	sigemptyset(&request);
	sigaddset(&request, REQUEST_SIGNAL);
	requests = signals_open(request);
	look_timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
	period_timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
	epoll = epoll_create1(EPOLL_CLOEXEC);
	if (look_timer < 0 || period_timer < 0 || epoll < 0)
		abort();
	poll_add(requests);
	poll_add(look_timer);
	poll_add(period_timer);
	return epoll;
}

void watchdog_request_check(const struct root *state_root)
{
	for (enum daemon d = 0; d < DAEMONS; d++)
		root_signal(state_root, d, REQUEST_SIGNAL);
}
