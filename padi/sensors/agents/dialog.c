#include "padi/sensors/agents/dialog.h"

#include <ctype.h>

#include "padi/sensors/agents/dialog_choices.h"
#include "padi/sensors/agents/dialog_rules.h"
#include "padi/sensors/agents/transcript_text_match.h"
#include "proto/lib/hash.h"
#include "proto/lib/utf8.h"

enum {
	FOOTER_ROWS = 10, /* at most this many rows with text follow the last choice */
	BUTTON_ROWS = 4,  /* a row of buttons is among the last rows */
	WRAP_SLACK = 4,   /* a row that ends within this of the edge is full */
};

/* The part of the screen that the dialog is in. */
struct region {
	const struct viewport *v;
	int frame_x;     /* the column of its left border; -1 if it has none */
	int left, right; /* the columns [left, right) are inside */
	int bottom;
};

static bool is_side(uint32_t code)
{
	return code == U'│' || code == U'┃';
}

static bool is_marker(uint32_t code)
{
	return code == U'❯' || code == U'›' || code == U'●' || code == '>';
}

static bool is_box_drawing(uint32_t code)
{
	return code >= 0x2500 && code < 0x25a0;
}

static bool is_rule(const struct region *r, int y)
{
	uint32_t code = viewport_code(r->v, y, viewport_code(r->v, y, 0) == ' ');

	return r->frame_x < 0 && (code == U'─' || code == U'▔');
}

static bool is_inside(const struct region *r, int y)
{
	return y >= 0 && y < r->v->rows &&
	       (r->frame_x < 0 || is_side(viewport_code(r->v, y, r->frame_x)));
}

/* The first column with text; r->right for a blank row. */
static int indent(const struct region *r, int y)
{
	return MIN(viewport_skip(r->v, y, r->left), r->right);
}

static struct region find_region(const struct viewport *v, int bottom)
{
	struct region r = { v, -1, 0, v->cols, bottom };
	int x = viewport_skip(v, r.bottom, 0);
	uint32_t corner = viewport_code(v, r.bottom, x);

	/* A leader of teammates draws this rule below its dialogs too. */
	if (r.bottom > 0 && corner == U'─' && viewport_row_has(v, r.bottom, " View teammates: "))
		r.bottom--;
	if (corner != U'╰' && !is_side(corner))
		return r;
	r.frame_x = x;
	r.left = x + 1;
	r.bottom -= corner == U'╰';
	for (int right = r.left; corner == U'╰' && right < v->cols; right++)
		if (viewport_code(v, r.bottom + 1, right) == U'╯')
			r.right = right;
	return r;
}

/* Append a row's words from column x on, without borders. With to_gap, stop at two blanks. Returns
 * the column after the last. */
static int add_words(const struct region *r, int y, int x, bool to_gap, struct buf *out)
{
	int end = x;

	for (; x < r->right && !(to_gap && x > end + 1); x++) {
		uint32_t code = viewport_code(r->v, y, x);

		if (code == ' ' || is_box_drawing(code))
			continue;
		if (x > end && out->len)
			buf_byte(out, ' ');
		uint8_t *at = buf_reserve(out, UTF8_MAX);

		out->len += code ? utf8_encode(code, at) : 0;
		end = x + 1;
	}
	return end;
}

/* A label runs on into the next row if that row's first word had no room. Otherwise the next row
 * describes the choice. */
static void read_label(const struct region *r, int y, int x, struct dialog_choice *out)
{
	AUTO(buf_free) struct buf label = { 0 };
	int end = add_words(r, y, x, true, &label);

	while (viewport_skip(r->v, y, end) >= r->right && is_inside(r, ++y) && indent(r, y) == x) {
		int word = 0;

		while (x + word < r->right && viewport_code(r->v, y, x + word) != ' ')
			word++;
		if (end + word + WRAP_SLACK < r->right)
			break;
		if (end < r->right - 1)
			buf_byte(&label, ' ');
		end = add_words(r, y, x, true, &label);
	}
	text_set_line(out->label, sizeof out->label, buf_bytes(&label));
}

/* A row of the form "❯ 12. Label". */
struct numbered_row {
	int number; /* 0 if it is not one */
	int label_x;
	bool is_selected;
};

static struct numbered_row read_numbered_row(const struct region *r, int y)
{
	int x = indent(r, y), number = 0;
	uint32_t first = viewport_code(r->v, y, x);

	if (is_marker(first) || first == U'↑' || first == U'↓')
		x = viewport_skip(r->v, y, x + 1);
	bool is_lit = viewport_background(r->v, y, x) != viewport_background(r->v, y, r->left);

	for (uint32_t code;
	     number < 100 && (code = viewport_code(r->v, y, x)) >= '0' && code <= '9'; x++)
		number = number * 10 + (int)(code - '0');
	if (!viewport_has_at(r->v, y, x, ". "))
		return (struct numbered_row){ 0 };
	return (struct numbered_row){ number, viewport_skip(r->v, y, x + 1),
		                      is_marker(first) || is_lit };
}

