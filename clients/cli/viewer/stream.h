/* stream.h: copy bytes between a window and a terminal in kaval, across restarts of kaval.
 *
 * stream_attach makes the stream OPEN. kaval then sends `output` notifications, each with the
 * offset that has been reached and the count of input bytes that it has taken. Input stays buffered
 * until it is confirmed in that way. The stream leaves OPEN for:
 *
 *   EXITED    at the notification `exited`;
 *   DETACHED  at the notification `detached`, the detach key, or the end of the window;
 *   BROKEN    if the connection is lost, or a repaint is needed to erase a note (window_note).
 *
 * From BROKEN the owner attaches again. The offset and the count then ensure that no output is
 * repeated, and no key is typed twice. */
#pragma once
#include "clients/cli/viewer/viewer.h"
#include "clients/cli/viewer/window.h"

struct stream {
	const struct view *view;
	struct window *window;
	struct rpc_client kaval;
	struct buf unsent;

	bool attached_once, takes_size, shows_help;
	bool shows_wait_note; /* the window says that we are waiting for a daemon */
	int64_t offset;       /* how far the output has come; -1 if a repaint is needed */
	int64_t lines;        /* from the last `output`: history that a repaint can leave out */

	/* window->typed holds the input from byte number confirmed on. */
	int64_t token, began_ms;
	int64_t confirmed;
	size_t sent;
	int64_t silent_since_ms; /* when we sent keys that have had no reply; else 0 */
	bool has_pinged;
	struct hang_check hang_check; /* valid if has_pinged */

	enum { STREAM_OPEN, STREAM_BROKEN, STREAM_DETACHED, STREAM_EXITED } state;
	struct exit_info exit_info; /* once exited */
};

void stream_init(struct stream *s, struct endpoint *endpoint, struct window *window,
                 const struct view *view);
void stream_free(struct stream *s);

/* Takes fd, a new connection to kaval. */
int stream_attach(struct stream *s, int fd, struct error *err);
/* Runs while the stream is OPEN. Calls kaval.on_wait if kaval does not respond to keys. */
void stream_run(struct stream *s);
/* If a check for hangs is due, run it, and pass the cause of the wait to kaval.on_wait. */
void stream_check_for_hang(struct stream *s, struct hang_check *hang_check);
