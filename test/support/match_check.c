#include "test/support/match_check.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "proto/lib/utf8.h"
#include "proto/screen/strip.h"
#include "proto/verbs/pattern.h"
#include "proto/verbs/pattern_syntax.h"

bool match_case_feed(const struct match_case *c, size_t max_piece, uint64_t seed,
                     struct matcher_result *out)
{
	struct matcher_limits limits = { .cpu_ms = 5000, .steps = PATTERN_STEPS_MAX };
	struct matcher *m = matcher_new(bytes_of(c->pattern), c->since, &(struct error){ 0 });
	bool fed = m;

	for (size_t at = 0, len; fed && at < c->output.len; at += len) {
		seed = seed * 6364136223846793005U + 1442695040888963407U;
		len = max_piece ? 1 + (seed >> 33) % max_piece : c->output.len;
		len = MIN(len, c->output.len - at);
		fed = matcher_feed(m, at, (struct bytes){ c->output.ptr + at, len }, &limits);
	}
	if (fed)
		*out = matcher_result(m);
	matcher_free(m);
	return fed;
}

/* Whether these bytes are a lead byte with fewer continuation bytes than it calls for. */
static bool is_unfinished(struct bytes rest)
{
	uint8_t lead = rest.ptr[0];
	bool is_short =
	        lead >= 0xc2 && lead <= 0xf4 && rest.len < 2U + (lead >= 0xe0) + (lead >= 0xf0);

	for (size_t i = 1; is_short && i < rest.len; i++)
		is_short = (rest.ptr[i] & 0xc0) == 0x80;
	return is_short;
}

static void make_view(struct bytes output, bool stripped, struct buf *out)
{
	AUTO(buf_free) struct buf text = { 0 };
	enum strip_state state = STRIP_TEXT;
	uint32_t code;

	if (stripped) {
		strip_escapes(&state, output, &text);
		output = buf_bytes(&text);
	}
	while (output.len && !is_unfinished(output)) {
		size_t size = utf8_decode(output, &code);

		buf_add(out, size ? (const char *)output.ptr : "\x1a", MAX(size, 1));
		output = bytes_skip(output, MAX(size, 1));
	}
}

/* PCRE2's result, from its interpreter. */
static int match_whole(const struct match_case *c, bool stripped)
{
	AUTO(buf_free) struct buf before = { 0 }, text = { 0 };
	pcre2_compile_context *context = pcre2_compile_context_create(NULL);
	pcre2_match_data *data = pcre2_match_data_create(1, NULL);
	PCRE2_SIZE at;
	int rc;

	make_view((struct bytes){ c->output.ptr, c->since }, stripped, &before);
	make_view(c->output, stripped, &text);
	pcre2_set_newline(context, PCRE2_NEWLINE_ANYCRLF);
	pcre2_set_compile_extra_options(context, PCRE2_EXTRA_ALT_BSUX);
	struct pattern_traits traits = pattern_traits(bytes_of(c->pattern));
	/* Naming a CR makes PCRE2 try the LF of each CRLF as a start, as a wait does but for ^. */
	AUTO(freep)
	char *source = xasprintf("%s%s", c->pattern, traits.has_caret ? "" : "\\E\\r{0}");
	pcre2_code *code = pcre2_compile((PCRE2_SPTR)source, PCRE2_ZERO_TERMINATED,
	                                 PCRE2_UTF | PCRE2_MULTILINE | PCRE2_ALT_CIRCUMFLEX |
	                                         PCRE2_ALLOW_EMPTY_CLASS |
	                                         (traits.has_atomic ? PCRE2_NO_START_OPTIMIZE : 0),
	                                 &rc, &at, context);

	rc = pcre2_match(code, buf_bytes(&text).ptr, text.len, before.len, 0, data, NULL);
	/* PCRE2 always tries the start that it is given, though it may skip such an LF elsewhere.
	 */
	if (rc >= 0 && pcre2_get_startchar(data) == before.len && before.len &&
	    starts_with(buf_str(&text) + before.len - 1, "\r\n"))
		rc = PCRE2_ERROR_BADOFFSET;
	pcre2_code_free(code);
	pcre2_match_data_free(data);
	pcre2_compile_context_free(context);
	return rc;
}

const char *match_case_check(const struct match_case *c, size_t max_piece, uint64_t seed)
{
	struct matcher_result whole = { 0 }, cut = { 0 };
	bool fed = match_case_feed(c, 0, 0, &whole) && match_case_feed(c, max_piece, seed, &cut);
	AUTO(freep) char *whole_line = whole.line, *cut_line = cut.line;

	if (!fed || c->since >= c->output.len)
		return NULL;
	if (whole.state != cut.state)
		return "the cuts changed whether it matches";
	if (whole_line && cut_line && !streq(whole_line, cut_line))
		return "the cuts changed the line";
	int stripped = match_whole(c, true), raw = match_whole(c, false);

	if ((stripped >= 0 || raw >= 0) && whole.state == MATCHER_NONE)
		return "it missed a match";
	if (stripped == PCRE2_ERROR_NOMATCH && raw == PCRE2_ERROR_NOMATCH &&
	    whole.state != MATCHER_NONE)
		return "it found a match that the whole text does not have";
	return NULL;
}
