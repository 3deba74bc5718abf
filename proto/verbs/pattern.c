#include "proto/verbs/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <ctype.h>
#include <pcre2.h>

#include "proto/base/clock.h"
#include "proto/base/utf8.h"
#include "proto/verbs/verbs.h"

enum { MATCH_STEPS_MAX = 1000000, JIT_STACK_MAX = MIB, HEAP_MAX = 16 * MIB };
enum { SUB = 0x1a, STRIDE = 64 };
/* PCRE2 counts its steps afresh at each start, so a search is made in steps of a few starts. */
enum { STREAM_STEP_STARTS = 128, STEP_STARTS = 1024, STEP_REACH = 16 * KIB };

struct pattern {
	pcre2_code *code;
	pcre2_match_data *match;
	pcre2_match_context *limits;
	pcre2_jit_stack *stack; /* once compiled to machine code */
	bool keeps_to_a_line;
	struct buf mended;
	int64_t tick_ms, cpu_deadline_ms;
};

void pattern_free(struct pattern *p)
{
	if (!p)
		return;
	pcre2_code_free(p->code);
	pcre2_match_data_free(p->match);
	pcre2_match_context_free(p->limits);
	pcre2_jit_stack_free(p->stack);
	buf_free(&p->mended);
	free(p);
}

static void prepare(struct pattern *p)
{
	if (p->stack)
		return;
	pcre2_jit_compile(p->code, PCRE2_JIT_COMPLETE);
	p->stack = pcre2_jit_stack_create(32 * (size_t)KIB, JIT_STACK_MAX, NULL);
	pcre2_jit_stack_assign(p->limits, NULL, p->stack);
}

/* These two have no branches, so that the compiler makes vector code of them. */
static bool stride_is_ascii(const uint8_t *text)
{
	uint8_t bits = 0;

	for (int i = 0; i < STRIDE; i++)
		bits |= text[i];
	return bits < 0x80;
}

/* Whether each byte suits the three before it. The last character may be unfinished. */
static bool stride_is_utf8(const uint8_t *text)
{
	uint8_t bad = 0;

	for (int i = 0; i < STRIDE; i++) {
		uint8_t byte = text[i], before = text[i - 1];
		uint8_t due = (before >= 0xc0) | (text[i - 2] >= 0xe0) | (text[i - 3] >= 0xf0);

		bad |= (due ^ ((byte & 0xc0) == 0x80)) | ((byte & 0xfe) == 0xc0) | (byte > 0xf4) |
		       ((before == 0xe0) & (byte < 0xa0)) | ((before == 0xed) & (byte > 0x9f)) |
		       ((before == 0xf0) & (byte < 0x90)) | ((before == 0xf4) & (byte > 0x8f));
	}
	return !bad;
}

/* How much is certainly whole characters, from the start of one that is not among the first. */
static size_t sound_length(const uint8_t *text)
{
	size_t len = STRIDE - 1;

	if (stride_is_ascii(text))
		return STRIDE;
	if (!stride_is_utf8(text))
		return 0;
	while ((text[len] & 0xc0) == 0x80)
		len--;
	return len;
}

/* PCRE2_MATCH_INVALID_UTF would spare us this, but before PCRE2 10.43 it keeps \S, \W and \D from
 * matching anything but ASCII. */
void pattern_mend(uint8_t *text, size_t len)
{
	uint32_t code;

	for (size_t at = 0; at < len;) {
		size_t sound = at >= UTF8_MAX && len - at >= STRIDE ? sound_length(text + at) : 0;

		at += sound;
		for (size_t stop = MIN(at + STRIDE, len); !sound && at < stop;) {
			size_t size = utf8_decode((struct bytes){ text + at, len - at }, &code);

			if (!size)
				text[at] = SUB;
			at += MAX(size, 1);
		}
	}
}

/* Without what may be the start of a character that is still to come. */
static struct bytes mended_copy(struct pattern *p, struct bytes text)
{
	size_t len = text.len;

	p->mended.len = 0;
	buf_add(&p->mended, text.ptr, len);
	if (len)
		pattern_mend(p->mended.ptr, len);
	while (len && text.len - len < UTF8_MAX - 1 && p->mended.ptr[len - 1] != text.ptr[len - 1])
		len--;
	p->mended.len = len;
	return buf_bytes(&p->mended);
}

void pattern_allow(struct pattern *p, int64_t cpu_ms)
{
	p->cpu_deadline_ms = clock_read_ms(CLOCK_THREAD_CPUTIME_ID) + cpu_ms;
}

/* Reading the CPU time is a system call, so that is done once a tick. */
static bool is_out_of_time(struct pattern *p)
{
	int64_t tick_ms = clock_read_ms(CLOCK_MONOTONIC_COARSE);

	if (!p->cpu_deadline_ms || tick_ms == p->tick_ms)
		return false;
	p->tick_ms = tick_ms;
	return clock_read_ms(CLOCK_THREAD_CPUTIME_ID) > p->cpu_deadline_ms;
}

static size_t character_at(struct bytes text, size_t at)
{
	while (at < text.len && (text.ptr[at] & 0xc0) == 0x80)
		at++;
	return MIN(at, text.len);
}

