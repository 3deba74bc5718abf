#include "proto/verbs/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "proto/lib/clock.h"
#include "proto/verbs/pattern_syntax.h"
#include "proto/verbs/verbs.h"

enum { JIT_STACK_MAX = 8 * MIB, HEAP_MAX = 16 * MIB };
/* PCRE2 counts its steps afresh at each start, so each call of it is given only a few starts. */
enum { STARTS = 256, FEW_STARTS = 8, LINE_STARTS_FACTOR = 4 };
enum { FIRST_IS_LINE_START = 2 }; /* a value of PCRE2_INFO_FIRSTCODETYPE */

/* The ways in which a pattern is compiled, as bits. Each is compiled when it is first needed. */
enum variant {
	AS_WRITTEN = 0,
	LAZY = 1,        /* greedy repeats are lazy, and lazy ones greedy */
	PAST_ORIGIN = 2, /* without \G, which PCRE2 would match wherever a search resumes */
	VARIANTS = 4,
};

struct pattern {
	struct buf source;
	uint32_t options;
	struct pattern_traits traits;
	bool skips_lf; /* no match starts between the CR and the LF of a CRLF */
	struct {
		pcre2_code *code;
		uint32_t jit_modes;
	} variants[VARIANTS];
	pcre2_match_data *match;
	pcre2_match_context *limits;
	pcre2_jit_stack *stack; /* NULL while the 32 KiB that PCRE2 takes by itself are enough */
	int64_t tick_ms, cpu_deadline_ms;
	const atomic_bool *cancelled;
};

void pattern_free(struct pattern *p)
{
	if (!p)
		return;
	for (size_t i = 0; i < VARIANTS; i++)
		pcre2_code_free(p->variants[i].code);
	pcre2_match_data_free(p->match);
	pcre2_match_context_free(p->limits);
	pcre2_jit_stack_free(p->stack);
	buf_free(&p->source);
	free(p);
}

static pcre2_code *compile(const struct pattern *p, unsigned variant, struct error *err)
{
	pcre2_compile_context *context = pcre2_compile_context_create(NULL);
	AUTO(buf_free) struct buf source = { 0 };
	PCRE2_UCHAR why[120];
	PCRE2_SIZE at;
	int rc;

	if (!context)
		abort();
	buf_add(&source, p->source.ptr, p->source.len);
	if (variant & PAST_ORIGIN)
		pattern_replace_origin(&source);
	pcre2_set_newline(context, PCRE2_NEWLINE_ANYCRLF);
	/* JavaScript's \uXXXX, \u{X} and [^]. */
	pcre2_set_compile_extra_options(context, PCRE2_EXTRA_ALT_BSUX);
	pcre2_code *code = pcre2_compile(source.ptr, source.len,
	                                 p->options | (variant & LAZY ? PCRE2_UNGREEDY : 0), &rc,
	                                 &at, context);
	pcre2_compile_context_free(context);
	if (!code) {
		pcre2_get_error_message(rc, why, sizeof why);
		error_set(err, ERR_BAD_PATTERN, "invalid pattern: %s, at offset %zu", why, at);
	}
	return code;
}

struct pattern *pattern_new_for_lines(struct bytes source, bool ignore_case, struct error *err)
{
	if (!source.len || source.len > VERB_PATTERN_MAX) {
		error_set(err, ERR_BAD_PATTERN, "the pattern must have 1 to %d bytes",
		          VERB_PATTERN_MAX);
		return NULL;
	}
	struct pattern *p = xcalloc(1, sizeof *p);

	buf_add(&p->source, source.ptr, source.len);
	/* Without ALT_CIRCUMFLEX, ^ after a newline would depend on whether text follows yet. */
	p->options = PCRE2_UTF | PCRE2_NEVER_BACKSLASH_C | PCRE2_MULTILINE | PCRE2_ALT_CIRCUMFLEX |
	             PCRE2_ALLOW_EMPTY_CLASS | PCRE2_USE_OFFSET_LIMIT |
	             (ignore_case ? PCRE2_CASELESS : 0);
	p->traits = pattern_traits(source);
	/* With these optimizations, the JIT of PCRE2 10.42 misses (?>\r+?)a in "\r\ra". */
	if (p->traits.has_atomic)
		p->options |= PCRE2_NO_START_OPTIMIZE;
	if (!(p->variants[AS_WRITTEN].code = compile(p, AS_WRITTEN, err))) {
		pattern_free(p);
		return NULL;
	}
	p->match = pcre2_match_data_create(1, NULL);
	p->limits = pcre2_match_context_create(NULL);
	if (!p->match || !p->limits)
		abort();
	pcre2_set_match_limit(p->limits, PATTERN_STEPS_MAX);
	pcre2_set_heap_limit(p->limits, HEAP_MAX / KIB);
	return p;
}

