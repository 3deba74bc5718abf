#include "padi/kill.h"

#include <signal.h>

#include "padi/ended.h"
#include "padi/sensors/session.h"
#include "proto/base/clock.h"

enum { GRACE_MS = 2000, GIVE_UP_MS = 10000, LOOK_MS = 100 };

struct killing {
	kill_done *done;
	void *context;
	struct fleet_listener listener;
	struct process root;
	bool had_processes;
	int64_t began_ms;
	struct watch timer;
};

static void conclude(struct killing *k, const struct error *err)
{
	k->done(k->context, k->listener.id, k->root.pid, err);
	free(k);
}

/* Even if the database is out of order, the terminal is gone. */
static void on_forgotten(void *context, const struct error *err UNUSED)
{
	conclude(context, NULL);
}

static void look(void *context)
{
	struct killing *k = context;
	struct member *m = fleet_find(k->listener.id);
	int64_t elapsed_ms = clock_now_ms() - k->began_ms;
	size_t left = k->had_processes
	                      ? session_signal(k->root, elapsed_ms >= GRACE_MS ? SIGKILL : 0)
	                      : 0;
	bool ended = !m || m->record.life.state != LIFE_ACTIVE;

	if ((left || !ended) && elapsed_ms < GIVE_UP_MS) {
		timer_start(&k->timer, MIN(elapsed_ms + 2, LOOK_MS));
		return;
	}
	fleet_unlisten(&k->listener);
	watch_free(&k->timer);
	if (!ended) {
		struct error err;

		error_set(&err, "still-running",
		          "terminal %.8s (pid %d) has not been seen to exit, so its record stays",
		          k->listener.id, k->root.pid);
		conclude(k, &err);
	} else if (m) {
		ended_forget(m, on_forgotten, k);
	} else {
		conclude(k, NULL);
	}
}

/* From the loop, so that the waits on this terminal hear of its exit before it is removed. */
static void look_soon(void *context)
{
	timer_start(&((struct killing *)context)->timer, 0);
}

void kill_terminal(const struct member *m, kill_done *done, void *context)
{
	struct killing *k = xcalloc(1, sizeof *k);

	k->done = done;
	k->context = context;
	k->began_ms = clock_now_ms();
	k->root.pid = record_pid(&m->record);
	k->had_processes = m->record.life.state == LIFE_ACTIVE;
	if (k->had_processes) {
		k->root = m->record.life.active.process;
		session_signal(k->root, SIGHUP);
		session_signal(k->root, SIGCONT);
	}
	fleet_listen(&k->listener, m->record.id, look_soon, k);
	timer_init(&k->timer, look, k);
	timer_start(&k->timer, k->had_processes ? LOOK_MS : 0);
}
