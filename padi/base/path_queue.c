#include "padi/base/path_queue.h"

#include "padi/base/mount.h"
#include "padi/base/text.h"

enum {
	RUNNING_A_PATH = 4,
	WAITING_A_PATH = 256,
	/* So many at once means that something has hung. From then on a path gets one thread, and
	 * no mount can take all that are left. */
	CROWDED = 128,
	RUNNING_A_MOUNT = 256,
	RUNNING_MAX = 1024,
};

struct errand {
	TAILQ_ENTRY(errand) entry;
	char *path;
	char *mount; /* NULL unless it has waited or started in a crowd */
	job_work *work;
	job_done *done;
	void *context;
};

static TAILQ_HEAD(errands, errand) running = TAILQ_HEAD_INITIALIZER(running),
                                   waiting = TAILQ_HEAD_INITIALIZER(waiting);
static size_t running_count;

static size_t count_for(const struct errands *list, const char *path)
{
	const struct errand *e;
	size_t count = 0;

	TAILQ_FOREACH(e, list, entry)
		count += streq(e->path, path);
	return count;
}

static int perform(void *context, struct error *err)
{
	const struct errand *e = context;

	return e->work(e->context, err);
}

static void start_those_due(void);

static void on_done(void *context, const struct error *err)
{
	struct errand *e = context;

	TAILQ_REMOVE(&running, e, entry);
	running_count--;
	e->done(e->context, err);
	free(e->path);
	free(e->mount);
	free(e);
	start_those_due();
}

static bool may_start(struct errand *e)
{
	size_t on_its_path = count_for(&running, e->path), on_its_mount = 0;
	const struct errand *other;

	if (running_count < CROWDED)
		return on_its_path < RUNNING_A_PATH;
	if (on_its_path || running_count == RUNNING_MAX)
		return false;
	if (!e->mount)
		e->mount = mount_point_of(e->path);
	TAILQ_FOREACH(other, &running, entry)
		on_its_mount += same_text(other->mount, e->mount);
	return on_its_mount < RUNNING_A_MOUNT;
}

static void start_those_due(void)
{
	struct errand *e, *next;

	TAILQ_FOREACH_SAFE(e, &waiting, entry, next) {
		if (!may_start(e))
			continue;
		TAILQ_REMOVE(&waiting, e, entry);
		TAILQ_INSERT_TAIL(&running, e, entry);
		running_count++;
		job_spawn(perform, on_done, e);
	}
}

static int refuse(void *context UNUSED, struct error *err)
{
	return FAIL(err, ERR_BUSY,
	            "%d requests already wait for the same files; is their disk hung?",
	            WAITING_A_PATH);
}

void path_queue_run(const char *path, job_work *work, job_done *done, void *context)
{
	if (count_for(&waiting, path) == WAITING_A_PATH) {
		job_perform(job_new(refuse, done, context));
		return;
	}
	struct errand *e = xcalloc(1, sizeof *e);

	*e = (struct errand){
		.path = xstrdup(path), .work = work, .done = done, .context = context
	};
	TAILQ_INSERT_TAIL(&waiting, e, entry);
	start_those_due();
}