static int check_for_streams(struct pattern *p, struct error *err)
{
	const pcre2_code *code = p->variants[AS_WRITTEN].code;
	uint32_t lookbehind = 0;

	pcre2_pattern_info(code, PCRE2_INFO_MAXLOOKBEHIND, &lookbehind);
	if (lookbehind > PATTERN_LOOKBEHIND_MAX)
		return FAIL(err, ERR_BAD_PATTERN, "a lookbehind may have at most %d characters",
		            PATTERN_LOOKBEHIND_MAX);
	if (p->traits.skips_starts)
		return FAIL(err, ERR_BAD_PATTERN,
		            "a wait cannot use (*SKIP) or (*COMMIT); use a lookaround instead");
	if (pcre2_match(code, (PCRE2_SPTR) "", 0, 0, 0, p->match, p->limits) != PCRE2_ERROR_NOMATCH)
		return FAIL(
		        err, ERR_BAD_PATTERN,
		        "the pattern matches the empty string, so it would not wait for anything");
	return 0;
}

/* Unless a pattern names CR or LF, PCRE2's optimizations decide whether it tries a start between
 * the two. \sfoo needs that start. With ^, which matches there, it must be skipped. */
static void fix_crlf_starts(struct pattern *p)
{
	uint32_t names_newline = 0, first_type = 0;

	pcre2_pattern_info(p->variants[AS_WRITTEN].code, PCRE2_INFO_HASCRORLF, &names_newline);
	pcre2_pattern_info(p->variants[AS_WRITTEN].code, PCRE2_INFO_FIRSTCODETYPE, &first_type);
	p->skips_lf = first_type == FIRST_IS_LINE_START || (p->traits.has_caret && !names_newline);
	if (p->skips_lf || names_newline)
		return;
	buf_puts(&p->source, "\\E\\r{0}"); /* it names a CR and matches none */
	pcre2_code_free(p->variants[AS_WRITTEN].code);
	p->variants[AS_WRITTEN].code = NULL;
}

struct pattern *pattern_new(struct bytes source, struct error *err)
{
	struct pattern *p = pattern_new_for_lines(source, false, err);

	if (!p || check_for_streams(p, err) < 0) {
		pattern_free(p);
		return NULL;
	}
	fix_crlf_starts(p);
	return p;
}

void pattern_limit_cpu(struct pattern *p, int64_t cpu_ms)
{
	p->cpu_deadline_ms = clock_read_ms(CLOCK_THREAD_CPUTIME_ID) + cpu_ms;
}

void pattern_limit_steps(struct pattern *p, uint32_t steps, const atomic_bool *cancelled)
{
	pcre2_set_match_limit(p->limits, steps);
	p->cancelled = cancelled;
}

void pattern_release_stack(struct pattern *p)
{
	pcre2_jit_stack_assign(p->limits, NULL, NULL);
	pcre2_jit_stack_free(p->stack);
	p->stack = NULL;
}

/* Reading the CPU time is a system call, so it is done once per tick of the coarse clock. */
static bool must_stop(struct pattern *p)
{
	int64_t tick_ms = clock_read_ms(CLOCK_MONOTONIC_COARSE);

	if (p->cancelled && *p->cancelled)
		return true;
	if (!p->cpu_deadline_ms || tick_ms == p->tick_ms)
		return false;
	p->tick_ms = tick_ms;
	return clock_read_ms(CLOCK_THREAD_CPUTIME_ID) > p->cpu_deadline_ms;
}

static const pcre2_code *compiled_variant(struct pattern *p, unsigned variant, uint32_t jit_mode)
{
	pcre2_code **code = &p->variants[variant].code;

	if (!*code)
		*code = compile(p, variant, &(struct error){ 0 });
	if (*code && !(p->variants[variant].jit_modes & jit_mode))
		pcre2_jit_compile(*code, jit_mode);
	p->variants[variant].jit_modes |= jit_mode;
	return *code;
}

static size_t character_at(struct bytes text, size_t at)
{
	while (at < text.len && (text.ptr[at] & 0xc0) == 0x80)
		at++;
	return at;
}

static bool is_skipped(const struct pattern *p, struct bytes text, size_t start)
{
	return p->skips_lf && start && start < text.len && text.ptr[start] == '\n' &&
	       text.ptr[start - 1] == '\r';
}

/* One call of PCRE2. With PCRE2_PARTIAL_HARD it is undecided as soon as it looks at the end of the
 * text, so a match that it finds holds whatever follows. Without, the text is complete. */
