#include "clients/surface/overflow.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <sys/mman.h>

#include "proto/lib/id.h"

enum { RING_BYTES = 32 * MIB, PAGE_BYTES = 48 * KIB };

struct ring {
	/* Offsets only grow. The first is random, so another server's cursors are out of range. */
	uint64_t first;
	_Atomic uint64_t head;
	uint8_t text[RING_BYTES];
};

struct ring_range {
	uint64_t start;
	size_t len;
	bool from_end;
};

static struct ring *ring;

int overflow_init(struct error *err)
{
	struct ring *shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE,
	                           MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (shared == MAP_FAILED)
		return FAIL_SYSTEM(err, "cannot reserve memory for long results");
	ring = shared;
	ring->head = ring->first = (uint64_t)id_new_token();
	return 0;
}

static json_t *cursor_json(struct ring_range r)
{
	return json_pack("{s:s, s:o}", "tool", verbs[VERB_MORE].name, "cursor",
	                 json_sprintf("%c%" PRIx64 "-%zx", r.from_end ? 'b' : 'f', r.start, r.len));
}

json_t *overflow_store(struct bytes text, bool from_end)
{
	uint64_t start = atomic_fetch_add(&ring->head, text.len);

	for (size_t i = 0; i < text.len; i++)
		ring->text[(start + i) % RING_BYTES] = text.ptr[i];
	return cursor_json((struct ring_range){ start, text.len, from_end });
}

/* An upper bound: json_append also escapes the control characters that start with 0xc2. */
static size_t escaped_size(uint8_t c)
{
	if (c == '"' || c == '\\' || c == '\n' || c == '\r' || c == '\t')
		return 2;
	return c < ' ' || c == 0xc2 ? 6 : 1;
}

struct bytes overflow_cut(struct bytes text, bool from_end, size_t room)
{
	size_t len = 0, whole_characters = 0, whole_lines = 0;

	for (size_t used = 0; len < text.len;) {
		used += escaped_size(text.ptr[from_end ? text.len - 1 - len : len]);
		if (used > room)
			break;
		if (++len == text.len)
			return text;
		size_t cut = from_end ? text.len - len : len;
		if ((text.ptr[cut] & 0xc0) != 0x80)
			whole_characters = len;
		if (text.ptr[cut - 1] == '\n')
			whole_lines = len;
	}
	len = whole_lines > whole_characters / 2 ? whole_lines : whole_characters;
	return (struct bytes){ text.ptr + (from_end ? text.len - len : 0), len };
}

static bool parse_cursor(const char *cursor, struct ring_range *out)
{
	char *end;

	out->from_end = *cursor == 'b';
	out->start = strtoull(cursor + 1, &end, 16);
	if (*end != '-' || (*cursor != 'b' && *cursor != 'f'))
		return false;
	out->len = strtoull(end + 1, &end, 16);
	return !*end;
}

/* Copy a page and one more byte, which shows whether the page ends between characters. Another
 * call may overwrite the range meanwhile, so that is checked last. */
static bool copy_page(struct ring_range r, size_t page_bytes, struct buf *out)
{
	size_t len = MIN(r.len, page_bytes + 1);
	uint64_t at = r.start + (r.from_end ? r.len - len : 0);

	for (size_t i = 0; i < len; i++)
		buf_byte(out, ring->text[(at + i) % RING_BYTES]);
	atomic_thread_fence(memory_order_acquire);
	uint64_t head = ring->head;
	return r.start >= ring->first && r.start <= head && r.len <= head - r.start &&
	       head - at <= RING_BYTES;
}

json_t *tool_result_more(struct rpc_client *padi UNUSED, value *given, struct error *err)
{
	AUTO(freep) char *cursor = value_strdup(given, "cursor");
	AUTO(buf_free) struct buf text = { 0 };
	size_t page_bytes = (size_t)value_int(given, "maxBytes", PAGE_BYTES);
	struct ring_range r;

	if (!ring || !parse_cursor(cursor, &r) || !copy_page(r, page_bytes, &text)) {
		error_set(err, ERR_UNKNOWN_CURSOR,
		          "nothing is kept under that cursor. Only the `kolu mcp` that gave it "
		          "knows it, and only for its last %d MiB of such text",
		          RING_BYTES / MIB);
		return NULL;
	}
	struct bytes page = overflow_cut(buf_bytes(&text), r.from_end, page_bytes);
	r.start += r.from_end ? 0 : page.len;
	r.len -= page.len;
	return json_pack("{s:o, s:o*}", "text", json_from_text(page), "more",
	                 r.len ? cursor_json(r) : NULL);
}
