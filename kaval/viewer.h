/* viewer.h: what attached viewers are shown. A viewer is only a cursor into the ring, so a slow one
 * holds nothing up. It is in one of these states, and an update leaves it in the second or third:
 *
 *   SHOWS_NOTHING   It has just attached, or must be drawn afresh after its own resize.
 *   SHOWS_STREAM    Its size is the terminal's. It gets a repaint, and then the program's own bytes
 *                   without the queries. If those bytes have left the ring, it is repainted again.
 *   SHOWS_PICTURES  Its size differs, or it is a mirror (docs/architecture.md) during a flood. It
 *                   gets clipped drawings of the whole screen, at a limited frame rate. */
#pragma once
#include "kaval/terminal.h"
#include "proto/keys/tokenizer.h"

struct viewer {
	TAILQ_ENTRY(viewer) entry;
	struct terminal *terminal;
	struct client *client;
	unsigned cols, rows;
	uint64_t lines;     /* lines of history that it has been sent */
	uint64_t max_lines; /* of history, in its first repaint */
	/* What it has said of itself; view_attach has the meanings. */
	bool is_mirror, keeps_scrollback, suspends, answers_pings, switches, changes_host;
	char within[ID_SIZE]; /* empty if it names no terminal */
	bool has_resized;     /* and has yet to be told where that has left the cursor */
	bool is_pinged;       /* and has not answered */

	enum { SHOWS_NOTHING, SHOWS_STREAM, SHOWS_PICTURES } shows;
	uint64_t offset; /* the output that it has been sent, or that its drawing shows */
	struct {
		unsigned cols, rows; /* the terminal's, as last drawn */
		int64_t drawn_ms;
		struct buf modes;
		struct timer timer;
	} picture;
	struct {
		bool is_on;
		uint64_t offset; /* its position when the period began */
		int64_t began_ms;
	} flood;

	/* Input: the sender's token, and how many bytes have been queued and acknowledged. */
	int64_t token;
	uint64_t typed, acknowledged;
	struct buf held; /* what follows those bytes, during a hold (viewer_hold.h) */
	struct tokenizer tokenizer;
	struct facts facts;
};

/* A viewer is freed when its client leaves, when it is detached, or by the viewer_update that shows
 * it the terminal's end. Until then it is client->data. */
struct viewer *viewer_new(struct terminal *t, struct client *client);
void viewer_free(struct viewer *v);
/* Send a last notification, whose params may be NULL, and free it. */
void viewer_dismiss(struct viewer *v, const char *method, struct pack *params);
void viewer_update(struct viewer *v);
/* Tell it now how much of its input has been taken. */
void viewer_acknowledge(struct viewer *v);
/* Send all that it has yet to be shown, however busy its connection is. */
void viewer_flush(struct viewer *v);

/* Send what each viewer can take now; if the terminal has ended, all the rest. */
void viewers_update(struct terminal *t);
/* Move the first viewer to the end, as a turn has time to paint only one. */
void viewers_move_first_to_end(struct terminal *t);
/* Returns how many there were. */
unsigned viewers_detach(struct terminal *t);
