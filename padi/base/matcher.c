/* The output is kept in two views, raw and stripped. The start positions of each view are divided
 * into blocks, whose boundaries depend only on the text. A block is searched again whenever text is
 * added, until it is decided: no match can start in it, or MATCHER_REACH of text follows it. So
 * PCRE2 does the same searches however the bytes arrive.
 *
 * When a piece of output produces a match, it is rolled back and fed again in halves, down to the
 * byte that makes the match certain. Otherwise a large piece could report a different match than
 * the same bytes in small pieces. */
#include "padi/base/matcher.h"

#include <ctype.h>

#include "proto/lib/utf8.h"
#include "proto/screen/strip.h"
#include "proto/verbs/pattern.h"

enum { KEPT_BEHIND = (PATTERN_LOOKBEHIND_MAX + 1) * UTF8_MAX };
enum { STRIPPED, RAW, VIEWS };

struct matcher_view {
	struct buf text; /* whole characters of valid UTF-8 */
	/* The first bytes of an incomplete character. */
	uint8_t partial[UTF8_MAX - 1], partial_len;
	size_t block;   /* where the first undecided block starts */
	bool at_origin; /* that block starts where the search began */
};

/* All that feeding changes. Text is only appended, so a shallow copy allows a rollback. */
struct matcher_state {
	uint64_t offset; /* of the next byte */
	struct matcher_view views[VIEWS];
	enum strip_state escape;
	struct shared_output *piece; /* that is being fed; may be NULL */
	enum pattern_result best;
	size_t view; /* with span, where the match is, if there is one */
	struct pattern_span span;
};

struct matcher {
	struct pattern *pattern;
	uint64_t since;
	bool line_is_cut; /* a gap has followed the match */
	struct matcher_state state;
};

struct matcher *matcher_new(struct bytes pattern, uint64_t since, struct error *err)
{
	struct pattern *compiled = pattern_new(pattern, err);

	if (!compiled)
		return NULL;
	struct matcher *m = xcalloc(1, sizeof *m);

	m->pattern = compiled;
	m->since = since;
	for (size_t i = 0; i < VIEWS; i++)
		m->state.views[i].at_origin = true;
	return m;
}

void matcher_free(struct matcher *m)
{
	if (!m)
		return;
	pattern_free(m->pattern);
	for (size_t i = 0; i < VIEWS; i++)
		buf_free(&m->state.views[i].text);
	free(m);
}

static bool ends_line(uint8_t c)
{
	return c == '\n' || c == '\r';
}

static bool continues_character(struct bytes text, size_t at)
{
	return at < text.len && (text.ptr[at] & 0xc0) == 0x80;
}

/* The first position >= at that splits neither a character nor a CRLF. It may be past the end. */
static size_t boundary(struct bytes text, size_t at)
{
	while (continues_character(text, at))
		at++;
	return at + (at && at < text.len && text.ptr[at - 1] == '\r' && text.ptr[at] == '\n');
}

static void view_append(struct matcher_state *s, size_t index, struct bytes output)
{
	struct matcher_view *v = &s->views[index];
	size_t from = v->text.len;

	buf_add(&v->text, v->partial, v->partial_len);
	if (index == RAW)
		buf_add(&v->text, output.ptr, output.len);
	else if (s->piece && output.len == s->piece->bytes.len)
		shared_output_strip(s->piece, &s->escape, &v->text);
	else
		strip_escapes(&s->escape, output, &v->text);
	if (v->text.len == from)
		return;
	v->partial_len = (uint8_t)utf8_unfinished_length(bytes_skip(buf_bytes(&v->text), from));
	v->text.len -= v->partial_len;
	memcpy(v->partial, v->text.ptr + v->text.len, v->partial_len);
	pattern_repair_utf8(v->text.ptr + from, v->text.len - from);
}

static void append(struct matcher_state *s, struct bytes output)
{
	view_append(s, STRIPPED, output);
	view_append(s, RAW, output);
	s->offset += output.len;
}

static void roll_back(struct matcher_state *s, struct matcher_state earlier)
{
	for (size_t i = 0; i < VIEWS; i++) {
		size_t len = earlier.views[i].text.len;

		earlier.views[i].text = s->views[i].text;
		earlier.views[i].text.len = len;
	}
	*s = earlier;
}

static void drop_decided_text(struct matcher_state *s)
{
	for (size_t i = 0; i < VIEWS; i++) {
		struct matcher_view *v = &s->views[i];

		if (v->block < 2 * (size_t)KEPT_BEHIND)
			continue;
		size_t count = boundary(buf_bytes(&v->text), v->block - KEPT_BEHIND - UTF8_MAX);

		buf_drop(&v->text, count);
		v->block -= count;
	}
}

/* Sets s->best to a better result, if this view has one. Returns false if a limit was reached. */
static bool search_view(struct pattern *pattern, struct matcher_state *s, size_t index)
{
	struct matcher_view *v = &s->views[index];
	struct bytes text = buf_bytes(&v->text);

	for (size_t at = v->block, next; at <= text.len && s->best != PATTERN_MATCH; at = next) {
		next = boundary(text, at + pattern_starts_per_search(pattern));
		size_t end = boundary(text, next + MATCHER_REACH + UTF8_MAX);
		struct pattern_window w = { .text = { text.ptr, MIN(end, text.len) },
			                    .first = at,
			                    .last = next < text.len ? next - 1 : text.len,
			                    .at_origin = v->at_origin && at == v->block,
			                    .is_full = end < text.len };
		struct pattern_span span = { 0 };
		enum pattern_result result = pattern_find(pattern, &w, &span);

		if (result == PATTERN_TOO_SLOW)
			return false;
		if (result > s->best) {
			s->best = result;
			s->view = index;
			s->span = span;
		}
		if (next >= text.len)
			break;
		if (result == PATTERN_NONE && at == v->block) {
			v->block = next;
			v->at_origin = false;
		}
	}
	return true;
}

