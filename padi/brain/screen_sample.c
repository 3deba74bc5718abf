#include "padi/brain/screen_sample.h"

#include "proto/keys/typed_line.h"
#include "proto/lib/hash.h"
#include "proto/screen/render.h"
#include "proto/store/reader.h"

enum { PUBLISH_POLL_MS = 50, SCREEN_BYTES = 32 * KIB };

void screen_sample_free(struct screen_sample *s)
{
	free(s->screen);
	free(s->prompt);
	*s = (struct screen_sample){ 0 };
}

struct screen_sample screen_sample_dup(const struct screen_sample *s)
{
	struct screen_sample copy = *s;

	copy.screen = xstrdup(s->screen);
	copy.prompt = xstrdup(s->prompt);
	return copy;
}

/* Copy the last SCREEN_BYTES at most, in whole characters and without trailing newlines. */
static char *text_tail(struct bytes text)
{
	while (text.len && text.ptr[text.len - 1] == '\n')
		text.len--;
	while (text.len > SCREEN_BYTES || (text.len && (text.ptr[0] & 0xc0) == 0x80))
		text = bytes_skip(text, 1);
	return xstrndup((const char *)text.ptr, text.len);
}

static int take_sample(const struct store *store, struct bytes image, struct screen_sample *out)
{
	AUTO(rendering_free) struct rendering r = { 0 };
	struct screen_head head;

	if (screen_head_read(image, &head) < 0 ||
	    screen_render_rows(image, bytes_of(""),
	                       (struct render_options){ .viewport = true, .join = true }, &r) < 0)
		return -1;
	size_t end = MIN(r.viewport + head.cursor_y + 1, r.count);
	while (end && end < r.count && r.rows[end].line == r.rows[end - 1].line)
		end++;
	AUTO(freep) char *above = text_tail(rendering_text(&r, 0, end));
	const char *newline = strrchr(above, '\n');

	out->screen = text_tail(rendering_text(&r, 0, r.count));
	out->prompt = xstrdup(newline ? newline + 1 : above);
	out->text_hash = hash_bytes(bytes_of(out->screen));
	out->size = (uint32_t)head.cols << 16 | head.rows;
	out->inputs = store_typed_inputs(store);
	out->has_draft = typed_line_current(store, &head).human_characters;
	return 0;
}

int64_t screen_sample_poll(struct screen_sampler *sampler, const struct store *store,
                           int64_t now_ms, struct screen_sample *out)
{
	AUTO(store_copy_free) struct store_copy copy = { 0 };
	uint64_t offset = store->ring.head;
	int64_t left_ms = store->ring.last_monotonic_ms + sampler->quiet_ms - now_ms;

	if (left_ms > 0)
		return left_ms;
	if (store_is_behind(store))
		return PUBLISH_POLL_MS;
	sampler->offset = offset;
	if (store_read(store, 0, &copy) < 0)
		return SCREEN_SAMPLE_IDLE;
	uint64_t hash = screen_hash(buf_bytes(&copy.image));
	if (hash && hash != sampler->hash && take_sample(store, buf_bytes(&copy.image), out) == 0)
		out->hash = sampler->hash = hash;
	return SCREEN_SAMPLE_IDLE;
}
