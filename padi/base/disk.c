#include "padi/base/disk.h"

#include <errno.h>
#include <pthread.h>
#include <unistd.h>

static TAILQ_HEAD(, job) waiting = TAILQ_HEAD_INITIALIZER(waiting);
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_work = PTHREAD_COND_INITIALIZER;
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
			pthread_cond_wait(&has_work, &lock);
			continue;
		}
		TAILQ_REMOVE(&waiting, job, entry);
		pthread_mutex_unlock(&lock);
		job_run(job);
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
	pthread_cond_signal(&has_work);
}

static int do_nothing(void *context UNUSED, struct error *err UNUSED)
{
	return 0;
}

void disk_after(job_done *done, void *context)
{
	disk_run(do_nothing, done, context);
}

struct disk_removal {
	char *path;
	job_done *done;
	void *context;
};

static int remove_file(void *context, struct error *err)
{
	const struct disk_removal *r = context;

	return unlink(r->path) < 0 && errno != ENOENT
	               ? FAIL_SYSTEM(err, "cannot remove %s", r->path)
	               : 0;
}

static void on_removed(void *context, const struct error *err)
{
	AUTO(freep) struct disk_removal *r = context;

	free(r->path);
	if (r->done)
		r->done(r->context, err);
}

void disk_remove(char *path, job_done *done, void *context)
{
	struct disk_removal *r = xcalloc(1, sizeof *r);

	*r = (struct disk_removal){ .done = done, .context = context };
	r->path = path;
	disk_run(remove_file, on_removed, r);
}

void disk_stop(void)
{
	pthread_mutex_lock(&lock);
	stopping = true;
	pthread_mutex_unlock(&lock);
	pthread_cond_signal(&has_work);
	pthread_join(thread, NULL);
}
