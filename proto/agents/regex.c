/* PCRE2's own limits count steps at one start position, and a step may read the whole text. So each
 * pattern is compiled with a callout before every item, and the callout watches the clock. The
 * words in braces are callouts too. */
#include "proto/agents/regex.h"

#include <ctype.h>
#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "proto/lib/clock.h"
#include "proto/lib/strv.h"

enum {
	CALLOUT_CURSOR = 1,
	CALLOUT_VISIBLE,
	CALLOUT_DIM,
	CALLOUT_COLORED,
	CALLOUT_LAST_ROWS = 100, /* plus the number of rows */
	LAST_ROWS_MAX = 99,
	STEPS_PER_CLOCK_READ = 128,
	HEAP_MAX_KIB = 16 * KIB,
};

struct regex {
	pcre2_code *code;
};

struct match_state {
	const struct regex_subject *subject;
	struct regex_budget *budget;
	unsigned steps;
	int64_t read_us; /* the thread's CPU time when it was last read */
};

/* Returns how many bytes of the source the word takes, or 0 if it is none of ours. */
static size_t expand_word(const char *at, struct buf *out)
{
	char *end = NULL;
	long rows = starts_with(at, "{last ") ? strtol(at + strlen("{last "), &end, 10) : 0;

	if (starts_with(at, "{cursor}"))
		buf_printf(out, "(?C%d)", CALLOUT_CURSOR);
	else if (starts_with(at, "{visible}"))
		buf_printf(out, "(?C%d)", CALLOUT_VISIBLE);
	else if (starts_with(at, "{blank}"))
		buf_printf(out, "(?>[ │┃]|(?C%d).)", CALLOUT_DIM);
	else if (starts_with(at, "{colored}"))
		buf_printf(out, "(?:(?C%d).)", CALLOUT_COLORED);
	else if (rows > 0 && rows <= LAST_ROWS_MAX && *end == '}')
		buf_printf(out, "(?C%ld)", CALLOUT_LAST_ROWS + rows);
	else
		return 0;
	return strcspn(at, "}") + 1;
}

/* PCRE2 would take a mistyped word for plain text, and the rule would never match. */
static bool expand_words(const char *source, enum regex_use use, struct buf *out, struct buf *why)
{
	for (size_t len; *source; source += len) {
		if (use == REGEX_FOR_SCREEN && (len = expand_word(source, out)))
			continue;
		if (*source == '{' && isalpha((uint8_t)source[1])) {
			buf_printf(why, "%.*s %s; a plain brace is \\{",
			           (int)MIN(strcspn(source, "}") + 1, 20), source,
			           use == REGEX_FOR_SCREEN ? "is not {cursor}, {visible}, {blank}, "
			                                     "{colored} or {last N}, for N up to 99"
			                                   : "means nothing here");
			return false;
		}
		len = *source != '\\' || !source[1] ? 1 : 2;
		if (len == 2 && strchr("pPxogkN", source[1]) && source[2] == '{') /* as in \p{L} */
			len++;
		buf_add(out, source, len);
	}
	return true;
}

struct regex *regex_new(const char *source, enum regex_use use, struct buf *why)
{
	/* An automatic possessive repeat would never give back the text that holds the cursor. */
	uint32_t options = PCRE2_UTF | PCRE2_MATCH_INVALID_UTF | PCRE2_NEVER_BACKSLASH_C |
	                   PCRE2_AUTO_CALLOUT |
	                   (use == REGEX_FOR_SCREEN
	                            ? PCRE2_MULTILINE | PCRE2_ALT_CIRCUMFLEX | PCRE2_NO_AUTO_POSSESS
	                            : 0);
	AUTO(buf_free) struct buf expanded = { 0 };
	PCRE2_UCHAR message[120];
	PCRE2_SIZE at;
	int rc;

	if (!*source || strlen(source) > REGEX_SOURCE_MAX) {
		buf_printf(why, "a pattern has 1 to %d bytes", REGEX_SOURCE_MAX);
		return NULL;
	}
	if (!expand_words(source, use, &expanded, why))
		return NULL;
	pcre2_code *code = pcre2_compile(expanded.ptr, expanded.len, options, &rc, &at, NULL);

	if (!code) {
		pcre2_get_error_message(rc, message, sizeof message);
		buf_printf(why, "the pattern is invalid: %s", message);
		return NULL;
	}
	struct regex *r = xcalloc(1, sizeof *r);

	r->code = code;
	return r;
}

void regex_free(struct regex *r)
{
	if (r)
		pcre2_code_free(r->code);
	free(r);
}

bool regex_has_group(const struct regex *r, const char *name)
{
	return pcre2_substring_number_from_name(r->code, (PCRE2_SPTR)name) > 0;
}

