/* Damaged images and history. Random bytes would seldom get past an image's head, so the input
 * makes a real image and then spoils it:
 *
 *   a count, that many patches (two bytes of position, one of value), then output to feed */
#include "proto/lib/utf8.h"
#include "test/support/vt_rig.h"

enum { PATCH_SIZE = 3, PATCHES_MAX = 16, COLS = 12, ROWS = 3 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Exactly its size, so that the sanitizer sees a read past it. */
static uint8_t *copy_of(struct bytes data)
{
	return memcpy(xrealloc(NULL, MAX(data.len, 1)), data.ptr, data.len);
}

static void read_as_client(struct bytes image, struct bytes history)
{
	struct screen_head head;

	screen_hash(image);
	if (screen_head_read(image, &head) == 0)
		for (enum screen_topic topic = 0; topic < SCREEN_TOPICS; topic++)
			utf8_valid(screen_metadata_text(image, &head, topic));
	for (unsigned bits = 0; bits < 16; bits++) {
		struct render_options options = { .history = true,
			                          .viewport = true,
			                          .ansi = bits & 1,
			                          .join = bits & 2,
			                          .mark_dim = bits & 4,
			                          .tail = bits & 8 ? 5 : 0 };
		AUTO(buf_free) struct buf text = { 0 };
		size_t lines;

		if (screen_render(image, history, options, &text, &lines) < 0)
			RIG_CHECK(!text.len);
		RIG_CHECK(utf8_valid(buf_bytes(&text)));
		RIG_CHECK(options.ansi || !memchr(buf_bytes(&text).ptr, '\033', text.len));
	}
}

static void ignore_reply(void *context UNUSED, uint64_t end UNUSED, struct bytes answer UNUSED)
{
}

static void check_range(void *context UNUSED, uint64_t start, uint64_t end)
{
	RIG_CHECK(start < end);
}

/* Whatever loads must be safe to paint, to feed and to resize, and must then load again. */
static void resume(struct bytes image, struct bytes history, struct bytes output)
{
	AUTO(rig_freep) struct rig *rig = rig_new(COLS, ROWS);
	AUTO(rig_freep) struct rig *viewer = rig_new(COLS, ROWS);
	AUTO(buf_free) struct buf paint = { 0 };
	struct vt *vt;

	/* The image's offsets need not match any stream. */
	rig->host.reply = ignore_reply;
	rig->host.withhold = check_range;
	if (vt_load(&rig->host, image, &vt) < 0)
		return;
	vt_free(rig->vt);
	rig->vt = vt;
	vt_paint(vt, history, &paint);
	vt_paint_clipped(vt, 5, 2, &paint);
	vt_paint_modes(vt, &paint);
	rig_feed(viewer, buf_bytes(&paint));
	RIG_CHECK(viewer->visible.len == viewer->stream.len);

	vt_feed(vt, output, false, NULL);
	rig_reload(rig);
	vt_resize(rig->vt, 5, 4);
	rig_reload(rig);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	size_t patches = size ? data[0] % PATCHES_MAX : 0;

	if (size < 1 + patches * PATCH_SIZE)
		return 0;
	struct bytes output = bytes_skip((struct bytes){ data, size }, 1 + patches * PATCH_SIZE);
	AUTO(rig_freep) struct rig *rig = rig_new(COLS, ROWS);
	rig_feed(rig, output);

	struct bytes image = rig_image(rig), history = buf_bytes(&rig->history);
	AUTO(freep) uint8_t *image_copy = copy_of(image);
	AUTO(freep) uint8_t *history_copy = copy_of(history);
	for (const uint8_t *patch = data + 1; patch < output.ptr; patch += PATCH_SIZE) {
		size_t at = (patch[0] | (size_t)patch[1] << 8) % (image.len + history.len);

		*(at < image.len ? image_copy + at : history_copy + at - image.len) = patch[2];
	}
	image.ptr = image_copy;
	history.ptr = history_copy;
	read_as_client(image, history);
	read_as_client(rig_image(rig), output);
	resume(image, history, output);
	return 0;
}