/* Each of the three readers returns the row of the first choice, or -1. */

static int read_numbered(const struct region *r, struct dialog *out)
{
	int rows[DIALOG_CHOICES_MAX], count = 0, passed = 0, wanted = 0;

	for (int y = r->bottom; is_inside(r, y) && count < DIALOG_CHOICES_MAX; y--) {
		int number = read_numbered_row(r, y).number;

		if (number && (!count || number == wanted)) {
			rows[count++] = y;
			wanted = number - 1;
			passed = 0;
		} else if (indent(r, y) < r->right &&
		           (++passed > FOOTER_ROWS || (!count && is_rule(r, y)))) {
			break;
		}
		if (count && !wanted)
			break;
	}
	for (int i = 0; i < count; i++) {
		int y = rows[count - 1 - i];
		struct numbered_row row = read_numbered_row(r, y);

		out->choices[i].number = row.number;
		read_label(r, y, row.label_x, &out->choices[i]);
		out->selected = row.is_selected && out->selected < 0 ? i : out->selected;
	}
	out->layout = DIALOG_NUMBERED;
	out->count = count;
	/* With neither a frame nor a selection, it is a list in the conversation. */
	return count && (out->selected >= 0 || r->frame_x >= 0) ? rows[count - 1] : -1;
}

static int read_column(const struct region *r, struct dialog *out)
{
	int marked = r->bottom;

	while (is_inside(r, marked) && !is_marker(viewport_code(r->v, marked, indent(r, marked)))) {
		if (is_rule(r, marked) || r->bottom - marked > FOOTER_ROWS)
			return -1;
		marked--;
	}
	int x = viewport_skip(r->v, marked, indent(r, marked) + 1), top = marked;

	/* In the first column, a dot begins an entry of the conversation. */
	if (!is_inside(r, marked) || x >= r->right || viewport_code(r->v, marked, 0) == U'●')
		return -1;
	while (is_inside(r, top - 1) && indent(r, top - 1) == x && marked - top < FOOTER_ROWS)
		top--;
	for (int y = top; (y <= marked || indent(r, y) == x) && out->count < DIALOG_CHOICES_MAX;
	     y++) {
		AUTO(buf_free) struct buf label = { 0 };
		struct dialog_choice *choice = &out->choices[out->count++];

		add_words(r, y, x, true, &label);
		text_set_line(choice->label, sizeof choice->label, buf_bytes(&label));
		choice->number = out->count;
	}
	out->layout = DIALOG_COLUMN;
	out->selected = marked - top;
	return out->count > 1 ? top : -1;
}

/* Buttons start with a capital, unlike the hints after them. The selected one is highlighted. In
 * some themes the others have a background too, which is then that of the frame. If several seem
 * highlighted, none counts as selected. */
static int read_buttons(const struct region *r, struct dialog *out)
{
	for (int y = r->bottom; r->frame_x >= 0 && y > r->bottom - BUTTON_ROWS; y--) {
		uint32_t code, panel = viewport_background(r->v, y, r->left);
		uint32_t frame = viewport_background(r->v, y, r->frame_x);
		int highlighted = 0;

		out->count = 0;
		out->selected = -1;
		for (int x = indent(r, y); out->count < DIALOG_CHOICES_MAX &&
		                           (code = viewport_code(r->v, y, x)) >= 'A' &&
		                           code <= 'Z';) {
			AUTO(buf_free) struct buf label = { 0 };
			struct dialog_choice *choice = &out->choices[out->count];
			uint32_t background = viewport_background(r->v, y, x);

			if (background != panel && background != frame)
				out->selected = highlighted++ ? -1 : out->count;
			x = viewport_skip(r->v, y, add_words(r, y, x, true, &label));
			text_set_line(choice->label, sizeof choice->label, buf_bytes(&label));
			choice->number = ++out->count;
		}
		out->layout = DIALOG_ROW;
		if (out->count > 1 && highlighted)
			return y;
	}
	return -1;
}

/* A dialog starts below its frame's top or a rule. One with neither starts below two blank rows, or
 * below the conversation, whose entries begin in the first column or with a triangle. */
static int find_top(const struct region *r, int first_choice)
{
	int top = first_choice, below_gap = -1, blanks = 0;
	bool has_text = false;

	for (; is_inside(r, top - 1); top--) {
		int x = indent(r, top - 1);
		uint32_t code = viewport_code(r->v, top - 1, x);

		if (is_rule(r, top - 1))
			return top;
		if (r->frame_x >= 0)
			continue;
		if ((!x && !is_box_drawing(code)) || code == U'▸')
			break;
		blanks = x < r->right ? 0 : blanks + 1;
		has_text |= !blanks;
		if (blanks == 2 && has_text && below_gap < 0)
			below_gap = top;
	}
	return MAX(top, below_gap);
}

