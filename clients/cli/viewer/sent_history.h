/* sent_history.h: how many lines of each terminal's history a window has had, so that its
 * scrollback gets none of them twice.
 *
 * The counts outlast this process in a file of the runtime folder. It is named for the session,
 * whose leader is the window's shell, and is deleted once that has gone. */
#pragma once
#include "proto/lib/id.h"

struct sent_history {
	struct sent_lines {
		char id[ID_SIZE];
		int64_t lines;
	} * terminals; /* the latest last */
	size_t count;
	bool is_changed;
};

/* A file that is missing or unreadable counts as empty. */
void sent_history_load(struct sent_history *out);
void sent_history_save(struct sent_history *h);
void sent_history_free(struct sent_history *h);

int64_t sent_history_get(const struct sent_history *h, const char *id);
void sent_history_set(struct sent_history *h, const char *id, int64_t lines);
