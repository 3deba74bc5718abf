#include "clients/cli/viewer/keyboard.h"

#include "proto/lib/clock.h"

/* A person does not type three bytes of a sequence at once, so the rest is worth waiting for. */
enum { AMBIGUOUS_BYTES = 2, AMBIGUOUS_MS = 25 };
#define SEQUENCE_MS ((int)clock_env_ms("KOLU_TEST_KEY_SEQUENCE_MS", 1000))

enum { CONTROL_C = 3 };

void keyboard_free(struct keyboard *k)
{
	buf_free(&k->unfinished);
	buf_free(&k->held);
	buf_free(&k->theme_report);
}

static void append(struct buf *out, struct bytes text)
{
	buf_add(out, text.ptr, text.len);
}

static void note_typed(struct keyboard *k, struct key_token token)
{
	k->interrupted = token.character == CONTROL_C;
	k->mid_line = !k->escapes_anywhere && !k->interrupted && token.character != '\r' &&
	              token.character != '\n';
}

static void take_after_escape(struct keyboard *k, struct key_token token, struct buf *out)
{
	k->wants_detach |= token.character == '.';
	k->wants_help |= token.character == '?';
	if (token.character != '.' && token.character != '?') {
		append(out, buf_bytes(&k->held));
		if (token.character != (uint32_t)k->escape)
			append(out, token.text);
		note_typed(k, token);
	}
	k->held.len = 0;
}

static bool is_theme_report(struct bytes text)
{
	return bytes_equal(text, bytes_of("\33[?997;1n")) ||
	       bytes_equal(text, bytes_of("\33[?997;2n"));
}

static bool is_escape(const struct keyboard *k, struct key_token token)
{
	return k->escape && !k->mid_line && token.character == (uint32_t)k->escape;
}

static void take(struct keyboard *k, struct key_token token, struct buf *out)
{
	bool typed = token.kind == TOKEN_KEY || token.kind == TOKEN_PASTE;

	if (token.kind != TOKEN_PASTE && probe_take(&k->probe, token.text))
		return;
	if (token.kind == TOKEN_REPLY && is_theme_report(token.text)) {
		k->theme_report.len = 0;
		append(&k->theme_report, token.text);
		return;
	}
	k->pressed |= typed;
	if (k->held.len && typed) {
		take_after_escape(k, token, out);
	} else if (k->held.len ? token.kind == TOKEN_RELEASE : typed && is_escape(k, token)) {
		append(&k->held, token.text);
	} else {
		append(out, token.text);
		if (typed)
			note_typed(k, token);
	}
}

void keyboard_feed(struct keyboard *k, struct bytes in, struct buf *out)
{
	append(&k->unfinished, in);
	struct bytes rest = buf_bytes(&k->unfinished);
	while (rest.len && !k->wants_detach) {
		struct key_token token = tokenizer_next(&k->tokenizer, rest);

		if (token.kind == TOKEN_PARTIAL)
			break;
		take(k, token, out);
		rest = bytes_skip(rest, token.text.len);
	}
	buf_drop(&k->unfinished, k->unfinished.len - (k->wants_detach ? 0 : rest.len));
}

int keyboard_timeout_ms(const struct keyboard *k, bool probe_is_recent)
{
	if (!k->unfinished.len)
		return -1;
	if (k->unfinished.len > AMBIGUOUS_BYTES)
		return k->probe.unanswered ? SEQUENCE_MS : AMBIGUOUS_MS;
	return k->probe.unanswered && probe_is_recent ? AMBIGUOUS_MS : 0;
}

void keyboard_flush(struct keyboard *k, struct buf *out)
{
	if (k->unfinished.len)
		take(k, (struct key_token){ TOKEN_KEY, buf_bytes(&k->unfinished), 0 }, out);
	k->unfinished.len = 0;
}
