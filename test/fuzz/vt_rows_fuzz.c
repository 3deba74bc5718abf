/* Any output, and then a resize: every way of rendering the screen agrees on its rows. The same
 * bytes, taken for history, are rendered within bounds. Two bytes give the two widths. */
#include "test/support/vt_rig.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void render(struct rig *rig, struct render_options options, struct rendering *out)
{
	options.history = options.viewport = true;
	RIG_CHECK(!screen_render_rows(rig_image(rig), buf_bytes(&rig->history), options, out));
}

static void check_same_rows(const struct rendering *a, const struct rendering *b)
{
	RIG_CHECK(a->count == b->count && a->viewport == b->viewport);
	for (size_t i = 0; i < a->count; i++)
		RIG_CHECK(a->rows[i].line == b->rows[i].line && b->rows[i].at <= b->rows[i + 1].at);
}

static void check_agreement(struct rig *rig)
{
	AUTO(rendering_free) struct rendering plain = { 0 }, joined = { 0 }, other = { 0 };
	struct render_options whole = { .history = true, .viewport = true };

	render(rig, whole, &plain);
	RIG_CHECK(streq(buf_str(&plain.text), rig_render(rig, whole)));
	whole.join = true;
	render(rig, whole, &joined);
	RIG_CHECK(streq(buf_str(&joined.text), rig_render(rig, whole)));
	check_same_rows(&plain, &joined);

	render(rig, (struct render_options){ .join = true, .unchecked = true }, &other);
	RIG_CHECK(bytes_equal(buf_bytes(&joined.text), buf_bytes(&other.text)));
	check_same_rows(&plain, &other);
	render(rig, (struct render_options){ .mark_dim = true }, &other);
	check_same_rows(&plain, &other);
	render(rig, (struct render_options){ .spans = true }, &other);
	check_same_rows(&plain, &other);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct render_options fast = { .history = true, .join = true, .unchecked = true };
	AUTO(rendering_free) struct rendering damaged = { 0 };

	if (size < 2)
		return 0;
	AUTO(rig_freep) struct rig *rig = rig_new(SCREEN_COLS_MIN + data[0], 3);
	struct bytes rest = { data + 2, size - 2 };

	rig_feed(rig, rest);
	vt_resize(rig->vt, SCREEN_COLS_MIN + data[1], 2);
	check_agreement(rig);
	screen_render_rows(rig_image(rig), rest, fast, &damaged);
	return 0;
}
