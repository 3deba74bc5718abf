#include "padi/base/path_queue.h"

#include <limits.h>
#include <mntent.h>

#include "padi/base/text.h"

enum {
	RUNNING_PER_PATH = 4,
	WAITING_PER_PATH = 256,
	/* This many running jobs mean that something has hung. From then on each path gets one
	 * thread, and no single mount can take all the threads that are left. */
	OVERLOADED = 128,
	RUNNING_PER_MOUNT = 256,
	RUNNING_MAX = 1024,
};

struct path_job {
	TAILQ_ENTRY(path_job) entry;
	char *path;
	char *mount; /* looked up only while OVERLOADED jobs or more are running */
	job_work *work;
	job_done *done;
	void *context;
};

static TAILQ_HEAD(path_jobs, path_job) running = TAILQ_HEAD_INITIALIZER(running),
                                       waiting = TAILQ_HEAD_INITIALIZER(waiting);
static size_t running_count;

static size_t count_for(const struct path_jobs *list, const char *path)
{
	const struct path_job *job;
	size_t count = 0;

	TAILQ_FOREACH(job, list, entry)
		count += streq(job->path, path);
	return count;
}

static int run_work(void *context, struct error *err)
{
	const struct path_job *job = context;

	return job->work(job->context, err);
}

static void start_waiting_jobs(void);

static void on_done(void *context, const struct error *err)
{
	struct path_job *job = context;

	TAILQ_REMOVE(&running, job, entry);
	running_count--;
	job->done(job->context, err);
	free(job->path);
	free(job->mount);
	free(job);
	start_waiting_jobs();
}

/* Found without touching the path, which may hang, so no link is followed. The caller frees. */
static char *mount_point_of(const char *path)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	char *longest = xstrdup("/"), text[4 * PATH_MAX];
	struct mntent mount;

	while (mounts && getmntent_r(mounts, &mount, text, sizeof text))
		if (strlen(mount.mnt_dir) > strlen(longest) && path_below(path, mount.mnt_dir))
			text_set(&longest, mount.mnt_dir);
	if (mounts)
		endmntent(mounts);
	return longest;
}

static bool may_start(struct path_job *job)
{
	size_t on_path = count_for(&running, job->path), on_mount = 0;
	const struct path_job *other;

	if (running_count < OVERLOADED)
		return on_path < RUNNING_PER_PATH;
	if (on_path || running_count == RUNNING_MAX)
		return false;
	if (!job->mount)
		job->mount = mount_point_of(job->path);
	TAILQ_FOREACH(other, &running, entry)
		on_mount += streq_ptr(other->mount, job->mount);
	return on_mount < RUNNING_PER_MOUNT;
}

static void start_waiting_jobs(void)
{
	struct path_job *job, *next;

	TAILQ_FOREACH_SAFE(job, &waiting, entry, next) {
		if (!may_start(job))
			continue;
		TAILQ_REMOVE(&waiting, job, entry);
		TAILQ_INSERT_TAIL(&running, job, entry);
		running_count++;
		job_spawn(run_work, on_done, job);
	}
}

static int refuse(void *context UNUSED, struct error *err)
{
	return FAIL(err, ERR_BUSY,
	            "%d requests already wait for the same files; is their disk hung?",
	            WAITING_PER_PATH);
}

void path_queue_run(const char *path, job_work *work, job_done *done, void *context)
{
	if (count_for(&waiting, path) == WAITING_PER_PATH) {
		job_run(job_new(refuse, done, context));
		return;
	}
	struct path_job *job = xcalloc(1, sizeof *job);

	*job = (struct path_job){
		.path = xstrdup(path), .work = work, .done = done, .context = context
	};
	TAILQ_INSERT_TAIL(&waiting, job, entry);
	start_waiting_jobs();
}
