/* thread.h: background threads. */
#pragma once
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

/* Start a detached thread with all signals blocked. Aborts on failure. */
static inline void thread_spawn(void *(*run)(void *context), void *context)
{
	sigset_t all, before;
	pthread_t thread;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	if (pthread_create(&thread, NULL, run, context) != 0)
		abort();
	pthread_detach(thread);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}
