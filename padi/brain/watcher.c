#include "padi/brain/watcher.h"

#include "proto/keys/line.h"
#include "proto/lib/hash.h"
#include "proto/screen/render.h"
#include "proto/store/reader.h"

enum { UNPUBLISHED_MS = 50, SCREEN_BYTES = 32 * KIB };

void glance_free(struct glance *g)
{
	free(g->screen);
	free(g->prompt);
	*g = (struct glance){ 0 };
}

struct glance glance_dup(const struct glance *g)
{
	struct glance copy = *g;

	copy.screen = xstrdup(g->screen);
	copy.prompt = xstrdup(g->prompt);
	return copy;
}

/* Its end, from the start of a character, without the last newlines. */
static char *text_of(struct bytes text)
{
	while (text.len && text.ptr[text.len - 1] == '\n')
		text.len--;
	while (text.len > SCREEN_BYTES || (text.len && (text.ptr[0] & 0xc0) == 0x80))
		text = bytes_skip(text, 1);
	return xstrndup((const char *)text.ptr, text.len);
}

static int describe(const struct store *store, struct bytes image, struct glance *out)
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
	AUTO(freep) char *above = text_of(rendering_text(&r, 0, end));
	const char *newline = strrchr(above, '\n');

	out->screen = text_of(rendering_text(&r, 0, r.count));
	out->prompt = xstrdup(newline ? newline + 1 : above);
	out->gist = hash_bytes(bytes_of(out->screen));
	out->size = (uint32_t)head.cols << 16 | head.rows;
	out->inputs = store_typed_inputs(store);
	out->has_draft = line_now(store, &head).human_characters;
	return 0;
}

int64_t watcher_look(struct watcher *w, const struct store *store, int64_t now_ms,
                     struct glance *news)
{
	AUTO(store_copy_free) struct store_copy copy = { 0 };
	uint64_t offset = store->ring.head;
	int64_t left_ms = store->ring.last_monotonic_ms + w->quiet_ms - now_ms;

	if (left_ms > 0)
		return left_ms;
	if (store_is_behind(store))
		return UNPUBLISHED_MS;
	w->offset = offset;
	if (store_read(store, 0, &copy) < 0)
		return WATCHER_RESTS;
	uint64_t hash = screen_hash(buf_bytes(&copy.image));
	if (hash && hash != w->hash && describe(store, buf_bytes(&copy.image), news) == 0)
		news->hash = w->hash = hash;
	return WATCHER_RESTS;
}
