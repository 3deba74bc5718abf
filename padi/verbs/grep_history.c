#include "padi/verbs/grep_history.h"

#include <pthread.h>

enum { PAGES_PER_PART = 16, PARTS_MAX = 1024, THREADS_MAX = 8 };

/* The lines [from, to), which one thread searches. */
struct grep_part {
	uint64_t from, to;
	struct grep_matches matches;
};

/* Threads take the parts in order, so those that have been searched always come first. */
struct grep_parts {
	const struct grep_scanner *first;
	struct grep_part *items;
	size_t count, most;
	atomic_size_t taken, found;
	atomic_bool has_failed;
	struct error failure; /* set by the thread that set has_failed */
};

/* Search the page at part->from, and move that past it. */
static int scan_page(struct grep_scanner *s, struct grep_part *part, size_t most, struct error *err)
{
	const struct store_copy *copy = &s->history.copy;
	int rc = history_read_from(&s->history, part->from, part->to, 0);

	if (rc < 0)
		return log_source_explain(s->history.source, rc, err);
	rc = grep_scan(s, most, &part->matches, err);
	bool is_last = s->history.reaches_screen || copy->first_line == copy->end_line ||
	               part->matches.count >= most;

	part->from = is_last ? part->to : copy->end_line;
	return rc;
}

static void fail(struct grep_parts *parts, const struct error *err)
{
	if (!atomic_exchange(&parts->has_failed, true))
		parts->failure = *err;
}

static void scan_parts(struct grep_scanner *s, struct grep_parts *parts)
{
	struct error err;

	for (size_t i; parts->found < parts->most && (i = parts->taken++) < parts->count;) {
		struct grep_part *part = &parts->items[i];

		while (part->from < part->to && !parts->has_failed)
			if (scan_page(s, part, parts->most, &err) < 0)
				fail(parts, &err);
		parts->found += part->matches.count;
	}
}

static void *help(void *context)
{
	struct grep_parts *parts = context;
	const struct grep_scanner *first = parts->first;
	AUTO(grep_scanner_free) struct grep_scanner s = { 0 };
	struct error err;

	if (grep_scanner_begin(&s, first->query, first->history.source, first->launch, &err) == 0)
		scan_parts(&s, parts);
	return NULL;
}

/* The log's lines are divided evenly, and the last part goes on to the end. */
static void divide(struct grep_part rest, uint64_t logged_end, uint64_t page_lines,
                   struct grep_parts *parts)
{
	uint64_t lines = logged_end - MIN(logged_end, rest.from);

	parts->count = (size_t)MIN(1 + lines / MAX(page_lines * PAGES_PER_PART, 1), PARTS_MAX);
	parts->items = xcalloc(parts->count, sizeof *parts->items);
	for (size_t i = 0; i < parts->count; i++) {
		parts->items[i].from = rest.from + lines / parts->count * i;
		parts->items[i].to = parts->items[i].from + lines / parts->count;
	}
	parts->items[parts->count - 1].to = rest.to;
}

/* Frees *later. */
static void append_matches(struct grep_matches *out, struct grep_matches *later, size_t most,
                           bool is_reversed)
{
	out->lost |= later->lost && out->count < most;
	for (size_t i = 0; i < later->count && out->count < most; i++) {
		struct grep_match *match = &later->items[is_reversed ? later->count - 1 - i : i];

		grep_matches_add(out, (struct grep_match){ .row = out->rows + match->row,
		                                           .top_line = match->top_line,
		                                           .text = match->text });
		match->text = NULL;
	}
	out->rows += later->rows;
	grep_matches_free(later);
}

static int scan_rest(struct grep_scanner *s, struct grep_part rest, size_t threads, size_t most,
                     struct grep_matches *out, struct error *err)
{
	const struct store_copy *page = &s->history.copy;
	struct grep_parts parts = { .first = s, .most = most - out->count };
	pthread_t helpers[THREADS_MAX];
	size_t helping = 0;

	divide(rest, page->bounds.oldest, page->end_line - page->first_line, &parts);
	while (helping + 1 < MIN(MIN(threads, THREADS_MAX), parts.count) &&
	       pthread_create(&helpers[helping], NULL, help, &parts) == 0)
		helping++;
	scan_parts(s, &parts);
	while (helping)
		pthread_join(helpers[--helping], NULL);
	for (size_t i = 0; i < parts.count; i++)
		append_matches(out, &parts.items[i].matches, most, false);
	free(parts.items);
	if (parts.has_failed)
		*err = parts.failure;
	return parts.has_failed ? -1 : 0;
}

static int scan_backwards(struct grep_scanner *s, size_t most, struct grep_matches *out,
                          struct error *err)
{
	struct history *h = &s->history;
	uint64_t before = s->query->before;
	int rc;

	do {
		struct grep_matches page = { 0 };

		rc = history_read_before(h, before, UINT32_MAX, FRAME_BYTES, STOP_AT_GAP);
		rc = rc < 0 ? log_source_explain(h->source, rc, err)
		            : grep_scan(s, SIZE_MAX, &page, err);
		append_matches(out, &page, most, true);
		before = h->copy.first_line;
	} while (rc == 0 && h->has_older && before > s->query->from && out->count < most);
	return rc;
}

int grep_history(struct grep_scanner *s, size_t threads, struct grep_matches *out,
                 struct error *err)
{
	size_t most = s->query->skip + s->query->wanted;

	if (s->query->before != UINT64_MAX)
		return scan_backwards(s, most, out, err);
	/* The first page shows where the history starts, and how many lines fill a page. */
	struct grep_part all = { .from = s->query->from, .to = UINT64_MAX };
	int rc = scan_page(s, &all, most, err);

	*out = all.matches;
	/* Lines that come during the search are left out, or a flood could keep it going. */
	all.to = s->history.copy.bounds.screen + SCREEN_ROWS_MAX;
	return rc < 0 || all.from >= all.to ? rc : scan_rest(s, all, threads, most, out, err);
}
