#include "padi/base/disk.h"

#include <errno.h>
#include <pthread.h>
#include <unistd.h>

static TAILQ_HEAD(, job) waiting = TAILQ_HEAD_INITIALIZER(waiting);
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_work = PTHREAD_COND_INITIALIZER;
static bool is_stopped; /* belongs to the thread */
static pthread_t thread;

static void *work_loop(void *context UNUSED)
{
	while (!is_stopped) {
		pthread_mutex_lock(&lock);
		while (TAILQ_EMPTY(&waiting))
			pthread_cond_wait(&has_work, &lock);
		struct job *job = TAILQ_FIRST(&waiting);

		TAILQ_REMOVE(&waiting, job, entry);
		pthread_mutex_unlock(&lock);
		job_run(job);
	}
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

static int stop(void *context UNUSED, struct error *err UNUSED)
{
	is_stopped = true;
	return 0;
}

void disk_stop(void)
{
	disk_run(stop, NULL, NULL);
	pthread_join(thread, NULL);
}
