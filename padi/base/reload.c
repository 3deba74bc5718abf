#include "padi/base/reload.h"

#include "proto/lib/log.h"

enum { TIMEOUT_MS = 2000 };

struct reload_waiter {
	TAILQ_ENTRY(reload_waiter) entry;
	loop_fn *done;
	void *context;
};

static void answer_waiters(struct reload *r)
{
	for (struct reload_waiter *waiter; (waiter = TAILQ_FIRST(&r->this_read));) {
		TAILQ_REMOVE(&r->this_read, waiter, entry);
		waiter->done(waiter->context);
		free(waiter);
	}
}

static void on_timeout(void *context)
{
	struct reload *r = context;

	TAILQ_CONCAT(&r->this_read, &r->next_read, entry);
	answer_waiters(r);
}

static int read_files(void *context, struct error *err)
{
	return ((const struct reload *)context)->read(NULL, err);
}

static void begin_reading(struct reload *r);

static void on_read(void *context, const struct error *err)
{
	struct reload *r = context;

	r->publish(NULL, err);
	answer_waiters(r);
	r->is_reading = false;
	timer_stop(&r->timeout);
	if (r->is_wanted)
		begin_reading(r);
}

static void begin_reading(struct reload *r)
{
	r->is_reading = true;
	r->is_wanted = false;
	TAILQ_CONCAT(&r->this_read, &r->next_read, entry);
	timer_start(&r->timeout, TIMEOUT_MS);
	job_spawn(read_files, on_read, r);
}

void reload_request(struct reload *r, loop_fn *done, void *context)
{
	if (!r->timeout.fn) {
		r->timeout = (struct timer){ .fn = on_timeout, .context = r };
		TAILQ_INIT(&r->this_read);
		TAILQ_INIT(&r->next_read);
	}
	if (done) {
		struct reload_waiter *waiter = xcalloc(1, sizeof *waiter);

		*waiter = (struct reload_waiter){ .done = done, .context = context };
		TAILQ_INSERT_TAIL(&r->next_read, waiter, entry);
	}
	r->is_wanted = true;
	if (!r->is_reading)
		begin_reading(r);
	else if (done)
		timer_ensure(&r->timeout, TIMEOUT_MS);
}

void reload_log_problems(struct strv *logged, struct strv *problems)
{
	for (size_t i = 0; i < problems->count; i++)
		if (!strv_has(logged, problems->items[i]))
			log_line("%s", problems->items[i]);
	strv_free(logged);
	*logged = *problems;
	*problems = (struct strv){ 0 };
}
