#include "proto/keys/typed_line.h"

#include "proto/screen/strip.h"
#include "proto/store/reader.h"

enum { ESC = 0x1b, DELETE = 0x7f, ECHO_BYTES = 16 * KIB, SCRIPT_BYTES_MAX = 16 * KIB };
#define CONTROL(letter) ((letter)&0x1f)

enum effect {
	EFFECT_NONE,
	EFFECT_CHARACTER,
	EFFECT_TEXT, /* of an unknown length */
	EFFECT_MOVE,
	EFFECT_ERASE,
	EFFECT_ESCAPE,
	EFFECT_ERASE_ALL,
	EFFECT_ABANDON,
	EFFECT_ENTER,
};

/* Of the keys that type no character, Up recalls a line, and Enter or a letter with a modifier may
 * insert anything. */
static enum effect effect_of_sequence(struct bytes key)
{
	uint8_t final = key.ptr[key.len - 1];
	uint32_t code = key_token_parameter(key, 0, 0, 0);

	if (key.len < 3 || final == 'A' || final == 'u' || (final == '~' && code == 27))
		return EFFECT_TEXT;
	return EFFECT_MOVE;
}

static enum effect effect_of(struct key_token token)
{
	if (token.kind == TOKEN_PASTE)
		return EFFECT_TEXT;
	if (token.kind == TOKEN_PARTIAL && token.text.len == 1)
		return EFFECT_ESCAPE;
	if (token.kind != TOKEN_KEY)
		return EFFECT_NONE;
	switch (token.character) {
	case 0:
		return effect_of_sequence(token.text);
	case '\r': /* with Shift it is a line break */
		return token.text.len == 1 ||
		                       (key_token_parameter(token.text, 1, 0, 1) - 1) % 2 == 0
		               ? EFFECT_ENTER
		               : EFFECT_CHARACTER;
	case CONTROL('c'):
		return EFFECT_ABANDON;
	case CONTROL('u'):
		return EFFECT_ERASE_ALL;
	case CONTROL('h'):
	case DELETE:
		return EFFECT_ERASE;
	case CONTROL('p'):
	case CONTROL('r'):
	case CONTROL('v'):
	case CONTROL('y'):
	case '\n':
	case '\t':
		return EFFECT_TEXT;
	case ESC:
		return EFFECT_ESCAPE;
	case CONTROL('l'):
		return EFFECT_NONE;
	default:
		return token.character < ' ' ? EFFECT_MOVE : EFFECT_CHARACTER;
	}
}

static void clear_line(struct store_line *line)
{
	line->human_characters = line->script_text = line->uncounted = line->escaped = 0;
}

bool typed_line_prompt_is_empty(const struct store *store, const struct screen_head *head)
{
	uint64_t from = head->metadata[SCREEN_MARK_INPUT].offset;
	AUTO(buf_free) struct buf output = { 0 }, text = { 0 };
	enum strip_state state = STRIP_TEXT;

	if (from < head->metadata[SCREEN_MARK_PROMPT].offset ||
	    !store_read_output_at(store, from, ECHO_BYTES, &output))
		return false;
	strip_escapes(&state, buf_bytes(&output), &text);
	return strspn(buf_str(&text), " \r\n") == text.len;
}

struct store_line typed_line_current(const struct store *store, const struct screen_head *head)
{
	struct store_line line = store->line;
	uint64_t started = head->metadata[SCREEN_MARK_OUTPUT].offset,
	         finished = head->metadata[SCREEN_MARK_FINISHED].offset;

	if ((line.human_characters || line.script_text || line.escaped) && started <= finished &&
	    line.typed_offset < finished && typed_line_prompt_is_empty(store, head))
		clear_line(&line);
	return line;
}

static void apply(struct store_line *line, enum effect effect, struct keystroke stroke)
{
	line->typist = stroke.typist;
	line->typed_offset = stroke.offset;
	line->typed_ms = stroke.ms;
	line->held = false;
	switch (effect) {
	case EFFECT_NONE:
		break;
	case EFFECT_CHARACTER:
	case EFFECT_TEXT:
		line->uncounted |= effect == EFFECT_TEXT || stroke.typist;
		if (stroke.typist)
			line->script_text = true;
		else if (line->human_characters < UINT32_MAX)
			line->human_characters++;
		break;
	case EFFECT_MOVE:
		line->uncounted |= line->human_characters > 0;
		break;
	case EFFECT_ERASE:
		if (line->human_characters && !line->uncounted)
			line->human_characters--;
		break;
	case EFFECT_ESCAPE:
		line->escaped = true;
		break;
	case EFFECT_ERASE_ALL:
		line->human_characters = line->script_text = line->uncounted = 0;
		break;
	case EFFECT_ABANDON:
		clear_line(line);
		break;
	case EFFECT_ENTER:
		clear_line(line);
		line->entered_offset = stroke.offset;
		line->entered_ms = stroke.ms;
		break;
	}
}

void typed_line_update(struct store_line *line, struct key_token token, struct keystroke stroke)
{
	if (key_token_is_human(token) && token.kind != TOKEN_CLICK && token.kind != TOKEN_MODIFIER)
		apply(line, effect_of(token), stroke);
}

void typed_line_update_script(struct store_line *line, struct bytes data, struct keystroke stroke)
{
	struct tokenizer tokenizer = { 0 };

	if (data.len > SCRIPT_BYTES_MAX) {
		apply(line, EFFECT_TEXT, stroke);
		data = bytes_skip(data, data.len - 1);
	}
	while (data.len) {
		struct key_token token = tokenizer_next(&tokenizer, data);

		apply(line, effect_of(token), stroke);
		data = bytes_skip(data, token.text.len);
	}
}
