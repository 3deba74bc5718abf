/* brain/watcher.h: says when a terminal has gone quiet on a screen that is new. It is given a store
 * to read and nothing else, and links no code that could reach a terminal. */
#pragma once
#include "proto/store/layout.h"

/* A screen as it was judged. Zero-initialised is none. */
struct glance {
	uint64_t hash;
	uint64_t gist; /* a hash of the text alone */
	uint32_t size;
	uint64_t inputs; /* how often it had been typed into */
	bool has_draft;  /* a person has begun a line */
	char *screen;    /* the visible rows, with soft wraps joined */
	char *prompt;    /* the cursor's line, or the nearest above it that is not blank */
};
void glance_free(struct glance *g);
struct glance glance_dup(const struct glance *g);

struct watcher {
	int64_t quiet_ms;
	uint64_t hash;   /* of the last screen that it told of; 0 to have the present one told */
	uint64_t offset; /* the output that it has seen come to rest */
};

enum { WATCHER_RESTS = -1 };
/* Fills the empty *news if there is any. Returns after how long to look again, or WATCHER_RESTS:
 * then nothing is new until there is output past w->offset. */
int64_t watcher_look(struct watcher *w, const struct store *store, int64_t now_ms,
                     struct glance *news);