/* What follows "[x] ", or the label if it has no such box. */
static const char *skip_checkbox(const char *label)
{
	const char *end = *label == '[' ? strstr(label, "] ") : NULL;

	return end && end - label <= UTF8_MAX ? end + 2 : label;
}

/* The question is the last paragraph with a question mark, up to that mark; else the first. */
static void read_text(const struct definition *definition, const struct region *r, int first_choice,
                      struct dialog *out)
{
	int top = dialog_rules_find_row(definition, r->v, RULE_TOP);
	AUTO(buf_free) struct buf text = { 0 }, letters = { 0 };
	size_t paragraph = 0;

	if (top < 0 || top > first_choice)
		top = find_top(r, first_choice);
	for (int y = top; y <= first_choice; y++) {
		size_t before = text.len;

		if (y < first_choice)
			add_words(r, y, r->left - 1, false, &text);
		if (text.len > before)
			continue;
		struct bytes words = bytes_skip(buf_bytes(&text), paragraph);
		const uint8_t *mark = memrchr(words.ptr, '?', words.len);

		words.len = mark ? (size_t)(mark + 1 - words.ptr) : words.len;
		if (mark || !*out->question)
			text_set_line(out->question, sizeof out->question, words);
		paragraph = text.len;
	}
	text_set_question(out->text, sizeof out->text, buf_bytes(&text));
	buf_puts(&text, skip_checkbox(out->choices[0].label));
	text_match_letters(buf_bytes(&text), &letters);
	for (size_t i = 0; i < text.len; i++) /* `rm ./build` is not `rm /build` */
		if (isgraph(text.ptr[i]))
			buf_byte(&letters, text.ptr[i]);
	out->hash = hash_bytes(buf_bytes(&letters));
}

/* The last page of a form repeats the answers, and has only a hint to submit them. */
static int read_review(const struct region *r, struct dialog *out)
{
	for (int y = r->bottom; r->frame_x >= 0 && y > r->bottom - BUTTON_ROWS; y--)
		if (viewport_row_has(r->v, y, "Enter to submit ·") ||
		    (viewport_row_has(r->v, y, "enter submit") &&
		     !viewport_row_has(r->v, y, "select"))) {
			out->choices[out->count++] =
			        (struct dialog_choice){ 1, "Submit", .key = "Enter" };
			return y;
		}
	return -1;
}

/* Choosing in a list of checkboxes only ticks one. The right arrow leads to the form's next page.
 */
static void add_next_page(struct dialog *d)
{
	if (skip_checkbox(d->choices[0].label) != d->choices[0].label &&
	    d->count < DIALOG_CHOICES_MAX)
		d->choices[d->count++] = (struct dialog_choice){ 0, "Next", .key = "Right" };
}

static bool read_by_rules(const struct definition *definition, const struct viewport *v,
                          struct dialog *out)
{
	int first_choice = dialog_rules_read_choices(definition, v, out);

	if (first_choice < 0)
		return false;
	const struct region r = find_region(v, first_choice);

	read_text(definition, &r, first_choice, out);
	return true;
}

static bool read_by_layout(const struct definition *definition, const struct viewport *v,
                           struct dialog *out)
{
	static int (*const READERS[])(const struct region *,
	                              struct dialog *) = { read_buttons, read_numbered, read_column,
		                                           read_review };
	const struct region r = find_region(v, viewport_last_row(v));

	for (size_t i = 0; i < COUNT(READERS); i++) {
		*out = (struct dialog){ .selected = -1 };
		int first_choice = READERS[i](&r, out);

		if (first_choice >= 0) {
			read_text(definition, &r, first_choice, out);
			return true;
		}
	}
	return false;
}

bool dialog_read(const struct definition *definition, const struct viewport *v, struct dialog *out)
{
	*out = (struct dialog){ .selected = -1 };
	if (dialog_rules_find_row(definition, v, RULE_CONFIRM) >= 0) {
		out->choices[out->count++] = (struct dialog_choice){ 1, "Confirm", .key = "Enter" };
		out->is_confirmation = true;
		return true;
	}
	if (!read_by_rules(definition, v, out) &&
	    (out->slow_rule || !read_by_layout(definition, v, out))) {
		*out = (struct dialog){ .selected = -1, .slow_rule = out->slow_rule };
		return false;
	}
	add_next_page(out);
	dialog_choices_apply_rules(definition, out);
	return true;
}

void dialog_describe(const struct dialog *d, struct pack *out)
{
	pack_map(out, "dialog");
	pack_str(out, "id", d->id);
	pack_str(out, "question", d->question);
	pack_list(out, "choices");
	for (int i = 0; i < d->count; i++) {
		pack_map(out, NULL);
		pack_int(out, "number", d->choices[i].number);
		pack_str(out, "label", d->choices[i].label);
		pack_end(out);
	}
	pack_end(out);
	pack_end(out);
}