/* Takes bytes off *output, up to the one that makes a match certain. */
static bool search(struct matcher *m, struct bytes *output, const struct matcher_limits *limits)
{
	struct matcher_state *s = &m->state;

	pattern_limit_steps(m->pattern, limits->steps, limits->cancelled);
	for (size_t size = output->len; output->len && s->best != PATTERN_MATCH;) {
		s->best = PATTERN_NONE;
		drop_decided_text(s);
		struct matcher_state earlier = *s;

		size = MIN(size, output->len);
		append(s, (struct bytes){ output->ptr, size });
		pattern_limit_cpu(m->pattern, limits->cpu_ms);
		if (!search_view(m->pattern, s, STRIPPED) || !search_view(m->pattern, s, RAW)) {
			roll_back(s, earlier);
			return false;
		}
		if (s->best == PATTERN_MATCH && size > 1) {
			roll_back(s, earlier);
			size = (size + 1) / 2;
		} else {
			*output = bytes_skip(*output, size);
		}
	}
	return true;
}

/* The text before a gap is unknown. A substitute character stands for it, so ^ cannot match. */
static void restart_after_gap(struct matcher_state *s)
{
	for (size_t i = 0; i < VIEWS; i++) {
		s->views[i] = (struct matcher_view){ .text = s->views[i].text, .block = 1 };
		s->views[i].text.len = 0;
		buf_byte(&s->views[i].text, PATTERN_SUBSTITUTE);
	}
	s->escape = STRIP_TEXT;
	s->best = PATTERN_NONE;
}

/* The line of the match's first character that is not a line end. Returns whether it is whole. */
static bool find_line(const struct matcher_state *s, struct bytes *out)
{
	struct bytes text = buf_bytes(&s->views[s->view].text);
	size_t at = s->span.start;

	while (at < s->span.end && ends_line(text.ptr[at]))
		at++;
	if (at == s->span.end)
		at = s->span.start;
	at -= at && at < text.len && text.ptr[at - 1] == '\r' && text.ptr[at] == '\n';
	size_t start = at, end = at;

	while (start && at - start < MATCHER_LINE_SIDE && !ends_line(text.ptr[start - 1]))
		start--;
	while (continues_character(text, start))
		start++;
	while (end < text.len && !ends_line(text.ptr[end]) &&
	       (end - at < MATCHER_LINE_SIDE || continues_character(text, end)))
		end++;
	*out = (struct bytes){ text.ptr + start, end - start };
	return end < text.len;
}

bool matcher_feed(struct matcher *m, uint64_t offset, struct bytes output,
                  const struct matcher_limits *limits)
{
	struct matcher_state *s = &m->state;
	/* Context that is missing at the very start is no gap. */
	bool follows_gap = offset > s->offset && (s->offset || offset > m->since);
	struct bytes line;

	if (follows_gap && s->best == PATTERN_MATCH)
		m->line_is_cut = true;
	else if (follows_gap)
		restart_after_gap(s);
	s->offset = MAX(s->offset, offset);
	output = bytes_skip(output, MIN(s->offset - offset, output.len));

	if (s->offset < m->since) {
		size_t len = MIN(m->since - s->offset, output.len);

		append(s, (struct bytes){ output.ptr, len });
		output = bytes_skip(output, len);
		for (size_t i = 0; i < VIEWS; i++)
			s->views[i].block = s->views[i].text.len;
	}
	bool searched = search(m, &output, limits);

	pattern_release_stack(m->pattern);
	if (s->best == PATTERN_MATCH && !m->line_is_cut && !find_line(s, &line)) {
		view_append(s, s->view, output);
		s->offset += output.len;
	}
	return searched;
}

bool matcher_feed_shared(struct matcher *m, struct shared_output *piece,
                         const struct matcher_limits *limits)
{
	m->state.piece = piece;
	bool searched = matcher_feed(m, piece->offset, piece->bytes, limits);

	m->state.piece = NULL;
	return searched;
}

static char *line_text(struct bytes line)
{
	AUTO(buf_free) struct buf marked = { 0 };
	enum strip_state escape = STRIP_TEXT;
	struct buf text = { 0 };

	for (size_t i = 0; i < line.len; i++)
		if (line.ptr[i] == PATTERN_SUBSTITUTE)
			buf_puts(&marked, "\ufffd");
		else
			buf_byte(&marked, line.ptr[i]);
	strip_escapes(&escape, buf_bytes(&marked), &text);
	return buf_str(&text);
}

struct matcher_result matcher_result(const struct matcher *m)
{
	const struct matcher_state *s = &m->state;
	const struct buf *shown = &s->views[STRIPPED].text;
	struct matcher_result r = { .ends_in_word =
		                            shown->len && isalnum(shown->ptr[shown->len - 1]) };
	struct bytes line;

	if (s->best < PATTERN_MATCH_IF_END)
		return r;
	bool is_whole = find_line(s, &line) || m->line_is_cut;

	r.state = s->best == PATTERN_MATCH_IF_END ? MATCHER_IF_END
	          : is_whole                      ? MATCHER_DONE
	                                          : MATCHER_OPEN_LINE;
	r.line = line_text(line);
	return r;
}
