#include "clients/cli/viewer/control_key.h"

void control_key_free(struct control_key *c)
{
	buf_free(&c->held);
}

struct key_token control_key_peek(const struct control_key *c, struct bytes typed,
                                  struct tokenizer *tokenizer)
{
	*tokenizer = c->tokenizer;
	struct key_token token = tokenizer_next(tokenizer, typed);

	if (token.kind == TOKEN_PARTIAL)
		token.kind = TOKEN_KEY;
	/* Escape just before the control key looks like one key with Alt. */
	if (token.kind == TOKEN_KEY && token.text.len == 2 && token.text.ptr[0] == KEY_ESCAPE &&
	    c->key.modifiers == CHORD_CONTROL &&
	    chord_equal(chord_of_token(token),
	                (struct chord){ c->key.code, CHORD_CONTROL | CHORD_ALT }))
		token.text.len = 1;
	return token;
}

void control_key_note_taken(struct control_key *c, struct key_token token)
{
	c->held.len = 0;
	c->drops_releases = true;
	c->taken[1] = c->taken[0];
	c->taken[0] = chord_of_token(token);
}

/* The modifiers may have been let go first, so only the keys are compared. */
static bool is_ours(struct control_key *c, struct key_token release)
{
	uint32_t code = chord_of_token(release).code;

	for (size_t i = 0; code && i < COUNT(c->taken); i++) {
		if (c->taken[i].code == code) {
			c->taken[i].code = 0;
			return true;
		}
	}
	return c->drops_releases && !c->held.len;
}

static enum key_use pass(struct control_key *c, struct key_token token, struct buf *out)
{
	if (key_token_is_human(token) || token.kind == TOKEN_RELEASE) {
		buf_add(out, c->held.ptr, c->held.len);
		c->held.len = 0;
		c->is_pending = c->drops_releases = false;
	}
	buf_add(out, token.text.ptr, token.text.len);
	return KEY_PASSED;
}

static enum key_use take_key(struct control_key *c, struct key_token token, struct buf *out)
{
	struct chord key = chord_of_token(token);
	bool is_control_key = chord_equal(key, c->key), was_pending = c->is_pending;

	if (chord_is_repeat(token) && c->drops_releases && chord_equal(key, c->taken[0]) &&
	    is_control_key)
		return KEY_USED;
	if (is_control_key == was_pending) {
		for (size_t i = 0; i < COUNT(c->taken); i++)
			if (c->taken[i].code == key.code)
				c->taken[i].code = 0;
		return pass(c, token, out);
	}
	control_key_note_taken(c, token);
	c->is_pending = is_control_key;
	return was_pending ? KEY_COMMAND : KEY_USED;
}

enum key_use control_key_take(struct control_key *c, struct key_token token, struct buf *out)
{
	if (!c->key.code)
		return pass(c, token, out);
	if (token.kind == TOKEN_KEY)
		return take_key(c, token, out);
	if (token.kind == TOKEN_MODIFIER) {
		if (!chord_is_repeat(token))
			buf_add(&c->held, token.text.ptr, token.text.len);
		return KEY_USED;
	}
	if (token.kind == TOKEN_RELEASE && c->is_pending)
		c->held.len = 0;
	if (token.kind == TOKEN_RELEASE && (is_ours(c, token) || c->is_pending))
		return KEY_USED;
	return pass(c, token, out);
}
