#include "padi/base/disk.h"

#include <errno.h>
#include <unistd.h>

#include "padi/base/job_thread.h"

static struct job_thread thread;

void disk_start(void)
{
	job_thread_start(&thread);
}

void disk_run(job_work *work, job_done *done, void *context)
{
	job_thread_run(&thread, work, done, context);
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
	job_thread_stop(&thread);
}
