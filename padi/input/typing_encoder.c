#include "padi/input/typing_encoder.h"

#include <ctype.h>

#include "proto/keys/names.h"
#include "proto/lib/utf8.h"

static const char PASTE_START[] = "\33[200~", PASTE_END[] = "\33[201~";

static struct key_modes modes_of(const struct screen_head *head)
{
	return (struct key_modes){ head->modes & SCREEN_APP_CURSOR_KEYS, head->kitty_flags,
		                   head->modify_other_keys };
}

static int encode_key(value *key, struct key_modes modes, struct buf *out, struct error *err,
                      struct pack *details)
{
	AUTO(freep) char *name = value_strdup(key, NULL);

	if (!name || key_encode(name, modes, out, err) == 0)
		return 0;
	if (details)
		pack_str(details, "key", name);
	return -1;
}

static int encode_keys(value *args, struct key_modes modes, struct buf *out, struct error *err,
                       struct pack *details)
{
	value *keys = value_get(args, "keys");

	for (size_t i = 0; i < value_count(keys); i++)
		if (encode_key(value_at(keys, i), modes, out, err, details) < 0)
			return -1;
	return encode_key(value_get(args, "key"), modes, out, err, details);
}

static uint32_t utf16_unit(struct bytes text, size_t at, bool little_endian)
{
	return (uint32_t)text.ptr[at + little_endian] << 8 | text.ptr[at + !little_endian];
}

static void decode_utf16(struct bytes text, struct buf *out)
{
	bool little_endian = text.ptr[0] == 0xff;

	for (size_t at = 2; at + 1 < text.len; at += 2) {
		uint32_t code = utf16_unit(text, at, little_endian);
		uint32_t next = at + 3 < text.len ? utf16_unit(text, at + 2, little_endian) : 0;

		if (code >> 10 == 0x36 && next >> 10 == 0x37) {
			code = 0x10000 + ((code & 0x3ff) << 10 | (next & 0x3ff));
			at += 2;
		} else if (code >> 11 == 0x1b) {
			code = UTF8_REPLACEMENT;
		}
		size_t len = utf8_encode(code, buf_reserve(out, UTF8_MAX));
		out->len += len;
	}
}

void typing_make_plain(struct bytes document, struct buf *out)
{
	AUTO(buf_free) struct buf decoded = { 0 };

	if (bytes_start_with(document, "\xff\xfe") || bytes_start_with(document, "\xfe\xff")) {
		decode_utf16(document, &decoded);
		document = buf_bytes(&decoded);
	} else {
		document = utf8_skip_bom(document);
	}
	for (size_t i = 0; i < document.len; i++)
		if (document.ptr[i] && !bytes_start_with(bytes_skip(document, i), "\r\n"))
			buf_byte(out, document.ptr[i]);
}

void typing_make_prompt(value *args, struct buf *out)
{
	typing_make_plain(value_bytes(args, "text"), out);
	while (out->len && (out->ptr[out->len - 1] == '\n' || out->ptr[out->len - 1] == '\r'))
		out->len--;
}

int typing_check_prompt(value *args, struct error *err)
{
	AUTO(buf_free) struct buf prompt = { 0 };

	typing_make_prompt(args, &prompt);
	for (size_t i = 0; i < prompt.len; i++)
		if (!isspace(prompt.ptr[i]))
			return 0;
	return FAIL(err, ERR_TEXT_REFUSED, "the text is blank, so there is nothing to submit");
}

int typing_check(value *args, struct error *err, struct pack *details)
{
	value *text = value_get(args, "text");
	bool keys = value_count(value_get(args, "keys")) || value_get(args, "key");
	AUTO(buf_free) struct buf scratch = { 0 };

	if (text && keys)
		return FAIL(err, ERR_TEXT_AND_KEY,
		            "send text or a key, not both at once; `submit` adds Enter to text");
	if (text && !value_bytes(text, NULL).len)
		return FAIL(err, ERR_TEXT_REFUSED, "the text is empty");
	if (!text && !keys)
		return FAIL(err, ERR_NO_INPUT, "there is nothing to send: give text or a key");
	if (value_bool(args, "submit"))
		return text ? typing_check_prompt(args, err)
		            : FAIL(err, ERR_TEXT_AND_KEY, "submit goes with text, not with a key");
	return encode_keys(args, (struct key_modes){ 0 }, &scratch, err, details);
}

