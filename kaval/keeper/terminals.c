#include "kaval/keeper/terminals.h"

#include "kaval/keeper/reap.h"
#include "proto/endpoint/watchdog.h"
#include "proto/lib/fd.h"

struct keeper_terminal_list terminals = TAILQ_HEAD_INITIALIZER(terminals);
static void (*on_ended)(void);
static size_t live_count;

void terminals_init(void (*ended)(void))
{
	on_ended = ended;
}

struct keeper_terminal *terminals_find(const char *id)
{
	struct keeper_terminal *t;

	TAILQ_FOREACH(t, &terminals, entry)
		if (streq(t->id, id))
			break;
	return t;
}

static void on_exit_event(void *context)
{
	struct keeper_terminal *t = context;

	poller_remove(&t->exit_source);
	live_count--;
	t->exit_info = reap(t->fds[KEEPER_FD_PROCESS], t->process);
	memset(t->synced, false, sizeof t->synced);
	watchdog_set_periodic(live_count);
	on_ended();
}

struct keeper_terminal *terminals_add(const char *id, struct process process,
                                      struct exit_info exit_info,
                                      int fds[static KEEPER_TERMINAL_FDS])
{
	struct keeper_terminal *t = xcalloc(1, sizeof *t);

	id_copy(t->id, id);
	t->process = process;
	t->exit_info = exit_info;
	t->gate = -1;
	for (int i = 0; i < KEEPER_TERMINAL_FDS; i++)
		t->fds[i] = fd_take(&fds[i]);
	if (t->exit_info.kind == EXIT_NONE) {
		poller_add(&t->exit_source, t->fds[KEEPER_FD_PROCESS], on_exit_event, t);
		live_count++;
	}
	TAILQ_INSERT_TAIL(&terminals, t, entry);
	watchdog_set_periodic(live_count);
	return t;
}

void terminals_remove(struct keeper_terminal *t)
{
	live_count -= t->exit_info.kind == EXIT_NONE;
	watchdog_set_periodic(live_count);
	poller_remove(&t->exit_source);
	for (int i = 0; i < KEEPER_TERMINAL_FDS; i++)
		closep(&t->fds[i]);
	closep(&t->gate);
	TAILQ_REMOVE(&terminals, t, entry);
	free(t);
}

struct terminal_record terminals_record(const struct keeper_terminal *t)
{
	struct terminal_record entry = { .process = t->process,
		                         .exit_info = t->exit_info,
		                         .in_fdstore = t->in_fdstore };

	id_copy(entry.id, t->id);
	memcpy(entry.fds, t->fds, sizeof entry.fds);
	return entry;
}

bool terminals_any_live(void)
{
	return live_count;
}
