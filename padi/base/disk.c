#include "padi/disk.h"

#include <pthread.h>
#include <sys/eventfd.h>

#include "proto/base/list.h"
#include "proto/base/loop.h"

struct job {
	TAILQ_ENTRY(job) entry;
	disk_work *work;
	disk_done *done;
	void *context;
	int rc;
	struct error err;
};

static TAILQ_HEAD(jobs, job) waiting = TAILQ_HEAD_INITIALIZER(waiting);
static struct jobs finished = TAILQ_HEAD_INITIALIZER(finished);
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t wake = PTHREAD_COND_INITIALIZER;
static bool stopping;

static pthread_t thread;
static int bell = -1;
static struct watch bell_watch;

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
		job->rc = job->work(job->context, &job->err);
		pthread_mutex_lock(&lock);
		TAILQ_INSERT_TAIL(&finished, job, entry);
		eventfd_write(bell, 1);
	}
	pthread_mutex_unlock(&lock);
	return NULL;
}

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

void disk_start(void)
{
	bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (bell < 0 || pthread_create(&thread, NULL, work_loop, NULL))
		abort();
	watch_init(&bell_watch, bell, EV_READ, on_bell, NULL);
	watch_set(&bell_watch, true);
}

void disk_run(disk_work *work, disk_done *done, void *context)
{
	struct job *job = xcalloc(1, sizeof *job);

	*job = (struct job){ .work = work, .done = done, .context = context };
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
