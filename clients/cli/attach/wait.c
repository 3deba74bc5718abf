/* The one poll of a session (state.h). */
#include "clients/cli/attach/state.h"

void session_wait(struct session *s, int64_t deadline_ms)
{
	size_t count = WINDOW_POLL_FDS + HOST_POLL_FDS * s->fleet.count;
	AUTO(freep) struct pollfd *polled = xcalloc(count, sizeof *polled);

	fleet_prepare(&s->fleet, polled + WINDOW_POLL_FDS);
	window_wait(&s->window, polled, count, MIN(deadline_ms, fleet_due_ms(&s->fleet)));
	fleet_handle(&s->fleet, polled + WINDOW_POLL_FDS);
}
