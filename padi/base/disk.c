#include "padi/base/disk.h"

#include <pthread.h>

static TAILQ_HEAD(, job) waiting = TAILQ_HEAD_INITIALIZER(waiting);
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t wake = PTHREAD_COND_INITIALIZER;
static bool stopping;
static pthread_t thread;

static void *work_loop(void *context UNUSED)
{
	pthread_mutex_lock(&lock);
	for (;;) {
		struct job *job = TAILQ_FIRST(&waiting);

		if (!job && stopping)
			break;
		if (!job) {
			pthread_cond_wait(&wake, &lock);
			continue;
		}
		TAILQ_REMOVE(&waiting, job, entry);
		pthread_mutex_unlock(&lock);
		job_perform(job);
		pthread_mutex_lock(&lock);
	}
	pthread_mutex_unlock(&lock);
	return NULL;
}

void disk_start(void)
{
	if (pthread_create(&thread, NULL, work_loop, NULL))
		abort();
}

void disk_run(job_work *work, job_done *done, void *context)
{
	struct job *job = job_new(work, done, context);

	pthread_mutex_lock(&lock);
	TAILQ_INSERT_TAIL(&waiting, job, entry);
	pthread_mutex_unlock(&lock);
	pthread_cond_signal(&wake);
}

void disk_stop(void)
{
	pthread_mutex_lock(&lock);
	stopping = true;
	pthread_mutex_unlock(&lock);
	pthread_cond_signal(&wake);
	pthread_join(thread, NULL);
}
