#include "padi/base/job.h"

#include <pthread.h>
#include <sys/eventfd.h>

#include "proto/lib/loop.h"

static TAILQ_HEAD(jobs, job) finished = TAILQ_HEAD_INITIALIZER(finished);
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int bell = -1;

static void on_bell(void *context UNUSED)
{
	struct jobs batch = TAILQ_HEAD_INITIALIZER(batch);
	struct job *job, *next;
	eventfd_t rings;

	eventfd_read(bell, &rings);
	pthread_mutex_lock(&lock);
	TAILQ_CONCAT(&batch, &finished, entry);
	pthread_mutex_unlock(&lock);
	TAILQ_FOREACH_SAFE(job, &batch, entry, next) {
		job->done(job->context, job->rc < 0 ? &job->err : NULL);
		free(job);
	}
}

struct job *job_new(job_work *work, job_done *done, void *context)
{
	static struct io_event bell_watch;
	struct job *job = xcalloc(1, sizeof *job);

	if (bell < 0) {
		bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
		if (bell < 0)
			abort();
		io_event_start(&bell_watch, bell, EV_READ, on_bell, NULL);
	}
	*job = (struct job){ .work = work, .done = done, .context = context };
	return job;
}

static void hand_back(struct job *job)
{
	pthread_mutex_lock(&lock);
	TAILQ_INSERT_TAIL(&finished, job, entry);
	pthread_mutex_unlock(&lock);
	eventfd_write(bell, 1);
}

void job_perform(struct job *job)
{
	job->rc = job->work(job->context, &job->err);
	hand_back(job);
}

static void *perform_aside(void *context)
{
	job_perform(context);
	return NULL;
}

void job_spawn(job_work *work, job_done *done, void *context)
{
	struct job *job = job_new(work, done, context);
	pthread_t thread;
	int cause = pthread_create(&thread, NULL, perform_aside, job);

	if (!cause) {
		pthread_detach(thread);
		return;
	}
	job->rc = FAIL(&job->err, ERR_SYSTEM, "cannot start a thread: %s", strerror(cause));
	hand_back(job);
}
