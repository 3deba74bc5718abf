#include "padi/base/job.h"

#include <pthread.h>
#include <sys/eventfd.h>

#include "proto/lib/loop.h"

static TAILQ_HEAD(jobs, job) finished = TAILQ_HEAD_INITIALIZER(finished);
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int wakeup_fd = -1; /* an eventfd that tells the loop of finished jobs */

static void on_wakeup(void *context UNUSED)
{
	struct jobs batch = TAILQ_HEAD_INITIALIZER(batch);
	struct job *job, *next;
	eventfd_t count;

	eventfd_read(wakeup_fd, &count);
	pthread_mutex_lock(&lock);
	TAILQ_CONCAT(&batch, &finished, entry);
	pthread_mutex_unlock(&lock);
	TAILQ_FOREACH_SAFE(job, &batch, entry, next) {
		if (job->done)
			job->done(job->context, job->rc < 0 ? &job->err : NULL);
		free(job);
	}
}

struct job *job_new(job_work *work, job_done *done, void *context)
{
	static struct io_event wakeup;
	struct job *job = xcalloc(1, sizeof *job);

	if (wakeup_fd < 0) {
		wakeup_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
		if (wakeup_fd < 0)
			abort();
		io_event_start(&wakeup, wakeup_fd, EV_READ, on_wakeup, NULL);
	}
	*job = (struct job){ .work = work, .done = done, .context = context };
	return job;
}

static void finish(struct job *job)
{
	pthread_mutex_lock(&lock);
	TAILQ_INSERT_TAIL(&finished, job, entry);
	pthread_mutex_unlock(&lock);
	eventfd_write(wakeup_fd, 1);
}

void job_run(struct job *job)
{
	job->rc = job->work(job->context, &job->err);
	finish(job);
}

static void *run_thread(void *context)
{
	job_run(context);
	return NULL;
}

void job_spawn(job_work *work, job_done *done, void *context)
{
	struct job *job = job_new(work, done, context);
	pthread_t thread;
	int cause = pthread_create(&thread, NULL, run_thread, job);

	if (!cause) {
		pthread_detach(thread);
		return;
	}
	job->rc = FAIL(&job->err, ERR_SYSTEM, "cannot start a thread: %s", strerror(cause));
	finish(job);
}
