/* turn_log.h: the turns of a terminal that have ended. Turn N is the file N.turn, and N.diff if it
 * changed anything. When they exceed `[turns] max_per_terminal`, the oldest are deleted. Under
 * `[history] save = no`, a turn is stored without its texts and its patch. Every call blocks. */
#pragma once
#include "padi/git/tree_snapshot.h"
#include "padi/turns/turn.h"
#include "proto/lib/error.h"

/* Append a diff as it is stored. */
void turn_log_encode_diff(const struct tree_diff *diff, struct buf *file);
/* Call it on the disk thread. diff is from turn_log_encode_diff; if it is empty, any stored one
 * stays. *used is the size of the log, or 0 if that is not known, and is kept up to date. */
int turn_log_write(const char *id, const struct turn *turn, struct bytes diff, int64_t *used,
                   struct error *err);

/* The numbers of the turns that are stored, in order. The caller frees. */
int64_t *turn_log_list(const char *id, size_t *count);
/* Both return 0 or a negative errno, and then *err says more. */
int turn_log_read(const char *id, int64_t number, struct turn *out, struct error *err);
/* If file is not empty, it is read in place of the stored one. */
int turn_log_read_diff(const char *id, int64_t number, struct bytes file, struct tree_diff *out,
                       struct error *err);
