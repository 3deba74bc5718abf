#include "kaval/faults.h"

#include <errno.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

#include "proto/lib/log.h"

/* Ticks are counted, and not the time between them, since a virtual machine that was paused can see
 * its CPU clock jump. */
enum { TICK_MS = 100, PARSING_TICKS = 8, WHOLE_SCREEN_TICKS = 20 };

/* Thread-local, so that a signal in another thread blames no terminal. */
static _Thread_local struct {
	struct store *volatile store;
	volatile sig_atomic_t what, ticks;
} call;

static struct sigaction previous_actions[NSIG];

static bool is_emulators_fault(int signo, const siginfo_t *info)
{
	bool sent = info->si_code <= 0;

	if (!call.store || (sent && info->si_pid != getpid()))
		return false;
	/* An abort in a whole-screen step is most likely a failed allocation, not a bug. */
	return signo != SIGABRT || call.what == WORK_PARSING;
}

static void on_fault(int signo, siginfo_t *info, void *context UNUSED)
{
	if (is_emulators_fault(signo, info))
		call.store->faults++;
	sigaction(signo, &previous_actions[signo], NULL);
	if (info->si_code <= 0) /* a real fault happens again by itself */
		raise(signo);
}

static void on_tick(int signo UNUSED, siginfo_t *info, void *context UNUSED)
{
	static const char message[] = "kaval: the emulator hangs; making way for a new worker\n";

	if (!call.store || info->si_code != SI_TIMER ||
	    ++call.ticks < (call.what == WORK_PARSING ? PARSING_TICKS : WHOLE_SCREEN_TICKS))
		return;
	call.store->faults++;
	ssize_t written UNUSED = write(STDERR_FILENO, message, sizeof message - 1);
	raise(SIGKILL); /* the keeper then restarts the same build, without back-off */
}

/* The timer runs on this thread's CPU clock, so it never wakes an idle worker. */
static int start_ticking(void)
{
	struct sigaction action = { .sa_sigaction = on_tick, .sa_flags = SA_SIGINFO | SA_RESTART };
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGVTALRM };
	struct timespec tick = { .tv_nsec = TICK_MS * 1000000L };
	timer_t timer;

	if (sigaction(SIGVTALRM, &action, NULL) < 0 ||
	    timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) < 0 ||
	    timer_settime(timer, 0, &(struct itimerspec){ tick, tick }, NULL) < 0)
		return -errno;
	return 0;
}

void faults_init(void)
{
	static const int faults[] = { SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT };
	struct sigaction action = { .sa_sigaction = on_fault, .sa_flags = SA_SIGINFO };

	for (size_t i = 0; i < COUNT(faults); i++)
		sigaction(faults[i], &action, &previous_actions[faults[i]]);
	int rc = start_ticking();
	if (rc < 0)
		log_line("a hang of the emulator will go unnoticed: %s", strerror(-rc));
}

void faults_enter(struct store *store, enum vt_work what)
{
	call.what = what;
	call.ticks = 0;
	call.store = store;
}

void faults_leave(void)
{
	call.store = NULL;
}
