/* Load an emulator from an image (image.h), checking all that it later takes for granted. */
#include <errno.h>

#include "kaval/vt/fields.h"
#include "kaval/vt/terminal.h"
#include "proto/lib/utf8.h"

/* Repairing a string's UTF-8 makes at most three bytes of one. */
enum { METADATA_MAX = 3 * STRING_MAX };

static bool find_sections(struct bytes in, struct bytes sections[static SECTION_TAGS])
{
	for (size_t tag = 0; tag < SECTION_TAGS; tag++)
		sections[tag] = (struct bytes){ in.ptr, 0 };
	for (struct section_head head; in.len; in = bytes_skip(in, head.len)) {
		if (in.len < sizeof head)
			return false;
		memcpy(&head, in.ptr, sizeof head);
		in = bytes_skip(in, sizeof head);
		if (head.len > in.len)
			return false;
		if (head.tag < SECTION_TAGS)
			sections[head.tag] = (struct bytes){ in.ptr, head.len };
	}
	return sections[SECTION_STATE].len;
}

static void load_struct(void *out, size_t size, struct bytes section)
{
	memset(out, 0, size);
	memcpy(out, section.ptr, MIN(size, section.len));
}

static bool load_rows(struct vt *vt, struct grid *grid, struct bytes rows)
{
	for (unsigned y = 0; y < grid->rows; y++) {
		struct line *line = grid->lines + y;
		struct row_reader row;
		struct row_span span;

		if (!row_open(&rows, &row) || row.cols > grid->cols ||
		    (row.wrapped && (row.cols + 1 < grid->cols || y + 1 == grid->rows)))
			return false;
		while (row_read(&row, ROW_COLS_MAX, &span))
			line_put_span(vt, line, row.x - span.cols, &span);
		line->wrapped = row.wrapped;
	}
	return !rows.len;
}

static bool cursor_valid(const struct cursor *cursor, const struct grid *grid)
{
	for (size_t i = 0; i < COUNT(cursor->charsets); i++)
		if (cursor->charsets[i] >= CHARSETS)
			return false;
	return style_valid(&cursor->pen) && cursor->x < grid->cols && cursor->y < grid->rows &&
	       cursor->past <= CURSOR_AT_EDGE && (cursor->past == CURSOR_MOVED || cursor->x) &&
	       cursor->origin <= 1 && cursor->shift < COUNT(cursor->charsets) &&
	       cursor->single_shift < COUNT(cursor->charsets);
}

static bool state_valid(const struct vt *vt)
{
	const struct state *s = &vt->s;
	const struct cursor *cursor = &s->cursor;

	for (size_t screen = 0; screen < 2; screen++) {
		const struct cursor *saved = &s->saved[screen];

		if (!cursor_valid(saved, &vt->grid) ||
		    s->keyboards[screen].depth >= KEYBOARD_DEPTH ||
		    (saved->past != CURSOR_MOVED &&
		     (saved->past != CURSOR_AT_EDGE || saved->x != vt->grid.cols - 1)))
			return false;
	}
	if (!s->alternate && !cursor_is_default(&s->saved[1]))
		return false;
	if (cursor->origin && (cursor->y < s->top || cursor->y > s->bottom || cursor->x < s->left ||
	                       cursor->x > s->right))
		return false;
	return cursor_valid(cursor, &vt->grid) && s->top <= s->bottom &&
	       s->bottom < vt->grid.rows && (s->top < s->bottom || vt->grid.rows == 1) &&
	       s->left < s->right && s->right < vt->grid.cols &&
	       (cursor->past != CURSOR_AT_EDGE || cursor->x == cursor_edge(vt)) &&
	       s->alternate <= 1 && s->cursor_shape < CURSOR_SHAPES &&
	       s->modify_other_keys < OTHER_KEYS_LEVELS && s->offset <= INT64_MAX;
}