/* Try each start from *at to last_start. Returns as pattern_find_in_line does. */
static int step(struct pattern *p, struct bytes text, size_t last_start, uint32_t options,
                size_t *at)
{
	if (is_out_of_time(p))
		return -1;
	pcre2_set_offset_limit(p->limits, last_start);
	int rc = pcre2_match(p->code, text.ptr, text.len, *at, PCRE2_NO_UTF_CHECK | options,
	                     p->match, p->limits);
	if (rc == PCRE2_ERROR_NOMATCH) {
		*at = last_start + (last_start == text.len);
		return 0;
	}
	if (rc < 0)
		return -1;
	*at = MIN(pcre2_get_ovector_pointer(p->match)[0], text.len);
	return 1;
}

int pattern_find(struct pattern *p, struct bytes text, bool continued, size_t *start_out)
{
	size_t at = 0;
	int found = 0;

	if (text.len)
		prepare(p);
	text = mended_copy(p, text);
	while (!found && at <= text.len)
		found = step(p, text, character_at(text, at + STREAM_STEP_STARTS),
		             continued ? PCRE2_NOTBOL : 0, &at);
	if (found > 0)
		*start_out = at;
	return found;
}

static pcre2_code *compile(struct bytes source, uint32_t options, struct error *err)
{
	pcre2_compile_context *context = pcre2_compile_context_create(NULL);
	PCRE2_UCHAR why[120];
	PCRE2_SIZE at;
	int rc;

	if (!context)
		abort();
	pcre2_set_newline(context, PCRE2_NEWLINE_ANYCRLF);
	/* JavaScript's \uXXXX, \u{X} and [^]. */
	pcre2_set_compile_extra_options(context, PCRE2_EXTRA_ALT_BSUX);
	pcre2_code *code =
	        pcre2_compile(source.ptr, source.len,
	                      PCRE2_UTF | PCRE2_NEVER_BACKSLASH_C | PCRE2_MULTILINE |
	                              PCRE2_ALLOW_EMPTY_CLASS | PCRE2_USE_OFFSET_LIMIT | options,
	                      &rc, &at, context);
	pcre2_compile_context_free(context);
	if (!code) {
		pcre2_get_error_message(rc, why, sizeof why);
		error_set(err, "bad-pattern", "invalid pattern: %s, at offset %zu", why, at);
	}
	return code;
}

static struct pattern *make(struct bytes source, uint32_t options, struct error *err)
{
	if (!source.len || source.len > VERB_PATTERN_MAX) {
		error_set(err, "bad-pattern", "the pattern must have 1 to %d bytes",
		          VERB_PATTERN_MAX);
		return NULL;
	}
	pcre2_code *code = compile(source, options, err);
	if (!code)
		return NULL;

	struct pattern *p = xcalloc(1, sizeof *p);
	p->code = code;
	p->match = pcre2_match_data_create(1, NULL);
	p->limits = pcre2_match_context_create(NULL);
	if (!p->match || !p->limits)
		abort();
	pcre2_set_match_limit(p->limits, MATCH_STEPS_MAX);
	pcre2_set_heap_limit(p->limits, HEAP_MAX / KIB);
	return p;
}

struct pattern *pattern_new(struct bytes source, struct error *err)
{
	struct pattern *p = make(source, 0, err);
	size_t start;

	if (p && pattern_find(p, bytes_of(""), false, &start)) {
		error_set(
		        err, "bad-pattern",
		        "the pattern matches the empty string, so it would not wait for anything");
		pattern_free(p);
		return NULL;
	}
	return p;
}

/* Errs towards false: it allows literal text, plain classes and groups, repeats and anchors. */
static bool keeps_to_a_line(struct bytes source)
{
	if (memmem(source.ptr, source.len, "\\b-",
	           strlen("\\b-"))) /* in a class, from a backspace on */
		return false;
	for (size_t i = 0; i < source.len; i++) {
		int c = source.ptr[i], next = i + 1 < source.len ? source.ptr[i + 1] : ' ';
		bool plain_group = i + 2 < source.len && source.ptr[i + 2] == ':' && next == '?';

		if (c < ' ' || next < ' ' || (c == '[' && strchr("^:", next)) ||
		    (c == '(' && strchr("?*", next) && !plain_group) ||
		    (c == '\\' && isalnum(next) && !strchr("dwbBS", next)))
			return false;
		i += c == '\\';
	}
	return true;
}

struct pattern *pattern_new_for_lines(struct bytes source, bool ignore_case, struct error *err)
{
	struct pattern *p =
	        make(source, PCRE2_ALT_CIRCUMFLEX | (ignore_case ? PCRE2_CASELESS : 0), err);

	if (p)
		p->keeps_to_a_line = keeps_to_a_line(source);
	return p;
}

bool pattern_keeps_to_a_line(const struct pattern *p)
{
	return p->keeps_to_a_line;
}

int pattern_find_in_line(struct pattern *p, struct bytes line, size_t *at)
{
	size_t last_start = character_at(line, *at + STEP_STARTS);
	size_t end = character_at(line, last_start + STEP_REACH);

	prepare(p);
	return step(p, (struct bytes){ line.ptr, end }, last_start,
	            end < line.len ? PCRE2_NOTEOL : 0, at);
}
