/* link.h: the keeper's side of its conversation with the worker. */
#pragma once
#include <stdbool.h>

struct link_events {
	void (*ready)(void); /* each side has told the other all that it holds */
	void (*lost)(void);
	void (*idle)(void);
};

/* Takes the socket. */
void link_begin(int socket, const struct link_events *handlers);
/* Act on what the worker said last, and close. */
void link_finish(void);
bool link_is_ready(void);
/* Ask for a sign of life. Returns how many such calls in a row have got none; always 0 for a build
 * that gives none. */
int link_ping(void);
/* Tell the worker what has changed, as far as the socket takes it now. */
void link_tell(void);
