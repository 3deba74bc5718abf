#include "padi/base/job_thread.h"

static void *work_loop(void *context)
{
	struct job_thread *t = context;

	while (!t->is_stopped) {
		pthread_mutex_lock(&t->lock);
		while (TAILQ_EMPTY(&t->waiting))
			pthread_cond_wait(&t->has_work, &t->lock);
		struct job *job = TAILQ_FIRST(&t->waiting);

		TAILQ_REMOVE(&t->waiting, job, entry);
		pthread_mutex_unlock(&t->lock);
		job_run(job);
	}
	return NULL;
}

void job_thread_start(struct job_thread *t)
{
	pthread_mutex_init(&t->lock, NULL);
	pthread_cond_init(&t->has_work, NULL);
	TAILQ_INIT(&t->waiting);
	if (pthread_create(&t->thread, NULL, work_loop, t))
		abort();
}

void job_thread_run(struct job_thread *t, job_work *work, job_done *done, void *context)
{
	struct job *job = job_new(work, done, context);

	pthread_mutex_lock(&t->lock);
	TAILQ_INSERT_TAIL(&t->waiting, job, entry);
	pthread_mutex_unlock(&t->lock);
	pthread_cond_signal(&t->has_work);
}

static int stop(void *context, struct error *err UNUSED)
{
	((struct job_thread *)context)->is_stopped = true;
	return 0;
}

void job_thread_stop(struct job_thread *t)
{
	job_thread_run(t, stop, NULL, t);
	pthread_join(t->thread, NULL);
}
