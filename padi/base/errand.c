#include "padi/base/errand.h"

enum { RUNNING_A_PATH = 4, RUNNING_MAX = 128, WAITING_A_PATH = 256 };

struct errand {
	TAILQ_ENTRY(errand) entry;
	char *path;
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
	free(e);
	start_those_due();
}

static void start_those_due(void)
{
	struct errand *e, *next;

	TAILQ_FOREACH_SAFE(e, &waiting, entry, next) {
		if (running_count == RUNNING_MAX || count_for(&running, e->path) == RUNNING_A_PATH)
			continue;
		TAILQ_REMOVE(&waiting, e, entry);
		TAILQ_INSERT_TAIL(&running, e, entry);
		running_count++;
		job_aside(perform, on_done, e);
	}
}

static int refuse(void *context UNUSED, struct error *err)
{
	return FAIL(err, "busy", "%d requests already wait for the same files; is their disk hung?",
	            WAITING_A_PATH);
}

void errand_run(const char *path, job_work *work, job_done *done, void *context)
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
