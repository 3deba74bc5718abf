#include "padi/verbs/grep_scan.h"

#include "padi/verbs/screen_source.h"
#include "proto/base/clock.h"
#include "proto/verbs/pattern.h"

enum { CPU_MS_MAX = 2000, TEXT_MAX = 1000, TEXT_BEFORE_MATCH = 200 };

struct scanner {
	const struct grep_query *query;
	struct pattern *pattern;
	int64_t tick_ms, cpu_deadline_ms;
};

void grep_matches_free(struct grep_matches *m)
{
	for (size_t i = 0; i < m->count; i++)
		free(m->items[i].text);
	free(m->items);
	*m = (struct grep_matches){ 0 };
}

/* By CPU time, so that a busy machine fails no search. Reading that is a system call. */
static bool must_stop(struct scanner *s)
{
	int64_t tick_ms = clock_read_ms(CLOCK_MONOTONIC_COARSE);

	if (tick_ms == s->tick_ms)
		return false;
	s->tick_ms = tick_ms;
	return s->query->given_up || clock_read_ms(CLOCK_THREAD_CPUTIME_ID) > s->cpu_deadline_ms;
}

static int find(struct scanner *s, struct bytes line, size_t *at)
{
	int found = 0;

	for (*at = 0; !found && *at <= line.len;)
		found = must_stop(s) ? -1 : pattern_find_in_line(s->pattern, line, at);
	return found;
}

static size_t start_of_character(struct bytes text, size_t at)
{
	while (at < text.len && (text.ptr[at] & 0xc0) == 0x80)
		at--;
	return at;
}

static char *excerpt(struct bytes line, size_t match)
{
	size_t from = 0, to = line.len;

	if (line.len > TEXT_MAX) {
		from = start_of_character(line, match - MIN(match, TEXT_BEFORE_MATCH));
		to = start_of_character(line, MIN(from + TEXT_MAX, line.len));
	}
	return xasprintf("%s%.*s%s", from ? "…" : "", (int)(to - from), line.ptr + from,
	                 to < line.len ? "…" : "");
}

static void add_match(struct grep_matches *m, struct grep_match match)
{
	if (!(m->count & (m->count - 1)))
		m->items = xrealloc(m->items, MAX(2 * m->count, 1) * sizeof *m->items);
	m->items[m->count++] = match;
}

static int scan_lines(struct scanner *s, const struct rendering *text, size_t first_row,
                      uint64_t first_line, struct grep_matches *out)
{
	const struct render_row *rows = text->rows;
	size_t most = s->query->skip + s->query->wanted;

	for (size_t row = first_row, end, at; row < text->count && out->count < most; row = end) {
		for (end = row + 1; end < text->count && rows[end].line == rows[row].line;)
			end++;
		struct bytes line = rendering_text(text, row, end);

		line.len--;
		int found = find(s, line, &at);
		if (found < 0)
			return -1;
		if (!found)
			continue;
		/* A match at the very end belongs to the last row that has text. */
		size_t start = rows[row].at + MIN(at, line.len - (line.len > 0));
		while (line.len && row + 1 < end && rows[row + 1].at <= start)
			row++;
		add_match(out,
		          (struct grep_match){ row - first_row + 1, first_line + rows[row].line,
		                               excerpt(line, at) });
	}
	return 0;
}

int grep_scan(const struct grep_query *query, const struct store_copy *copy,
              bool starts_in_a_window, struct rendering *scratch, struct grep_matches *out,
              struct error *err)
{
	struct render_options options = { .history = true, .viewport = true, .join = true };
	int rc = screen_render_rows(buf_bytes(&copy->image), buf_bytes(&copy->history), options,
	                            scratch);

	if (rc < 0)
		return screen_explain(rc, err);
	struct scanner s = {
		.query = query,
		.pattern = pattern_new_for_lines(query->pattern, query->ignore_case, err),
		.cpu_deadline_ms = clock_read_ms(CLOCK_THREAD_CPUTIME_ID) + CPU_MS_MAX,
	};
	if (!s.pattern)
		return -1;
	rc = scan_lines(&s, scratch, starts_in_a_window ? rendering_leading_blanks(scratch) : 0,
	                copy->first_line, out);
	pattern_free(s.pattern);
	if (rc < 0)
		return FAIL(err, "runaway-pattern",
		            "the pattern takes too long to match; avoid a repeat inside a repeat, "
		            "as in "
		            "(a+)+, or start it with literal text");
	return 0;
}
