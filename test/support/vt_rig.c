#include "test/support/vt_rig.h"

#include <stdio.h>
#include <sys/mman.h>

#include "kaval/vt/terminal.h"

void rig_check(bool holds, const char *check, const char *file, int line)
{
	if (holds)
		return;
	fprintf(stderr, "%s:%d: %s does not hold\n", file, line, check);
	abort();
}

static void reply(void *context, uint64_t end, struct bytes answer)
{
	struct rig *rig = context;

	RIG_CHECK(end > rig->last_reply && answer.len);
	rig->last_reply = end;
	buf_add(&rig->replies, answer.ptr, answer.len);
}

static void forward(struct rig *rig, uint64_t to)
{
	RIG_CHECK(to >= rig->forwarded && to <= rig->stream.len);
	buf_add(&rig->visible, buf_bytes(&rig->stream).ptr + rig->forwarded, to - rig->forwarded);
	rig->forwarded = to;
}

static void withhold(void *context, uint64_t start, uint64_t end)
{
	struct rig *rig = context;

	RIG_CHECK(start < end);
	forward(rig, start);
	rig->forwarded = end;
}

/* Exactly the room asked for, so that the sanitizer sees a write past it. */
static uint8_t *history_reserve(void *context, size_t max)
{
	struct rig *rig = context;

	RIG_CHECK(max <= ROW_SIZE_MAX && !rig->reserved);
	rig->reserved_len = max;
	rig->reserved = xrealloc(NULL, max);
	return rig->reserved;
}

static void history_commit(void *context)
{
	struct rig *rig = context;
	struct bytes rest = { rig->reserved, rig->reserved_len };
	struct row_reader row;

	RIG_CHECK(row_open(&rest, &row));
	buf_add(&rig->row_starts, &rig->history.len, sizeof(size_t));
	buf_add(&rig->history, rig->reserved, rig->reserved_len - rest.len);
	free(rig->reserved);
	rig->reserved = NULL;
}

static bool history_pop(void *context, struct bytes *row)
{
	struct rig *rig = context;
	size_t end = rig->history.len;

	if (!end)
		return false;
	rig->row_starts.len -= sizeof(size_t);
	memcpy(&rig->history.len, rig->row_starts.ptr + rig->row_starts.len, sizeof(size_t));
	*row = (struct bytes){ rig->history.ptr + rig->history.len, end - rig->history.len };
	return true;
}

static void history_clear(void *context, bool in_frame UNUSED)
{
	struct rig *rig = context;

	rig->history.len = rig->row_starts.len = 0;
}

struct rig *rig_new(unsigned cols, unsigned rows)
{
	struct rig *rig = xcalloc(1, sizeof *rig);

	rig->host = (struct vt_host){
		rig, reply, withhold, history_reserve, history_commit, history_pop, history_clear,
	};
	rig->vt = vt_new(&rig->host, cols, rows, 0);
	return rig;
}

void rig_freep(struct rig **rig)
{
	struct rig *r = *rig;
	struct buf *bufs[] = { &r->history,    &r->replies, &r->stream, &r->visible,
		               &r->row_starts, &r->image,   &r->text };

	for (size_t i = 0; i < COUNT(bufs); i++)
		buf_free(bufs[i]);
	vt_free(r->vt);
	free(r);
}

size_t rig_feed_some(struct rig *rig, struct bytes in, int64_t budget)
{
	if (!in.len)
		return 0;
	/* A copy of exactly its size, so that the sanitizer sees a read past it. */
	uint8_t *copy = memcpy(xrealloc(NULL, in.len), in.ptr, in.len);

	buf_add(&rig->stream, in.ptr, in.len);
	size_t taken = vt_feed(rig->vt, (struct bytes){ copy, in.len }, false, &budget);
	RIG_CHECK(taken == in.len || budget <= 0);
	rig->stream.len -= in.len - taken;
	free(copy);
	forward(rig, vt_boundary(rig->vt));
	return taken;
}

void rig_feed(struct rig *rig, struct bytes in)
{
	RIG_CHECK(rig_feed_some(rig, in, INT64_MAX) == in.len);
}

void rig_type(struct rig *rig, const char *text)
{
	rig_feed(rig, bytes_of(text));
}

static struct bytes save(const struct vt *vt)
{
	static uint8_t *room;

	if (!room) /* the sanitizer's malloc would touch it all */
		room = mmap(NULL, SCREEN_IMAGE_MAX, PROT_READ | PROT_WRITE,
		            MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	RIG_CHECK(room != MAP_FAILED);
	return (struct bytes){ room, vt_save(vt, room) };
}

struct bytes rig_image(struct rig *rig)
{
	struct bytes image = save(rig->vt);

	rig->image.len = 0;
	buf_add(&rig->image, image.ptr, image.len);
	return buf_bytes(&rig->image);
}

void rig_reload(struct rig *rig)
{
	struct bytes image = rig_image(rig);

	vt_free(rig->vt);
	RIG_CHECK(vt_load(&rig->host, image, &rig->vt) == 0);
	RIG_CHECK(bytes_equal(image, save(rig->vt)));
}

struct rig *rig_repainted(struct rig *rig)
{
	struct rig *fresh = rig_new(rig->vt->grid.cols, rig->vt->grid.rows);
	AUTO(buf_free) struct buf paint = { 0 };

