#include "clients/cli/viewer/keyboard.h"

#include "proto/lib/clock.h"

/* A person does not type three bytes of a sequence at once, so the rest is worth waiting for. */
enum { AMBIGUOUS_BYTES = 2, AMBIGUOUS_MS = 25, ESCAPE_MS = 10 };
#define SEQUENCE_MS ((int)clock_env_ms("KOLU_TEST_KEY_SEQUENCE_MS", 1000))

void keyboard_free(struct keyboard *k)
{
	buf_free(&k->unfinished);
	buf_free(&k->theme_report);
}

static bool is_theme_report(struct bytes text)
{
	return bytes_equal(text, bytes_of("\33[?997;1n")) ||
	       bytes_equal(text, bytes_of("\33[?997;2n"));
}

static void take(struct keyboard *k, struct key_token token, struct buf *out)
{
	if (token.kind != TOKEN_PASTE && probe_take(&k->probe, token.text))
		return;
	if (token.kind == TOKEN_REPLY && is_theme_report(token.text)) {
		out = &k->theme_report;
		out->len = 0;
	}
	buf_add(out, token.text.ptr, token.text.len);
}

void keyboard_feed(struct keyboard *k, struct bytes in, struct buf *out)
{
	buf_add(&k->unfinished, in.ptr, in.len);
	struct bytes rest = buf_bytes(&k->unfinished);

	while (rest.len) {
		struct key_token token = tokenizer_next(&k->tokenizer, rest);

		if (token.kind == TOKEN_PARTIAL)
			break;
		take(k, token, out);
		rest = bytes_skip(rest, token.text.len);
	}
	buf_drop(&k->unfinished, k->unfinished.len - rest.len);
}

int keyboard_timeout_ms(const struct keyboard *k, bool probe_is_recent)
{
	if (!k->unfinished.len)
		return -1;
	if (k->unfinished.len > AMBIGUOUS_BYTES)
		return k->probe.unanswered || k->needs_whole_keys ? SEQUENCE_MS : AMBIGUOUS_MS;
	return k->probe.unanswered && probe_is_recent ? AMBIGUOUS_MS
	       : k->needs_whole_keys                  ? ESCAPE_MS
	                                              : 0;
}

void keyboard_flush(struct keyboard *k, struct buf *out)
{
	buf_add(out, k->unfinished.ptr, k->unfinished.len);
	k->unfinished.len = 0;
}
