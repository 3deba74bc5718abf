/* viewer.h: what attached viewers are shown.
 *
 * A viewer gets a repaint and then the program's own bytes, less the queries. It is only a cursor
 * into the ring, so a slow one holds nothing up: if it falls off, it gets a new repaint. One whose
 * size is not the terminal's gets clipped repaints instead. */
#pragma once
#include "kaval/terminal.h"
#include "proto/keys/token.h"

struct viewer {
	TAILQ_ENTRY(viewer) entry;
	struct terminal *terminal;
	struct client *client;
	unsigned cols, rows;
	uint64_t lines; /* of history that its terminal has been shown */

	enum { SHOWS_NOTHING, SHOWS_STREAM, SHOWS_CLIPPED } shows;
	uint64_t offset; /* the output that it has been sent, or whose result it has */
	struct {
		unsigned cols, rows; /* the terminal's, as last drawn */
		int64_t drawn_ms;
		struct buf modes;
		struct timer timer;
	} clipped;
	bool is_mirror;
	struct {
		bool is_on;
		uint64_t offset; /* how far it had been served when the period began */
		int64_t began_ms;
	} flood;

	int64_t token;
	uint64_t typed, acknowledged;
	struct tokenizer tokenizer;
	struct facts facts;
};

/* It lasts until its client leaves, it is detached, or viewer_update() has shown it the end. */
struct viewer *viewer_new(struct terminal *t, struct client *client);
void viewer_free(struct viewer *v);
void viewer_update(struct viewer *v);

void viewer_drained(struct client *client);
void viewer_left(struct client *client);

/* Send what each viewer can take now; if the terminal has ended, all the rest. */
void viewers_update(struct terminal *t);
/* Let another be updated first, as a turn has time to paint only one. */
void viewers_rotate(struct terminal *t);
/* Returns how many there were. */
unsigned viewers_detach(struct terminal *t);