const char *regex_other_group(const struct regex *r, const char *names)
{
	uint32_t count = 0, entry_size = 0;
	const char *table = NULL;

	pcre2_pattern_info(r->code, PCRE2_INFO_NAMECOUNT, &count);
	pcre2_pattern_info(r->code, PCRE2_INFO_NAMEENTRYSIZE, &entry_size);
	pcre2_pattern_info(r->code, PCRE2_INFO_NAMETABLE, &table);
	for (; count--; table += entry_size)
		if (!word_in(table + 2, names)) /* an entry starts with its group's number */
			return table + 2;
	return NULL;
}

static bool holds(const struct regex_subject *s, uint32_t callout, size_t at)
{
	if (!s->row_starts)
		return true;
	if (callout == CALLOUT_CURSOR)
		return at == s->cursor;
	if (callout == CALLOUT_VISIBLE)
		return s->is_cursor_visible;
	if (callout == CALLOUT_DIM || callout == CALLOUT_COLORED)
		return at < s->text.len &&
		       s->styles[at] &
		               (callout == CALLOUT_DIM ? REGEX_STYLE_DIM : REGEX_STYLE_COLORED);
	size_t rows = callout - CALLOUT_LAST_ROWS;

	return callout <= CALLOUT_LAST_ROWS || rows > LAST_ROWS_MAX || rows >= s->rows ||
	       at >= s->row_starts[s->rows - rows];
}

/* Returns whether there is time left. */
static bool charge_time(struct match_state *m)
{
	int64_t now_us = clock_read_us(CLOCK_THREAD_CPUTIME_ID);

	m->budget->left_us -= now_us - m->read_us;
	m->read_us = now_us;
	return m->budget->left_us >= 0;
}

/* 0 lets the match go on, 1 makes it backtrack, and a negative value ends it. */
static int on_callout(pcre2_callout_block *block, void *context)
{
	struct match_state *m = context;

	if (++m->steps % STEPS_PER_CLOCK_READ == 0 && !charge_time(m))
		return PCRE2_ERROR_CALLOUT;
	/* After a malformed byte, PCRE2 gives the callout only the rest of the text. */
	size_t at = (size_t)(block->subject - m->subject->text.ptr) + block->current_position;

	return !holds(m->subject, block->callout_number, at);
}

bool regex_find(const struct regex *r, const struct regex_subject *subject, size_t from,
                const char *group, struct regex_budget *budget, struct regex_span *out)
{
	budget->is_spent |= budget->left_us < 0;
	if (budget->is_spent)
		return false;
	pcre2_match_data *data = pcre2_match_data_create_from_pattern(r->code, NULL);
	pcre2_match_context *context = pcre2_match_context_create(NULL);
	struct match_state state = { .subject = subject,
		                     .budget = budget,
		                     .read_us = clock_read_us(CLOCK_THREAD_CPUTIME_ID) };

	if (!data || !context)
		abort();
	pcre2_set_callout(context, on_callout, &state);
	pcre2_set_heap_limit(context, HEAP_MAX_KIB);
	int rc = pcre2_match(r->code, subject->text.ptr, subject->text.len, from, 0, data, context);
	int number = group ? pcre2_substring_number_from_name(r->code, (PCRE2_SPTR)group) : 0;
	const PCRE2_SIZE *span = pcre2_get_ovector_pointer(data) + 2 * (size_t)MAX(number, 0);

	charge_time(&state);
	budget->is_spent = rc < 0 && rc != PCRE2_ERROR_NOMATCH;
	if (rc > 0 && out)
		*out = number >= 0 && number < rc && span[0] != PCRE2_UNSET && span[0] <= span[1]
		               ? (struct regex_span){ span[0], span[1] }
		               : (struct regex_span){ 0 };
	pcre2_match_context_free(context);
	pcre2_match_data_free(data);
	return rc > 0;
}

bool regex_matches(const struct regex *r, const char *text, struct regex_budget *budget)
{
	return regex_find(r, &(struct regex_subject){ .text = bytes_of(text) }, 0, NULL, budget,
	                  NULL);
}

bool regex_matches_nothing(const struct regex *r)
{
	const struct regex_subject empty = { bytes_of(""), .cursor = SIZE_MAX,
		                             .row_starts = &(size_t){ 0 }, .rows = 1 };

	return regex_find(r, &empty, 0, NULL, &(struct regex_budget){ .left_us = 1000 }, NULL);
}

void regex_remove(const struct regex *r, struct bytes text, struct regex_budget *budget,
                  struct buf *out)
{
	struct regex_span found;
	size_t at = 0;

	while (regex_find(r, &(struct regex_subject){ .text = text }, at, NULL, budget, &found) &&
	       found.start >= at && found.end > found.start) {
		buf_add(out, text.ptr + at, found.start - at);
		at = found.end;
	}
	buf_add(out, text.ptr + at, text.len - at);
}