/* An end marker inside the text would end the paste early, so its ESC becomes the symbol U+241B. */
void typing_encode_paste(struct bytes text, struct buf *out)
{
	buf_puts(out, PASTE_START);
	for (const uint8_t *end;
	     (end = memmem(text.ptr, text.len, PASTE_END, strlen(PASTE_END)));) {
		buf_add(out, text.ptr, (size_t)(end - text.ptr));
		buf_puts(out, "␛");
		text = bytes_skip(text, (size_t)(end - text.ptr) + 1);
	}
	buf_add(out, text.ptr, text.len);
	buf_puts(out, PASTE_END);
}

static bool is_document(value *args)
{
	struct bytes text = value_bytes(args, "text");

	return value_bool(args, "document") || memchr(text.ptr, '\n', text.len);
}

bool typing_needs_modes(value *args)
{
	return !value_get(args, "text") || (is_document(args) && !value_get(args, "paste"));
}

/* Returns whether it is pasted. */
static bool encode_text(value *args, struct bytes text, const struct screen_head *head,
                        bool wants_paste, struct buf *out)
{
	bool pasted = value_get(args, "paste")
	                      ? value_bool(args, "paste")
	                      : wants_paste && head->modes & SCREEN_BRACKETED_PASTE;

	if (pasted)
		typing_encode_paste(text, out);
	else
		buf_add(out, text.ptr, text.len);
	return pasted;
}

int typing_encode(value *args, const struct screen_head *head, bool to_agent, struct buf *out,
                  bool *pasted_out, struct error *err)
{
	struct bytes text = value_bytes(args, "text");
	AUTO(buf_free) struct buf plain = { 0 };

	if (to_agent && value_bool(args, "document") && !value_get(args, "paste")) {
		typing_make_plain(text, &plain);
		text = buf_bytes(&plain);
	}
	*pasted_out = text.len && encode_text(args, text, head, is_document(args), out);
	return encode_keys(args, modes_of(head), out, err, NULL);
}

static bool has_controls(struct bytes text)
{
	for (size_t i = 0; i < text.len; i++)
		if (iscntrl(text.ptr[i]))
			return true;
	return false;
}

int typing_encode_prompt(value *args, const struct screen_head *head, bool to_agent,
                         struct buf *out, bool *pasted_out, struct error *err)
{
	AUTO(buf_free) struct buf prompt = { 0 };

	typing_make_prompt(args, &prompt);
	if (to_agent && !utf8_valid(buf_bytes(&prompt)))
		return FAIL(err, ERR_TEXT_REFUSED,
		            "the text is not UTF-8, so the agent would misread it; nothing was "
		            "sent. Save it as UTF-8, or convert it with iconv");
	/* To agents, Enter after a backslash is a line break. */
	if (to_agent && prompt.len && prompt.ptr[prompt.len - 1] == '\\')
		buf_byte(&prompt, ' ');
	*pasted_out =
	        encode_text(args, buf_bytes(&prompt), head, to_agent || is_document(args), out);
	if (to_agent && !*pasted_out && has_controls(buf_bytes(&prompt)))
		return FAIL(err, ERR_TEXT_REFUSED,
		            "the text cannot go as a paste, so the agent would take its line "
		            "breaks, tabs or control characters for keys; nothing was sent. Send "
		            "one plain line");
	return 0;
}

void typing_encode_key(const char *name, const struct screen_head *head, struct buf *out)
{
	struct error never;

	if (name[1])
		key_encode(name, modes_of(head), out, &never);
	else
		buf_byte(out, (uint8_t)*name);
}
