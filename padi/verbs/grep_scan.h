/* grep_scan.h: search a piece of one terminal's text. It blocks, so it runs off the event loop. */
#pragma once
#include <stdatomic.h>

#include "padi/db/record.h"
#include "padi/log/history.h"
#include "proto/screen/render.h"

enum { GREP_CPU_MS_MAX = 2000 }; /* for one piece of text */

struct grep_query {
	struct bytes pattern;
	bool ignore_case;
	size_t skip, wanted; /* stop at skip + wanted matches */
	uint64_t from;       /* the first line to search */
	uint64_t before;     /* unless it is UINT64_MAX, search backwards from this line */
	/* These are shared with the event loop. */
	atomic_bool is_cancelled;
	_Atomic uint64_t searched_bytes;
};

struct grep_match {
	uint64_t row;      /* where it starts, counted from 1 */
	uint64_t top_line; /* the number of its logical line */
	char *text;        /* that line; if it is long, the part around the match */
	int64_t turn;      /* if it is in a turn's prompt or reply; row and top_line are then 0 */
	bool is_prompt;
};

struct grep_matches {
	struct grep_match *items;
	size_t count;
	uint64_t rows; /* that have been searched */
	bool lost;     /* some lines were gone */
};
void grep_matches_free(struct grep_matches *m);
/* Takes match.text. */
void grep_matches_add(struct grep_matches *m, struct grep_match match);

/* One thread's means of searching. Zero-initialised is empty, and its memory can serve one terminal
 * after another. */
struct grep_scanner {
	struct history history;
	struct rendering text;
	struct grep_query *query;
	struct pattern *pattern;
	enum launch_kind launch; /* of the terminal */
};
/* Fails with ERR_BAD_PATTERN. */
int grep_scanner_begin(struct grep_scanner *s, struct grep_query *query,
                       const struct log_source *source, enum launch_kind launch, struct error *err);
/* Let go of the source and the query, and keep the memory. */
void grep_scanner_end(struct grep_scanner *s);
void grep_scanner_free(struct grep_scanner *s);

/* Search what s->history has read, until *out has `most` matches. Rows are counted on from
 * out->rows. Fails with ERR_RUNAWAY_PATTERN, or as log_source_explain says. */
int grep_scan(struct grep_scanner *s, size_t most, struct grep_matches *out, struct error *err);
/* Search one line of valid UTF-8. *text is set as in a match, or to NULL. Fails as grep_scan does.
 */
int grep_scan_line(struct grep_scanner *s, struct bytes line, char **text, struct error *err);
