#include "padi/hangup.h"

#include <signal.h>

#include "padi/sensors/session.h"
#include "proto/base/clock.h"

enum { GRACE_MS = 2000, GIVE_UP_MS = 10000, LOOK_MS = 100 };

struct ending_processes {
	enum hangup why;
	hangup_done *done;
	void *context;
	struct fleet_listener listener;
	struct process root; /* pid 0 until it has been signalled */
	int64_t began_ms;
	struct watch timer;
};

static void signal_once(struct ending_processes *e, struct member *m)
{
	if (e->root.pid || m->record.life.state != LIFE_ACTIVE)
		return;
	e->root = m->record.life.active.process;
	e->began_ms = clock_now_ms();
	m->hangup = e->why;
	session_signal(e->root, SIGHUP);
	session_signal(e->root, SIGCONT);
}

static void look(void *context)
{
	struct ending_processes *e = context;
	struct member *m = fleet_find(e->listener.id);
	struct error err;

	if (m)
		signal_once(e, m);
	int64_t elapsed_ms = clock_now_ms() - e->began_ms;
	bool ended = !m || (m->record.life.state != LIFE_ACTIVE && !m->creating);
	bool overdue = elapsed_ms >= GRACE_MS;
	/* It reads the whole process table, so not while the answer would change nothing. */
	size_t left = e->root.pid && (ended || overdue)
	                      ? session_signal(e->root, overdue ? SIGKILL : 0)
	                      : 0;

	if ((left || !ended) && elapsed_ms < GIVE_UP_MS) {
		timer_start(&e->timer, MIN(elapsed_ms + 2, LOOK_MS));
		return;
	}
	fleet_unlisten(&e->listener);
	watch_free(&e->timer);
	error_set(&err, "still-running",
	          "terminal %.8s (pid %d) has not been seen to exit, so its record stays",
	          e->listener.id, e->root.pid);
	e->done(e->context, m, ended ? NULL : &err);
	free(e);
}

/* From the loop, so that the waits on this terminal hear of its exit before it is removed. */
static void look_soon(void *context)
{
	timer_start(&((struct ending_processes *)context)->timer, 0);
}

void hangup_terminal(struct member *m, enum hangup why, hangup_done *done, void *context)
{
	struct ending_processes *e = xcalloc(1, sizeof *e);

	*e = (struct ending_processes){
		.why = why, .done = done, .context = context, .began_ms = clock_now_ms()
	};
	signal_once(e, m);
	fleet_listen(&e->listener, m->record.id, look_soon, e);
	timer_init(&e->timer, look, e);
	timer_start(&e->timer, e->root.pid ? LOOK_MS : 0);
}
