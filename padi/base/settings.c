#include "padi/base/settings.h"

#include "padi/base/job.h"
#include "proto/lib/log.h"

enum { PATIENCE_MS = 2000 };

struct asker {
	TAILQ_ENTRY(asker) entry;
	loop_fn *done;
	void *context;
};

/* Those who ask during a reading wait for the next, as the file may have changed since it began. */
static TAILQ_HEAD(askers, asker) served = TAILQ_HEAD_INITIALIZER(served),
                                 waiting = TAILQ_HEAD_INITIALIZER(waiting);
static struct config current, fresh;
static struct strv logged;
static struct timer patience;
static bool has_values, is_reading;

const struct config_value *settings_get(enum config_key key)
{
	if (!has_values)
		config_parse("", bytes_of(""), &current);
	has_values = true;
	return &current.values[key];
}

static void answer(struct askers *askers)
{
	struct askers batch = TAILQ_HEAD_INITIALIZER(batch);
	struct asker *asker, *next;

	TAILQ_CONCAT(&batch, askers, entry);
	TAILQ_FOREACH_SAFE(asker, &batch, entry, next) {
		asker->done(asker->context);
		free(asker);
	}
}

static void on_patience(void *context UNUSED)
{
	TAILQ_CONCAT(&served, &waiting, entry);
	answer(&served);
}

static void log_new_problems(struct strv *problems)
{
	for (size_t i = 0; i < problems->count; i++)
		if (i >= logged.count || !streq(logged.items[i], problems->items[i]))
			log_line("%s", problems->items[i]);
	strv_free(&logged);
	logged = *problems;
	*problems = (struct strv){ 0 };
}

static int load(void *context UNUSED, struct error *err UNUSED)
{
	config_load(&fresh);
	return 0;
}

static void begin_reading(void);

static void on_loaded(void *context UNUSED, const struct error *err)
{
	log_new_problems(&fresh.problems);
	if (err || fresh.unreadable) {
		config_free(&fresh);
	} else {
		config_free(&current);
		current = fresh;
		has_values = true;
	}
	memset(&fresh, 0, sizeof fresh);
	answer(&served);
	is_reading = false;
	timer_stop(&patience);
	if (!TAILQ_EMPTY(&waiting))
		begin_reading();
}

static void begin_reading(void)
{
	is_reading = true;
	TAILQ_CONCAT(&served, &waiting, entry);
	timer_start(&patience, PATIENCE_MS);
	job_spawn(load, on_loaded, NULL);
}

void settings_refresh(loop_fn *done, void *context)
{
	struct asker *asker = xcalloc(1, sizeof *asker);

	if (!patience.event)
		timer_init(&patience, on_patience, NULL);
	*asker = (struct asker){ .done = done, .context = context };
	TAILQ_INSERT_TAIL(&waiting, asker, entry);
	if (is_reading)
		timer_ensure(&patience, PATIENCE_MS);
	else
		begin_reading();
}
