/* The table behind style.link. Nothing counts references: when the table is full, the screens are
 * swept for the handles that are still in use. */
#include "kaval/vt/terminal.h"
#include "proto/base/hash.h"

static void mark(const struct grid *grid, bool *used)
{
	for (unsigned y = 0; y < grid->rows; y++)
		for (unsigned x = 0; grid->lines[y].styled && x < grid->lines[y].len; x++)
			used[grid->lines[y].styles[x].link] = true;
}

/* Free what is unused, and grow if that leaves the table over half full. */
static void make_room(struct vt *vt)
{
	struct links *links = &vt->links;
	bool used[LINKS_MAX + 1] = { 0 };
	unsigned live = 0;

	used[vt->s.cursor.pen.link] = true;
	mark(&vt->grid, used);
	mark(&vt->hidden, used);
	for (unsigned i = 0; i < links->count; i++) {
		live += used[i + 1];
		if (!used[i + 1]) {
			free(links->entries[i].text);
			links->entries[i] = (struct link){ 0 };
		}
	}
	if (live * 2 >= links->count && links->count < LINKS_MAX) {
		unsigned count = links->count ? links->count * 2 : 32;

		links->entries = xrealloc(links->entries, count * sizeof(struct link));
		memset(links->entries + links->count, 0,
		       (count - links->count) * sizeof(struct link));
		links->count = count;
	}
}

static struct link *find_free(const struct links *links)
{
	for (unsigned i = 0; i < links->count; i++)
		if (!links->entries[i].text)
			return links->entries + i;
	return NULL;
}

static uint16_t find_or_add(struct vt *vt, struct bytes text)
{
	struct links *links = &vt->links;
	uint32_t hash = (uint32_t)hash_bytes(text);
	for (unsigned i = 0; i < links->count; i++)
		if (links->entries[i].hash == hash && bytes_equal(link_text(vt, i + 1), text))
			return (uint16_t)(i + 1);

	struct link *link = find_free(links);
	if (!link) {
		make_room(vt);
		link = find_free(links);
	}
	if (!link)
		return 0;
	*link = (struct link){ memcpy(xrealloc(NULL, text.len), text.ptr, text.len),
		               (uint32_t)text.len, hash };
	return (uint16_t)(link - links->entries + 1);
}

uint16_t link_intern(struct vt *vt, struct bytes text)
{
	if (!text.len)
		return 0;
	if (!bytes_equal(link_text(vt, vt->links.latest), text))
		vt->links.latest = find_or_add(vt, text);
	return vt->links.latest;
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
