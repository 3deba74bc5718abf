/* pattern.h: the regular expressions of `wait` and `grep`, as both the command and padi check them.
 * Compiling and searching can both take seconds, so neither is for an event loop. One thread at a
 * time may use a pattern. All text must be valid UTF-8; see pattern_repair_utf8. */
#pragma once
#include <stdatomic.h>

#include "proto/lib/error.h"

enum {
	PATTERN_LOOKBEHIND_MAX = 4096, /* characters, in a pattern for pattern_find */
	PATTERN_STEPS_MAX = 1000000,
	PATTERN_SUBSTITUTE = 0x1a,
};

struct pattern;

/* For pattern_find. NULL if the pattern is empty or invalid, matches the empty string, or cannot be
 * searched for in parts. */
struct pattern *pattern_new(struct bytes source, struct error *err);
/* For pattern_find_in_line. It may match the empty string. */
struct pattern *pattern_new_for_lines(struct bytes source, bool ignore_case, struct error *err);
void pattern_free(struct pattern *p);

/* Limit all further searches together to this much of the calling thread's CPU time. CPU time is
 * used so that a busy machine fails no search. At first there is no limit. */
void pattern_limit_cpu(struct pattern *p, int64_t cpu_ms);
/* Also fail a search after that many steps at one start position, and once *cancelled is true. */
void pattern_limit_steps(struct pattern *p, uint32_t steps, const atomic_bool *cancelled);
/* Free the stack that a deep search has left. */
void pattern_release_stack(struct pattern *p);

/* Each byte that is not UTF-8 becomes a PATTERN_SUBSTITUTE. */
void pattern_repair_utf8(uint8_t *text, size_t len);

/* A part of a stream of text that may go on. */
struct pattern_window {
	struct bytes text;
	size_t first, last; /* the start positions to try */
	bool at_origin;     /* \G matches at first */
	bool is_full;       /* these starts will be given no more text than this */
};

struct pattern_span {
	size_t start, end;
};

enum pattern_result {
	PATTERN_TOO_SLOW = -1,
	PATTERN_NONE,         /* no match starts there, whatever follows */
	PATTERN_UNDECIDED,    /* more text could make one */
	PATTERN_MATCH_IF_END, /* there is one if the stream ends here; more text may undo it */
	PATTERN_MATCH,        /* there is one, whatever follows */
};

/* How many start positions to give one search, which cannot be interrupted. */
size_t pattern_starts_per_search(const struct pattern *p);
/* ^ and $ match at each line. The last two results fill *out. */
enum pattern_result pattern_find(struct pattern *p, const struct pattern_window *w,
                                 struct pattern_span *out);

/* One step of the search of a line, which tries a bounded number of starts. *at starts at 0.
 * Returns 1 with *at the match's start; 0 with *at where the next step starts, which is past
 * line.len after the last; or -1 if it took too many steps or too long. */
int pattern_find_in_line(struct pattern *p, struct bytes line, size_t *at);
/* Whether it can neither match nor look past a newline. Lines joined by newlines may then be given
 * as one, which is faster and finds the same. */
bool pattern_keeps_to_a_line(const struct pattern *p);
