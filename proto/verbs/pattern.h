/* pattern.h: the regular expressions of `wait` and `grep`, as both the command and padi check them.
 */
#pragma once
#include "proto/base/error.h"

struct pattern;

/* NULL if the pattern is empty, invalid, or matches the empty string. */
struct pattern *pattern_new(struct bytes source, struct error *err);
void pattern_free(struct pattern *p);

/* From now on its searches may take this much of the calling thread's CPU time, in all. It is not
 * the time on the clock, so that a busy machine fails no search. At first there is no limit. */
void pattern_allow(struct pattern *p, int64_t cpu_ms);

/* Search text, which need not be UTF-8. ^ and $ match at each line; continued says that text does
 * not start one. Returns 1 with the match's start, 0, or -1 if it took too many steps or too long.
 */
int pattern_find(struct pattern *p, struct bytes text, bool continued, size_t *start_out);

/* For pattern_find_in_line, and no other search. It may match the empty string. */
struct pattern *pattern_new_for_lines(struct bytes source, bool ignore_case, struct error *err);

/* Make text fit for pattern_find_in_line: each byte that is not UTF-8 becomes a SUB. */
void pattern_mend(uint8_t *text, size_t len);

/* One step of the search of a line of valid UTF-8, which takes a bounded time however long the line
 * is. *at starts at 0. Returns 1 with *at the match's start; 0 with *at where the next step starts,
 * which is past line.len after the last; or -1 as pattern_find does. */
int pattern_find_in_line(struct pattern *p, struct bytes line, size_t *at);
/* Whether it can neither match nor look past a newline. Lines joined by newlines may then be given
 * as one, which is faster and finds the same. */
bool pattern_keeps_to_a_line(const struct pattern *p);
