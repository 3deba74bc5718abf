/* matcher.h: search a stream of terminal output, both as it is and with its escapes stripped. */
#pragma once
#include "proto/base/error.h"

struct matcher;

/* Fails as pattern_new does. */
struct matcher *matcher_new(struct bytes pattern, struct error *err);
void matcher_free(struct matcher *m);

/* As pattern_allow. */
void matcher_allow(struct matcher *m, int64_t cpu_ms);
/* Search the next bytes, together with the last 4096 characters before them. Returns 1 with the
 * line of the match, stripped, which the caller frees; 0; or -1 if the pattern ran away. */
int matcher_feed(struct matcher *m, struct bytes output, char **line_out);
/* Bytes are missing here, so nothing may match across. */
void matcher_gap(struct matcher *m);