static enum pattern_result match_once(struct pattern *p, const struct pattern_window *w,
                                      unsigned variant, uint32_t options, struct pattern_span *out)
{
	if (p->traits.has_origin && !w->at_origin)
		variant |= PAST_ORIGIN;
	const pcre2_code *code = compiled_variant(
	        p, variant,
	        options & PCRE2_PARTIAL_HARD ? PCRE2_JIT_PARTIAL_HARD : PCRE2_JIT_COMPLETE);

	if (!code || must_stop(p))
		return PATTERN_TOO_SLOW;
	pcre2_set_offset_limit(p->limits, w->last);
	int rc = pcre2_match(code, w->text.ptr, w->text.len, w->first, PCRE2_NO_UTF_CHECK | options,
	                     p->match, p->limits);

	if (rc == PCRE2_ERROR_JIT_STACKLIMIT && !p->stack &&
	    (p->stack = pcre2_jit_stack_create(32 * (size_t)KIB, JIT_STACK_MAX, NULL))) {
		pcre2_jit_stack_assign(p->limits, NULL, p->stack);
		return match_once(p, w, variant, options, out);
	}
	if (rc < 0)
		return rc == PCRE2_ERROR_NOMATCH   ? PATTERN_NONE
		       : rc == PCRE2_ERROR_PARTIAL ? PATTERN_UNDECIDED
		                                   : PATTERN_TOO_SLOW;
	const PCRE2_SIZE *found = pcre2_get_ovector_pointer(p->match);
	struct pattern_window rest = { .text = w->text,
		                       .first = pcre2_get_startchar(p->match) + 1,
		                       .last = w->last };

	if (is_skipped(p, w->text, rest.first - 1))
		return rest.first > rest.last ? PATTERN_NONE
		                              : match_once(p, &rest, variant, options, out);

	*out = (struct pattern_span){ MIN(found[0], found[1]), found[1] };
	return PATTERN_MATCH;
}

/* *span is a match at w->first if the text ends here. Find out whether there is a match whatever
 * follows. A greedy repeat runs to the end of the text even when less would do, as in \bfoo.* on
 * "foo bar". Made lazy, it stops early. */
static enum pattern_result confirm_match(struct pattern *p, const struct pattern_window *w,
                                         struct pattern_span *span)
{
	/* $ and \Z can look past a CRLF. */
	bool is_clear_of_end = !p->traits.looks_ahead && span->end + 2 < w->text.len;

	if (!p->traits.tests_end || (w->is_full && is_clear_of_end))
		return PATTERN_MATCH;
	enum pattern_result result = match_once(p, w, AS_WRITTEN, PCRE2_PARTIAL_HARD, span);

	if (result == PATTERN_UNDECIDED && !p->traits.needs_greed)
		result = match_once(p, w, LAZY, PCRE2_PARTIAL_HARD, span);
	return result;
}

/* A backreference or a lookahead counts as one step, however much text it reads. */
size_t pattern_starts_per_search(const struct pattern *p)
{
	return p->traits.refers_back || p->traits.looks_ahead ? FEW_STARTS : STARTS;
}

enum pattern_result pattern_find(struct pattern *p, const struct pattern_window *w,
                                 struct pattern_span *out)
{
	enum pattern_result result = match_once(p, w, AS_WRITTEN, PCRE2_PARTIAL_HARD, out);

	if (result != PATTERN_UNDECIDED)
		return result;
	/* One start is undecided. Go through the matches that there would be if the text ended. */
	for (struct pattern_window rest = *w; rest.first <= rest.last; rest.at_origin = false) {
		struct pattern_span span;
		enum pattern_result found = match_once(p, &rest, AS_WRITTEN, 0, &span);

		if (found == PATTERN_NONE)
			break;
		if (found == PATTERN_TOO_SLOW)
			return found;
		struct pattern_window one = rest;

		one.first = one.last = pcre2_get_startchar(p->match);
		one.at_origin &= one.first == rest.first;
		if (result == PATTERN_UNDECIDED)
			*out = span;
		result = PATTERN_MATCH_IF_END;
		found = confirm_match(p, &one, &span);
		if (found == PATTERN_MATCH)
			*out = span;
		if (found == PATTERN_MATCH || found == PATTERN_TOO_SLOW)
			return found;
		rest.first = character_at(w->text, one.first + 1);
	}
	return w->is_full ? PATTERN_NONE : result;
}

bool pattern_keeps_to_a_line(const struct pattern *p)
{
	return !p->traits.crosses_lines;
}

int pattern_find_in_line(struct pattern *p, struct bytes line, size_t *at)
{
	size_t starts = p->traits.skips_starts ? line.len
	                                       : LINE_STARTS_FACTOR * pattern_starts_per_search(p);
	size_t next = character_at(line, *at + starts + 1);
	struct pattern_window w = { line, *at, MIN(next - 1, line.len), .at_origin = !*at };
	struct pattern_span span;

	/* A repeat such as .* takes a step for each character that it gives back. */
	pcre2_set_match_limit(p->limits, (uint32_t)MIN(PATTERN_STEPS_MAX + line.len, UINT32_MAX));
	enum pattern_result result = match_once(p, &w, AS_WRITTEN, 0, &span);

	*at = result == PATTERN_MATCH ? span.start : next;
	return result == PATTERN_TOO_SLOW ? -1 : result == PATTERN_MATCH;
}
