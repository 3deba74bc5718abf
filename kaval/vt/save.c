/* Save the emulator's state as an image (image.h). */
#include "kaval/vt/terminal.h"

static uint8_t *put(uint8_t *at, const void *data, size_t len)
{
	return len ? mempcpy(at, data, len) : at;
}

static uint8_t *put_rows(const struct vt *vt, const struct grid *grid, uint8_t *at)
{
	for (unsigned y = 0; y < grid->rows; y++)
		at += line_encode(vt, grid->lines + y, at);
	return at;
}

/* Give the section at start, whose content is written up to end, its head; or drop it if empty. */
static uint8_t *close_section(uint8_t *start, enum section_tag tag, uint8_t *end)
{
	struct section_head head = { tag, (uint32_t)(end - start - sizeof head) };

	memcpy(start, &head, sizeof head);
	return head.len ? end : start;
}

static uint8_t *put_section(uint8_t *at, enum section_tag tag, const void *data, size_t len)
{
	return close_section(at, tag, put(at + sizeof(struct section_head), data, len));
}

static uint8_t *put_colours(const struct vt *vt, uint8_t *at)
{
	for (uint32_t index = 0; vt->palette && index < PALETTE_SIZE; index++) {
		struct stored_colour colour = { index, vt->palette[index] & COLOUR_VALUE };

		if (vt->palette[index])
			at = put(at, &colour, sizeof colour);
	}
	return at;
}

static uint8_t *put_sections(const struct vt *vt, uint8_t *at)
{
	enum { HEAD = sizeof(struct section_head) };
	struct bytes link = link_text(vt, vt->s.cursor.pen.link);
	struct state state = vt->s;

	state.cursor.pen.link = 0;
	at = put_section(at, SECTION_STATE, &state, sizeof state);
	at = close_section(at, SECTION_MAIN_ROWS, put_rows(vt, &vt->hidden, at + HEAD));
	if (!tab_stops_are_default(vt))
		at = put_section(at, SECTION_TAB_STOPS, vt->tab_stops, sizeof vt->tab_stops);
	at = put_section(at, SECTION_PEN_LINK, link.ptr, link.len);
	at = close_section(at, SECTION_COLOURS, put_colours(vt, at + HEAD));
	at = put_section(at, SECTION_FACTS, &vt->facts, sizeof vt->facts);
	at = put_section(at, SECTION_TITLE_STACK, vt->title_stack.ptr, vt->title_stack.len);
	if (vt->sequence.state != PARSE_GROUND) {
		at = put_section(at, SECTION_SEQUENCE, &vt->sequence, sizeof vt->sequence);
		at = put_section(at, SECTION_STRING, vt->string.ptr, vt->string.len);
	}
	return at;
}

static uint32_t public_modes(const struct state *s)
{
	return (s->alternate ? SCREEN_ALTERNATE : 0) |
	       (s->modes & MODE_CURSOR_VISIBLE ? SCREEN_CURSOR_VISIBLE : 0) |
	       (s->modes & MODE_APP_CURSOR_KEYS ? SCREEN_APP_CURSOR_KEYS : 0) |
	       (s->modes & MODE_BRACKETED_PASTE ? SCREEN_BRACKETED_PASTE : 0) |
	       (s->modes & MODE_FRAME ? SCREEN_IN_FRAME : 0);
}

size_t vt_save(const struct vt *vt, uint8_t *out)
{
	struct screen_head head = {
		.version = SCREEN_VERSION,
		.cols = (uint16_t)vt->grid.cols,
		.rows = (uint16_t)vt->grid.rows,
		.cursor_x = vt->s.cursor.x,
		.cursor_y = vt->s.cursor.y,
		.modes = public_modes(&vt->s),
		.kitty_flags = (uint8_t)keyboard_flags(vt),
		.modify_other_keys = vt->s.modify_other_keys,
	};
	uint8_t *at = out + sizeof head;

	for (size_t topic = 0; topic < SCREEN_TOPICS; topic++) {
		const struct buf *text = &vt->metadata[topic].text;

		head.metadata[topic] =
		        (struct screen_metadata){ vt->metadata[topic].offset, (uint32_t)(at - out),
			                          (uint32_t)text->len };
		at = put(at, text->ptr, text->len);
	}
	head.metadata_size = head.visible_at = (uint32_t)(at - out);
	at = put_rows(vt, &vt->grid, at);
	head.visible_len = (uint32_t)(at - out) - head.visible_at;
	memcpy(out, &head, sizeof head);
	return (size_t)(put_sections(vt, at) - out);
}
