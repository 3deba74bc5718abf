#include "kaval/wake_prelude.h"

#include "kaval/emulator.h"
#include "proto/lib/utf8.h"
#include "proto/screen/render.h"

static void add_lines(struct bytes text, struct buf *out)
{
	for (const uint8_t *end; (end = memchr(text.ptr, '\n', text.len));) {
		buf_add(out, text.ptr, (size_t)(end - text.ptr));
		buf_puts(out, "\r\n");
		text = bytes_skip(text, (size_t)(end - text.ptr) + 1);
	}
}

static void add_visible(struct bytes image, struct buf *out)
{
	struct render_options options = {
		.viewport = true, .ansi = true, .join = true, .tail = SCREEN_ROWS_MAX
	};
	AUTO(buf_free) struct buf text = { 0 };
	size_t lines;

	if (screen_render(image, bytes_of(""), options, &text, &lines) == 0)
		add_lines(buf_bytes(&text), out);
}

static void ignore_clear(void *context UNUSED, bool in_frame UNUSED)
{
}

static void ignore_reply(void *context UNUSED, uint64_t end UNUSED, struct bytes answer UNUSED)
{
}

static void ignore_range(void *context UNUSED, uint64_t start UNUSED, uint64_t end UNUSED)
{
}

static uint8_t *reserve_row(void *context, size_t max)
{
	return buf_reserve(context, max);
}

static void ignore(void *context UNUSED)
{
}

static bool pop_nothing(void *context UNUSED, struct bytes *row UNUSED)
{
	return false;
}

/* Only kaval/vt can read the main screen while the alternate one is shown. */
static void add_covered_main_screen(struct bytes image, struct buf *out)
{
	AUTO(buf_free) struct buf row = { 0 };
	const struct vt_host callbacks = {
		&row, ignore_reply, ignore_range, reserve_row, ignore, pop_nothing, ignore_clear,
	};
	struct vt *vt;

	if (vt_load(&callbacks, image, &vt) < 0)
		return;
	AUTO(freep) uint8_t *revealed = xcalloc(1, SCREEN_IMAGE_MAX);
	vt_skip(vt, 0);
	vt_feed(vt, bytes_of("\33[?1049l"), false, NULL);
	add_visible((struct bytes){ revealed, vt_save(vt, revealed) }, out);
	vt_free(vt);
}

static void add_screen_and_notice(value *args, struct buf *out)
{
	struct bytes image = value_bytes(args, "preludeImage"),
	             notice = value_bytes(args, "preludeNotice");
	struct screen_head head;

	if (screen_head_read(image, &head) == 0 && head.modes & SCREEN_ALTERNATE)
		add_covered_main_screen(image, out);
	add_visible(image, out);
	if (!notice.len)
		return;
	buf_puts(out, "\33[2m[kolu: ");
	utf8_printable(out, notice);
	buf_puts(out, "]\33[m\r\n");
}

void wake_prelude_draw(value *args, struct store *store)
{
	struct bytes prelude = value_bytes(args, "prelude");
	size_t settled_len = MIN((size_t)value_int(args, "preludeSettled", 0), prelude.len);
	AUTO(buf_free) struct buf settled = { 0 }, rest = { 0 };

	add_lines((struct bytes){ prelude.ptr, settled_len }, &settled);
	add_lines(bytes_skip(prelude, settled_len), &rest);
	add_screen_and_notice(args, &rest);
	struct emulator_seed seed = {
		.settled = buf_bytes(&settled),
		.rest = buf_bytes(&rest),
		.offset = (uint64_t)value_int(args, "offset", 0),
		.line = (uint64_t)value_int(args, "line", 0),
		.cleared_line = (uint64_t)value_int(args, "clearedLine", 0),
		.follows_gap = value_bool(args, "followsGap"),
	};

	if (prelude.len || rest.len || seed.offset || seed.line)
		emulator_seed(store, &seed);
}
