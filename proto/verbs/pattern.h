/* pattern.h: the regular expressions of `wait`, as both the command and padi check them. */
#pragma once
#include "proto/base/error.h"

struct pattern;

/* NULL if the pattern is empty, invalid, or matches the empty string. */
struct pattern *pattern_new(struct bytes source, struct error *err);
void pattern_free(struct pattern *p);

/* Search text, which need not be UTF-8. ^ and $ match at each line; continued says that text does
 * not start one. Returns 1 with the match's start, 0, or -1 if the search took too many steps. */
int pattern_find(struct pattern *p, struct bytes text, bool continued, size_t *start_out);
