/* pattern_syntax.h: what the source of a valid PCRE2 pattern says about how it can be searched for.
 * The source is not parsed in full, so each trait may be true when it need not be. */
#pragma once
#include "proto/lib/buf.h"

struct pattern_traits {
	bool crosses_lines; /* it can match a newline, or look past one */
	bool tests_end;     /* more text can undo a match, as with $, \b and (?!x) */
	bool looks_ahead;   /* it can look at text after the end of its match */
	bool refers_back;   /* to what a group has captured */
	bool needs_greed;   /* whether it matches can depend on which repeats are greedy */
	bool has_atomic;    /* (?>...) */
	bool has_origin;    /* \G */
	bool has_caret;     /* ^, as an anchor */
	bool skips_starts;  /* (*SKIP) or (*COMMIT), with which one attempt rules out later ones */
};

struct pattern_traits pattern_traits(struct bytes source);
/* Replace each \G by \A, in place. */
void pattern_replace_origin(struct buf *source);
