/* regex.h: the patterns of an agent's definition. Their matching is limited in CPU time, so that
 * they can run on an event loop. A compiled pattern may be used by several threads at once.
 *
 * A pattern for a screen may also have these words, which look at more than the text:
 *   {cursor}   the cursor is here
 *   {visible}  the cursor is visible, wherever it is
 *   {blank}    one character that is a space, a border or dim
 *   {colored}  one character that does not have the default colour
 *   {last N}   this is one of the last N rows, counted from the last that has text */
#pragma once
#include "proto/lib/buf.h"

enum { REGEX_SOURCE_MAX = 1024 };
enum { REGEX_STYLE_DIM = 1 << 0, REGEX_STYLE_COLORED = 1 << 1 };

enum regex_use {
	REGEX_FOR_TEXT,
	REGEX_FOR_SCREEN, /* ^ and $ match at each row, and the words above are known */
};

/* The time that some matches share. Set left_us, and zero the rest. */
struct regex_budget {
	int64_t left_us;
	bool is_spent; /* a match has been given up, and all later ones fail at once */
};

struct regex_subject {
	struct bytes text;
	/* For a screen only. Positions are offsets in text. */
	size_t cursor;
	bool is_cursor_visible;
	const uint8_t *styles;    /* for each byte, the REGEX_STYLE_* bits */
	const size_t *row_starts; /* of the rows up to the last that has text */
	size_t rows;
};

/* Offsets in the subject. */
struct regex_span {
	size_t start, end;
};

struct regex;

/* NULL if the source is invalid; the reason is then appended to *why. */
struct regex *regex_new(const char *source, enum regex_use use, struct buf *why);
/* Harmless on NULL. */
void regex_free(struct regex *r);
bool regex_has_group(const struct regex *r, const char *name);
/* The name of a group that is not among the words, which may be NULL; else NULL. */
const char *regex_other_group(const struct regex *r, const char *names);
/* Whether it matches where there is neither text nor cursor. */
bool regex_matches_nothing(const struct regex *r);

/* Find the first match from an offset on. group names the part to give in *out, or is NULL for the
 * whole. A group that took no part gives an empty span. out may be NULL. */
bool regex_find(const struct regex *r, const struct regex_subject *subject, size_t from,
                const char *group, struct regex_budget *budget, struct regex_span *out);
bool regex_matches(const struct regex *r, const char *text, struct regex_budget *budget);
/* Append the text without whatever matches. */
void regex_remove(const struct regex *r, struct bytes text, struct regex_budget *budget,
                  struct buf *out);
