#include "clients/surface/image.h"

#include "clients/common/screenshot.h"

static void add_base64(struct buf *out, struct bytes data)
{
	static const uint8_t DIGITS[] =
	        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

	for (size_t at = 0; at < data.len; at += 3) {
		size_t len = MIN(data.len - at, 3);
		uint32_t group = 0;

		for (size_t i = 0; i < 3; i++)
			group = group << 8 | (i < len ? data.ptr[at + i] : 0);
		for (size_t i = 0; i < 4; i++)
			buf_byte(out, i <= len ? DIGITS[group >> (18 - 6 * i) & 63] : '=');
	}
}

json_t *tool_screen_image(struct link *padi, value *args, struct error *err)
{
	AUTO(freep) char *id = value_strdup(args, "id");
	AUTO(freep) char *theme = value_strdup(args, "theme");
	AUTO(screenshot_free) struct screenshot screenshot = { 0 };
	AUTO(buf_free) struct buf data = { 0 };

	if (screenshot_take(padi, id, value_int(args, "lines", 0), theme, &screenshot, err) < 0)
		return NULL;
	add_base64(&data, buf_bytes(&screenshot.png));
	return json_pack("{s:s, s:I, s:I, s:s}", "mimeType", "image/png", "cols",
	                 (json_int_t)screenshot.cols, "rows", (json_int_t)screenshot.rows, "data",
	                 buf_str(&data));
}
