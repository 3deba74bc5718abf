/* The table of OSC 8 hyperlinks that style.link indexes. Nothing counts references: when the table
 * is full, the screens are searched for the handles that are still in use. */
#include "kaval/vt/terminal.h"
#include "proto/lib/hash.h"

enum {
	CELLS_PER_ENTRY = 128,  /* the table grows until a sweep costs no more than this a link */
	SWEEP_DELAY = 32 * KIB, /* in spans */
};

/* Returns how many cells it looked at. */
static size_t mark(const struct grid *grid, bool *used)
{
	size_t cells = 0;

	for (const struct line *line = grid->lines; line < grid->lines + grid->rows; line++) {
		unsigned len = line->styled ? line->len : 0;

		for (unsigned x = 0; x < len; x++)
			used[line->styles[x].link] = true;
		cells += len + 1;
	}
	return cells;
}

static uint16_t *bucket_of(const struct links *links, uint32_t hash)
{
	return &links->entries[hash & (links->count - 1)].bucket;
}

/* Put an entry at the front of its bucket, or of the free list. */
static void enlist(struct links *links, uint16_t handle)
{
	struct link *link = links->entries + handle - 1;
	uint16_t *first = link->text ? bucket_of(links, link->hash) : &links->first_free;

	link->next = *first;
	*first = handle;
}

/* Free what is unused, and grow if the next sweep would come too soon. Returns how many are
 * in use. */
static unsigned sweep(struct vt *vt)
{
	struct links *links = &vt->links;
	bool used[LINKS_MAX + 1] = { 0 };
	size_t cells = mark(&vt->grid, used) + (vt->s.alternate ? mark(&vt->hidden, used) : 0);
	unsigned live = 0;

	spend(vt, cells + LINKS_MAX);
	used[vt->s.cursor.pen.link] = true;
	for (unsigned i = 0; i < links->count; i++) {
		links->entries[i].bucket = 0;
		live += used[i + 1];
		if (!used[i + 1]) {
			free(links->entries[i].text);
			links->entries[i] = (struct link){ 0 };
		}
	}
	if ((live * 2 >= links->count || cells / CELLS_PER_ENTRY > links->count) &&
	    links->count < LINKS_MAX) {
		unsigned count = links->count ? links->count * 2 : 32;

		links->entries = xrealloc(links->entries, count * sizeof(struct link));
		memset(links->entries + links->count, 0,
		       (count - links->count) * sizeof(struct link));
		links->count = count;
	}
	links->first_free = 0;
	for (unsigned handle = links->count; handle; handle--)
		enlist(links, (uint16_t)handle);
	return live;
}

static uint16_t find_or_add(struct vt *vt, struct bytes text, bool may_sweep)
{
	struct links *links = &vt->links;
	/* Salted with an address, so that no output can count on filling one bucket. */
	uint32_t hash = (uint32_t)((hash_bytes(text) ^ (uintptr_t)vt) * 0x9e3779b97f4a7c15U >> 32);
	uint16_t handle = links->count ? *bucket_of(links, hash) : 0;

	for (; handle; handle = links->entries[handle - 1].next) {
		spend(vt, 1);
		if (links->entries[handle - 1].hash == hash &&
		    bytes_equal(link_text(vt, handle), text))
			return handle;
	}
	if (!links->first_free && may_sweep && sweep(vt) > LINKS_MAX / 4 * 3)
		links->sweep_delay = SWEEP_DELAY;
	handle = links->first_free;
	if (!handle)
		return 0;
	struct link *link = links->entries + handle - 1;
	links->first_free = link->next;
	link->text = memcpy(xrealloc(NULL, text.len), text.ptr, text.len);
	link->len = (uint32_t)text.len;
	link->hash = hash;
	enlist(links, handle);
	return handle;
}

uint16_t link_intern(struct vt *vt, struct bytes text)
{
	return text.len ? find_or_add(vt, text, true) : 0;
}

/* A row holds each of its links once, however many spans have it. */
uint16_t link_intern_span(struct vt *vt, struct bytes text)
{
	struct links *links = &vt->links;
	uint16_t *hint = links->hints +
	                 ((uint32_t)(uintptr_t)text.ptr * 0x9e3779b1U >> (32 - LINK_HINT_BITS));

	links->sweep_delay -= links->sweep_delay > 0;
	if (!bytes_equal(link_text(vt, *hint), text))
		*hint = find_or_add(vt, text, !links->sweep_delay);
	return *hint;
}

struct bytes link_text(const struct vt *vt, uint16_t handle)
{
	if (!handle)
		return bytes_of("");
	return (struct bytes){ vt->links.entries[handle - 1].text,
		               vt->links.entries[handle - 1].len };
}

void links_free(struct links *links)
{
	for (unsigned i = 0; i < links->count; i++)
		free(links->entries[i].text);
	free(links->entries);
	*links = (struct links){ 0 };
}
