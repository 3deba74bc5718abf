#include "kaval/keeper_restart.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>

#include "proto/endpoint/launch.h"
#include "proto/lib/clock.h"
#include "proto/lib/fd.h"
#include "proto/lib/log.h"
#include "proto/lib/rate.h"

enum {
	EXIT_MS = 200,  /* a dying keeper closes its sockets and its lock in no fixed order */
	DEFER_MS = 500, /* how long to wait if padi or systemd is starting a keeper */
	REPORT_MS = 10000,
	RETRY_FIRST_MS = 20,
	RETRY_MAX_MS = 5000,
};

static struct root root; /* the thread's own copy, without the sockets */
static sem_t requests;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int program = -1;
static pid_t last_keeper;

void keeper_restart_track(pid_t pid)
{
	pthread_mutex_lock(&lock);
	last_keeper = pid;
	if (pid)
		launch_track_program(pid, &program);
	pthread_mutex_unlock(&lock);
}

bool keeper_restart_is_enabled(void)
{
	return last_keeper; /* without the lock, as only the main thread changes it */
}

/* Returns false if there is still no keeper, and another try is needed. */
static bool ensure_keeper(bool is_first_try)
{
	pthread_mutex_lock(&lock);
	AUTO(closep) int copy = last_keeper ? fcntl(program, F_DUPFD_CLOEXEC, 0) : -1;
	pid_t dead = last_keeper;
	pthread_mutex_unlock(&lock);

	if (copy < 0)
		return true;
	for (int64_t until_ms = clock_now_ms() + EXIT_MS;
	     root_holder(&root, DAEMON_KEEPER) == dead && clock_now_ms() < until_ms;)
		poll(NULL, 0, 1);
	root_lock(&root, ROOT_LOCK_START_KEEPER, clock_now_ms() + DEFER_MS);
	if (!root_holder(&root, DAEMON_KEEPER)) {
		AUTO(closep) int report = launch_detached(&root, DAEMON_KEEPER, copy);
		struct error err;

		if (report >= 0 && fd_await(report, POLLIN, clock_now_ms() + REPORT_MS) == 0 &&
		    launch_read_report(report, DAEMON_KEEPER, &err) < 0 && is_first_try)
			log_line("cannot start a keeper: %s", err.message);
	}
	root_unlock(&root, ROOT_LOCK_START_KEEPER);
	return root_holder(&root, DAEMON_KEEPER);
}

static void *serve_requests(void *context UNUSED)
{
	for (;;) {
		if (sem_wait(&requests) < 0)
			continue;
		for (int pause_ms = RETRY_FIRST_MS; !ensure_keeper(pause_ms == RETRY_FIRST_MS);
		     pause_ms = (int)backoff_next_ms(pause_ms, RETRY_FIRST_MS, RETRY_MAX_MS))
			poll(NULL, 0, pause_ms);
	}
	return NULL;
}

void keeper_restart_init(const struct root *state_root)
{
	sigset_t all, before;
	pthread_t thread;

	root = (struct root){ state_root->path, state_root->machine, NULL, state_root->lock_fd };
	sem_init(&requests, 0, 0);
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	int cause = pthread_create(&thread, NULL, serve_requests, NULL);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (cause)
		log_line("will not be able to start a keeper: %s", strerror(cause));
	else
		pthread_detach(thread);
}

void keeper_restart_request(void)
{
	sem_post(&requests);
}