static bool load_sequence(struct vt *vt, struct bytes section, struct bytes string)
{
	struct sequence *seq = &vt->sequence;

	load_struct(seq, sizeof *seq, section);
	if (seq->state >= PARSE_STATES || seq->start > vt->s.offset ||
	    seq->count > PARAMETERS_MAX || seq->deferred_count > DEFERRED_MAX ||
	    string.len > STRING_MAX || (seq->state == PARSE_CSI && !seq->count) ||
	    (seq->state == PARSE_UTF8 && seq->count >= UTF8_MAX) ||
	    (seq->state == PARSE_STRING_ESCAPE && seq->start == vt->s.offset))
		return false;
	for (unsigned i = 0; !seq->spoiled && i < seq->count; i++)
		if (seq->parameter_at[i] > vt->s.offset - seq->start ||
		    (seq->state == PARSE_CSI && i &&
		     seq->parameter_at[i] <= seq->parameter_at[i - 1]))
			return false;
	buf_add(&vt->string, string.ptr, string.len);
	return true;
}

/* At most most lines, each ended by a newline. */
static bool lines_valid(struct bytes text, size_t most, size_t line_max)
{
	if (text.len && text.ptr[text.len - 1] != '\n')
		return false;
	while (text.len) {
		struct bytes line = field_next(&text, '\n');

		if (!most-- || line.len > line_max || !row_text_valid(line))
			return false;
	}
	return true;
}

static bool load_metadata(struct vt *vt, struct bytes image, const struct screen_head *head)
{
	for (enum screen_topic topic = 0; topic < SCREEN_TOPICS; topic++) {
		struct bytes text = screen_metadata_text(image, head, topic);
		size_t most = topic == SCREEN_TITLE ? TITLE_MAX : METADATA_MAX;
		size_t lines = topic == SCREEN_STATUS   ? STATUS_IDS_MAX
		               : topic == SCREEN_RESUME ? RESUME_REPORTS_MAX
		                                        : 0;

		if (text.len != head->metadata[topic].len ||
		    !(lines ? lines_valid(text, lines, most)
		            : text.len <= most && row_text_valid(text)))
			return false;
		vt->metadata[topic].offset = head->metadata[topic].offset;
		buf_add(&vt->metadata[topic].text, text.ptr, text.len);
	}
	return true;
}

static bool load_colours(struct vt *vt, struct bytes in)
{
	for (struct stored_colour colour; in.len >= sizeof colour;
	     in = bytes_skip(in, sizeof colour)) {
		memcpy(&colour, in.ptr, sizeof colour);
		if (colour.index >= PALETTE_SIZE)
			return false;
		palette_set(vt, colour.index, colour.rgb);
	}
	return !in.len;
}

static bool load(struct vt *vt, struct bytes image, const struct screen_head *head)
{
	struct bytes rows = screen_visible_rows(image, head), sections[SECTION_TAGS];

	if (!rows.len || !find_sections(bytes_skip(image, head->visible_at + rows.len), sections))
		return false;
	struct bytes link = sections[SECTION_PEN_LINK], titles = sections[SECTION_TITLE_STACK];
	load_struct(&vt->s, sizeof vt->s, sections[SECTION_STATE]);
	if (!state_valid(vt) || (link.len && !row_link_valid(link)) ||
	    !lines_valid(titles, TITLE_STACK_MAX, TITLE_MAX))
		return false;

	vt->s.cursor.pen.link = link_intern(vt, link);
	buf_add(&vt->title_stack, titles.ptr, titles.len);
	load_struct(&vt->facts, sizeof vt->facts, sections[SECTION_FACTS]);
	if (sections[SECTION_TAB_STOPS].len)
		load_struct(vt->tab_stops, sizeof vt->tab_stops, sections[SECTION_TAB_STOPS]);
	if (vt->s.alternate)
		grid_init(&vt->hidden, head->cols, head->rows);
	return load_rows(vt, &vt->grid, rows) &&
	       load_rows(vt, &vt->hidden, sections[SECTION_MAIN_ROWS]) &&
	       load_metadata(vt, image, head) && load_colours(vt, sections[SECTION_COLOURS]) &&
	       load_sequence(vt, sections[SECTION_SEQUENCE], sections[SECTION_STRING]);
}

int vt_load(const struct vt_host *host, struct bytes image, struct vt **vt_out)
{
	struct screen_head head;
	int error = screen_head_read(image, &head);

	if (error)
		return error;
	struct vt *vt = vt_new(host, head.cols, head.rows, 0);
	if (!load(vt, image, &head)) {
		vt_free(vt);
		return -EBADMSG;
	}
	*vt_out = vt;
	return 0;
}
