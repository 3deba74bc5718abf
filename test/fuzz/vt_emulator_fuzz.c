/* Any output, with resizes among it. One emulator gets each stretch whole, on some budget; another
 * gets it a few bytes at a time and is reloaded from its image. They must agree, and so must a
 * repainted third.
 *
 * Two bytes give the size. Later, 0xfe and two more bytes resize. */
#include "test/support/vt_rig.h"

enum { RESIZE = 0xfe, HISTORY_BYTES_MAX = MIB };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static unsigned cols_of(uint8_t byte)
{
	return byte == UINT8_MAX ? SCREEN_COLS_MAX : SCREEN_COLS_MIN + byte % 90;
}

static unsigned rows_of(uint8_t byte)
{
	return SCREEN_ROWS_MIN + byte % 12;
}

static void check_views(struct rig *rig, unsigned cols, unsigned rows)
{
	AUTO(rig_freep) struct rig *painted = rig_repainted(rig);
	AUTO(rig_freep) struct rig *viewer = rig_new(cols, rows);
	AUTO(rig_freep) struct rig *clipped = rig_new(7, 3);
	AUTO(buf_free) struct buf paint = { 0 };

	RIG_CHECK(!rig_difference(rig, painted));
	RIG_CHECK(painted->visible.len == painted->stream.len);
	rig_feed(viewer, buf_bytes(&rig->visible));
	RIG_CHECK(!viewer->replies.len);
	vt_paint_clipped(rig->vt, 7, 3, &paint);
	vt_paint_modes(rig->vt, &paint);
	rig_feed(clipped, buf_bytes(&paint));
	RIG_CHECK(!clipped->history.len && !clipped->replies.len);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (size < 2)
		return 0;
	unsigned cols = cols_of(data[0]), rows = rows_of(data[1]);
	AUTO(rig_freep) struct rig *whole = rig_new(cols, rows);
	AUTO(rig_freep) struct rig *split = rig_new(cols, rows);

	for (struct bytes in = { data + 2, size - 2 }; in.len;) {
		const uint8_t *resize = memchr(in.ptr, RESIZE, in.len);
		size_t len = resize ? (size_t)(resize - in.ptr) : in.len, step = 1 + len / 16;

		for (size_t at = 0; at < len; at += step) {
			rig_feed(split, (struct bytes){ in.ptr + at, MIN(step, len - at) });
			rig_reload(split);
			if (split->history.len > HISTORY_BYTES_MAX) /* a rig forgets nothing */
				return 0;
		}
		for (size_t at = 0; at < len;)
			at += rig_feed_some(whole, (struct bytes){ in.ptr + at, len - at },
			                    1 + (int64_t)(size % 512) * 16);
		if (in.len - len < 3)
			break;
		cols = cols_of(in.ptr[len + 1]);
		rows = rows_of(in.ptr[len + 2]);
		vt_resize(whole->vt, cols, rows);
		vt_resize(split->vt, cols, rows);
		in = bytes_skip(in, len + 3);
	}
	RIG_CHECK(bytes_equal(rig_image(whole), rig_image(split)));
	RIG_CHECK(bytes_equal(buf_bytes(&whole->history), buf_bytes(&split->history)));
	RIG_CHECK(bytes_equal(buf_bytes(&whole->visible), buf_bytes(&split->visible)));
	RIG_CHECK(bytes_equal(buf_bytes(&whole->replies), buf_bytes(&split->replies)));
	check_views(whole, cols, rows);
	return 0;
}
