#include "padi/verbs/grep_scan.h"

#include "padi/verbs/screen_source.h"
#include "proto/lib/utf8.h"
#include "proto/verbs/pattern.h"

enum { CPU_MS_MAX = 2000, TEXT_MAX = 1000, TEXT_BEFORE_MATCH = 200 };

struct scanner {
	const struct grep_query *query;
	struct pattern *pattern;
};

void grep_matches_free(struct grep_matches *m)
{
	for (size_t i = 0; i < m->count; i++)
		free(m->items[i].text);
	free(m->items);
	*m = (struct grep_matches){ 0 };
}

/* Returns 1 with *at the start of the match, 0 if there is none, or -1 if it had to stop. */
static int find(struct scanner *s, struct bytes line, size_t *at)
{
	int found = 0;

	for (*at = 0; !found && *at <= line.len;)
		found = s->query->is_cancelled ? -1 : pattern_find_in_line(s->pattern, line, at);
	return found;
}

static char *excerpt(struct bytes line, size_t match)
{
	AUTO(buf_free) struct buf text = { 0 };
	size_t from = 0, to = line.len;

	if (line.len > TEXT_MAX) {
		from = utf8_whole_length(line, match - MIN(match, TEXT_BEFORE_MATCH));
		to = utf8_whole_length(line, MIN(from + TEXT_MAX, line.len));
	}
	buf_puts(&text, from ? "…" : "");
	utf8_printable(&text, (struct bytes){ line.ptr + from, to - from });
	buf_puts(&text, to < line.len ? "…" : "");
	return xstrdup(buf_str(&text));
}

static void add_match(struct grep_matches *m, struct grep_match match)
{
	if (!(m->count & (m->count - 1))) /* the array doubles at each power of two */
		m->items = xrealloc(m->items, MAX(2 * m->count, 1) * sizeof *m->items);
	m->items[m->count++] = match;
}

/* The first row of the next logical line. */
static size_t end_of_line(const struct rendering *text, size_t row)
{
	while (++row < text->count && text->rows[row].line == text->rows[row - 1].line)
		continue;
	return row;
}

static struct bytes text_of_rows(const struct rendering *text, size_t from, size_t to)
{
	struct bytes lines = rendering_text(text, from, to);

	return (struct bytes){ lines.ptr, lines.len - 1 };
}

/* The match at that offset of the text. *row is at or before its line, and moves past that. */
static struct grep_match match_at(const struct rendering *text, size_t at, size_t *row)
{
	const struct render_row *rows = text->rows;
	size_t start = *row, end;

	while (rows[end = end_of_line(text, start)].at <= at)
		start = end;
	struct bytes line = text_of_rows(text, start, end);
	struct grep_match match = { start, rows[start].line, excerpt(line, at - rows[start].at) };

	/* A match at the very end belongs to the last row that has text. */
	while (rows[match.row + 1].at <= at && rows[match.row + 1].at < rows[start].at + line.len)
		match.row++;
	*row = end;
	return match;
}

static int scan_lines(struct scanner *s, const struct rendering *text, size_t first_row,
                      uint64_t first_line, struct grep_matches *out)
{
	size_t most = s->query->skip + s->query->wanted;
	bool all_at_once = pattern_keeps_to_a_line(s->pattern);

	for (size_t row = first_row, at; row < text->count && out->count < most;) {
		size_t end = all_at_once ? text->count : end_of_line(text, row);
		int found = find(s, text_of_rows(text, row, end), &at);

		if (found < 0)
			return -1;
		if (!found) {
			row = end;
			continue;
		}
		struct grep_match match = match_at(text, text->rows[row].at + at, &row);
		match.row += 1 - first_row;
		match.top_line += first_line;
		add_match(out, match);
	}
	return 0;
}

int grep_scan(const struct grep_query *query, const struct store_copy *copy, bool hides_blank_top,
              struct rendering *scratch, struct grep_matches *out, struct error *err)
{
	struct render_options options = {
		.history = true, .viewport = true, .join = true, .unchecked = true
	};
	int rc = screen_render_rows(buf_bytes(&copy->image), buf_bytes(&copy->history), options,
	                            scratch);

	if (rc < 0)
		return screen_explain(rc, err);
	pattern_repair_utf8(scratch->text.ptr, scratch->text.len);
	struct scanner s = {
		.query = query,
		.pattern = pattern_new_for_lines(query->pattern, query->ignore_case, err),
	};
	if (!s.pattern)
		return -1;
	pattern_limit_cpu(s.pattern, CPU_MS_MAX);
	rc = scan_lines(&s, scratch, hides_blank_top ? rendering_leading_blanks(scratch) : 0,
	                copy->first_line, out);
	pattern_free(s.pattern);
	if (rc < 0)
		return FAIL(err, ERR_RUNAWAY_PATTERN,
		            "the pattern takes too long to match; avoid a repeat inside a repeat, "
		            "as in (a+)+, or start it with literal text");
	return 0;
}