	vt_paint(rig->vt, buf_bytes(&rig->history), &paint);
	rig_feed(fresh, buf_bytes(&paint));
	return fresh;
}

const char *rig_render(struct rig *rig, struct render_options options)
{
	size_t lines;

	rig->text.len = 0;
	RIG_CHECK(!screen_render(save(rig->vt), buf_bytes(&rig->history), options, &rig->text,
	                         &lines));
	return buf_str(&rig->text);
}

const char *rig_screen(struct rig *rig)
{
	return rig_render(rig, (struct render_options){ .viewport = true, .tail = SIZE_MAX });
}

const char *rig_transcript(struct rig *rig)
{
	rig_render(rig, (struct render_options){ .history = true, .viewport = true, .join = true });
	while (rig->text.len && rig->text.ptr[rig->text.len - 1] == '\n')
		rig->text.len--;
	return buf_str(&rig->text);
}

static bool same_rows(const struct vt *a, const struct grid *a_grid, const struct vt *b,
                      const struct grid *b_grid)
{
	AUTO(buf_free) struct buf a_rows = { 0 };
	AUTO(buf_free) struct buf b_rows = { 0 };

	lines_encode(a, a_grid->lines, a_grid->rows, &a_rows);
	lines_encode(b, b_grid->lines, b_grid->rows, &b_rows);
	return bytes_equal(buf_bytes(&a_rows), buf_bytes(&b_rows));
}

static bool same_palette(const struct vt *a, const struct vt *b)
{
	for (unsigned index = 0; index < PALETTE_SIZE; index++)
		if (palette_get(a, index) != palette_get(b, index))
			return false;
	return true;
}

static bool same_tab_stops(const struct vt *a, const struct vt *b)
{
	for (unsigned x = 0; x < a->grid.cols; x++)
		if (is_tab_stop(a, x) != is_tab_stop(b, x))
			return false;
	return true;
}

/* Every cell with its style and link, but for the spaces that end a logical line: a coloured
 * margin is cut to the width that it is shown at. */
static void list_cells(struct bytes rows, struct buf *out)
{
	size_t keep = 0;

	for (struct row_reader row; row_open(&rows, &row);) {
		for (struct row_span span; row_read(&row, 1, &span);) {
			buf_add(out, &span.style, sizeof span.style);
			buf_add(out, span.link.ptr, span.link.len);
			buf_add(out, span.text.ptr, span.text.len);
			keep = bytes_equal(span.text, bytes_of(" ")) ? keep : out->len;
		}
		if (!row.wrapped || !rows.len) {
			out->len = keep++;
			buf_byte(out, '\n');
		}
	}
}

static bool same_history(const struct rig *a, const struct rig *b)
{
	AUTO(buf_free) struct buf a_cells = { 0 };
	AUTO(buf_free) struct buf b_cells = { 0 };

	list_cells(buf_bytes(&a->history), &a_cells);
	list_cells(buf_bytes(&b->history), &b_cells);
	return bytes_equal(buf_bytes(&a_cells), buf_bytes(&b_cells));
}

const char *rig_difference(struct rig *a, struct rig *b)
{
	const struct vt *x = a->vt, *y = b->vt;
	struct state s = x->s, t = y->s;

	s.cursor.pen.link = t.cursor.pen.link = 0;
#define SAME(field)                                                                                \
	{                                                                                          \
#field, !memcmp(&s.field, &t.field, sizeof s.field)                                \
	}
	const struct {
		const char *name;
		bool same;
	} parts[] = {
		{ "visible screen", same_rows(x, &x->grid, y, &y->grid) },
		{ "hidden screen", same_rows(x, &x->hidden, y, &y->hidden) },
		{ "history", same_history(a, b) },
		{ "link", bytes_equal(link_text(x, x->s.cursor.pen.link),
		                      link_text(y, y->s.cursor.pen.link)) },
		{ "title", bytes_equal(buf_bytes(&x->metadata[SCREEN_TITLE].text),
		                       buf_bytes(&y->metadata[SCREEN_TITLE].text)) },
		{ "title stack",
		  bytes_equal(buf_bytes(&x->title_stack), buf_bytes(&y->title_stack)) },
		{ "palette", same_palette(x, y) },
		{ "tab stops", same_tab_stops(x, y) },
		SAME(cursor),
		SAME(saved),
		SAME(keyboards),
		SAME(modes),
		SAME(saved_modes),
		SAME(top),
		SAME(bottom),
		SAME(left),
		SAME(right),
		SAME(alternate),
		SAME(cursor_shape),
		SAME(modify_other_keys),
	};
#undef SAME
	for (size_t i = 0; i < COUNT(parts); i++)
		if (!parts[i].same)
			return parts[i].name;
	return NULL;
}
