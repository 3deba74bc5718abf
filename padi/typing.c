#include "padi/typing.h"

#include "proto/keys/names.h"

static const char PASTE_START[] = "\33[200~", PASTE_END[] = "\33[201~";

static int encode_keys(value *keys, struct key_modes modes, struct buf *out, struct error *err)
{
	for (size_t i = 0; i < value_count(keys); i++) {
		AUTO(freep) char *name = value_strdup(value_at(keys, i), NULL);

		if (key_encode(name, modes, out, err) < 0)
			return -1;
	}
	return 0;
}

int typing_check(value *args, struct error *err)
{
	value *text = value_get(args, "text"), *keys = value_get(args, "keys");
	AUTO(buf_free) struct buf scratch = { 0 };

	if (text && value_count(keys))
		return FAIL(err, "text-and-key", "send text or keys, not both at once");
	if (text && !value_bytes(text, NULL).len)
		return FAIL(err, "text-refused", "the text is empty");
	if (!text && !value_count(keys))
		return FAIL(err, "no-input", "there is nothing to send");
	return encode_keys(keys, (struct key_modes){ 0 }, &scratch, err);
}

/* An end marker in the text has its ESC replaced by the picture of one. */
static void encode_paste(struct bytes text, struct buf *out)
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

int typing_encode(value *args, const struct screen_head *head, struct buf *out, bool *pasted_out,
                  struct error *err)
{
	struct key_modes modes = { head->modes & SCREEN_APP_CURSOR_KEYS, head->kitty_flags,
		                   head->modify_other_keys };
	struct bytes text = value_bytes(args, "text");

	*pasted_out =
	        text.len && (value_get(args, "paste")
	                             ? value_bool(args, "paste")
	                             : is_document(args) && head->modes & SCREEN_BRACKETED_PASTE);
	if (*pasted_out)
		encode_paste(text, out);
	else
		buf_add(out, text.ptr, text.len);
	return encode_keys(value_get(args, "keys"), modes, out, err);
}
