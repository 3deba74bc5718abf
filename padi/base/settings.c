#include "padi/base/settings.h"

#include "padi/base/job.h"
#include "proto/lib/log.h"

enum { TIMEOUT_MS = 2000 };

struct settings_waiter {
	TAILQ_ENTRY(settings_waiter) entry;
	loop_fn *done;
	void *context;
};

/* A caller that comes during a read waits for the next, as the file may have changed meanwhile. */
static TAILQ_HEAD(, settings_waiter) this_read = TAILQ_HEAD_INITIALIZER(this_read),
                                     next_read = TAILQ_HEAD_INITIALIZER(next_read);
static struct config current, fresh;
static struct strv logged;
static loop_fn on_timeout;
static struct timer timeout = { .fn = on_timeout };
static bool has_values, is_reading, is_sound;

bool settings_are_sound(void)
{
	return is_sound;
}

const struct config_value *settings_get(enum config_key key)
{
	if (!has_values)
		config_parse("", bytes_of(""), &current);
	has_values = true;
	return &current.values[key];
}

static void answer_waiters(void)
{
	for (struct settings_waiter *waiter; (waiter = TAILQ_FIRST(&this_read));) {
		TAILQ_REMOVE(&this_read, waiter, entry);
		waiter->done(waiter->context);
		free(waiter);
	}
}

static void on_timeout(void *context UNUSED)
{
	TAILQ_CONCAT(&this_read, &next_read, entry);
	answer_waiters();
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
	is_sound = !err && !fresh.unreadable && !fresh.problems.count;
	log_new_problems(&fresh.problems);
	if (err || fresh.unreadable) {
		config_free(&fresh);
	} else {
		config_free(&current);
		current = fresh;
		has_values = true;
	}
	memset(&fresh, 0, sizeof fresh);
	answer_waiters();
	is_reading = false;
	timer_stop(&timeout);
	if (!TAILQ_EMPTY(&next_read))
		begin_reading();
}

static void begin_reading(void)
{
	is_reading = true;
	TAILQ_CONCAT(&this_read, &next_read, entry);
	timer_start(&timeout, TIMEOUT_MS);
	job_spawn(load, on_loaded, NULL);
}

void settings_refresh(loop_fn *done, void *context)
{
	struct settings_waiter *waiter = xcalloc(1, sizeof *waiter);

	*waiter = (struct settings_waiter){ .done = done, .context = context };
	TAILQ_INSERT_TAIL(&next_read, waiter, entry);
	if (is_reading)
		timer_ensure(&timeout, TIMEOUT_MS);
	else
		begin_reading();
}
