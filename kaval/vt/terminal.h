/* terminal.h: the emulator's state, and what its files call of each other. Private to kaval/vt.
 *
 * A function that carries out a sequence returns whether viewers may see it. Only what is known to
 * be silent, and is followed here or leaves no trace on the screen, gets true. */
#pragma once
#include "kaval/vt/grid.h"
#include "kaval/vt/image.h"
#include "kaval/vt/vt.h"

enum {
	STRING_MAX = 8 * KIB, /* of an OSC or DCS that is interpreted */
	TITLE_MAX = KIB,
	TITLE_STACK_MAX = 10,
	STATUS_MAX = 4 * KIB,
	STATUS_IDS_MAX = 64,
	RESUME_MAX = 4 * KIB,
	RESUME_REPORTS_MAX = 16,
	LINKS_MAX = 4096,
	PALETTE_SET = 1 << 24, /* in a colour, beside 0xRRGGBB */
};

enum { LINK_HINT_BITS = 8 };

/* The links in use. A handle, such as style.link, is an index into these, plus one. */
struct links {
	struct link {
		uint8_t *text; /* NULL in a free entry */
		uint32_t len, hash;
		uint16_t next;   /* the next handle in its hash bucket, or in the free list */
		uint16_t bucket; /* the first handle whose hash, modulo count, is this index */
	} * entries;
	unsigned count; /* 0 or a power of two */
	uint16_t first_free;
	unsigned sweep_delay; /* spans to go before link_intern_span may sweep again */
	/* The handle last found for the text at an address, by a hash of the address. */
	uint16_t hints[1 << LINK_HINT_BITS];
};

struct vt {
	struct state s;
	struct grid grid;   /* the visible screen */
	struct grid hidden; /* the main screen while the alternate one is visible, else zero */
	int64_t budget;     /* the work that the present vt_feed may still do */
	struct sequence sequence;
	struct vt_host host;
	struct buf string;
	struct links links;
	struct {
		uint64_t offset;
		struct buf text;
	} metadata[SCREEN_TOPICS];
	struct buf title_stack;
	uint32_t *palette; /* PALETTE_SIZE colours; NULL until the program sets one */
	struct stored_facts facts;
	uint8_t tab_stops[SCREEN_COLS_MAX / 8];
};

/* What these cost, whatever else they involve: a character that is not part of a run of text,
 * turning to a row, and carrying out a sequence. */
enum { CHARACTER_WORK = 8, ROW_WORK = 8, SEQUENCE_WORK = 32 };

/* Count work against the budget. Whatever can take longer than reading the bytes that asked for it
 * must do so. An estimate that is too high only makes vt_feed return sooner. */
static inline void spend(struct vt *vt, size_t cells)
{
	vt->budget -= (int64_t)cells;
}

static inline void spend_rows(struct vt *vt, unsigned rows)
{
	spend(vt, (size_t)rows * (vt->grid.cols + ROW_WORK));
}

static inline struct line *cursor_line(const struct vt *vt)
{
	return vt->grid.lines + vt->s.cursor.y;
}

/* SGR 0. Protection and links are not SGR's to end. */
static inline void pen_reset(struct style *pen)
{
	*pen = (struct style){ .attributes = pen->attributes & STYLE_PROTECTED, .link = pen->link };
}

static inline bool cursor_is_default(const struct cursor *cursor)
{
	return !memcmp(cursor, &(struct cursor){ 0 }, sizeof *cursor);
}

/* The last column that the cursor can reach by moving right. */
static inline unsigned cursor_edge(const struct vt *vt)
{
	return vt->s.cursor.x <= vt->s.right ? vt->s.right : vt->grid.cols - 1;
}

/* Where the character that was just printed starts. The cursor is not at a line's start. */
static inline unsigned cursor_previous(const struct cursor *cursor, const struct line *line)
{
	return line_start_of(line, cursor->x - (cursor->past != CURSOR_AT_EDGE));
}

/* Call when rows move or lose their last column: a wrap that was due at the saved cursor is not. */
static inline void saved_cursor_settle(struct vt *vt)
{
	vt->s.saved[vt->s.alternate].past = CURSOR_MOVED;
}

static inline bool has_side_margins(const struct vt *vt)
{
	return vt->s.left > 0 || vt->s.right < vt->grid.cols - 1;
}

/* Whether the rows that scroll off the top margin go to history. */
static inline bool scrolls_into_history(const struct vt *vt)
{
	return !vt->s.top && !vt->s.alternate && !has_side_margins(vt);
}

static inline bool is_tab_stop(const struct vt *vt, unsigned x)
{
	return vt->tab_stops[x / 8] >> x % 8 & 1;
}

/* Parameter i of the CSI, or fallback if it is missing or zero. */
static inline unsigned parameter(const struct vt *vt, unsigned i, unsigned fallback)
{
	return i < vt->sequence.count && vt->sequence.parameters[i] ? vt->sequence.parameters[i]
	                                                            : fallback;
}

/* An answer to an OSC ends as the question did. */
static inline const char *osc_terminator(const struct vt *vt)
{
	return vt->sequence.state == PARSE_STRING ? "\a" : "\033\\";
}

/* A CSI or an escape sequence as one number to switch on. */
#define SEQUENCE(prefix, intermediate, final) ((prefix) << 16 | (intermediate) << 8 | (final))

/* vt.c */
void terminal_reset(struct vt *vt);
void terminal_soft_reset(struct vt *vt);
void terminal_use_alternate(struct vt *vt, bool alternate);
void margins_reset(struct vt *vt);
void tab_stops_reset(struct vt *vt);
bool tab_stops_are_default(const struct vt *vt);

/* parser.c */
void parser_withhold_parameter(struct vt *vt, unsigned i);

/* print.c */
/* Past the charsets. Returns how much was printed before the budget ran out, at least a byte. */
size_t print_ascii(struct vt *vt, struct bytes text);
void print_code(struct vt *vt, uint32_t code);
void print_repeat(struct vt *vt, unsigned n);

/* cursor.c. Each of these stops at the margins that the cursor is within. */
void cursor_place(struct vt *vt, unsigned x, unsigned y); /* from the origin */
void cursor_set_column(struct vt *vt, unsigned x);
void cursor_set_row(struct vt *vt, unsigned y);
void cursor_up(struct vt *vt, unsigned n);
void cursor_down(struct vt *vt, unsigned n);
void cursor_left(struct vt *vt, unsigned n);
void cursor_right(struct vt *vt, unsigned n);
void cursor_return(struct vt *vt);
void cursor_backspace(struct vt *vt);
void cursor_tab(struct vt *vt, unsigned n);
void cursor_back_tab(struct vt *vt, unsigned n);
void cursor_index(struct vt *vt);
void cursor_reverse_index(struct vt *vt);
void cursor_save(struct vt *vt);
void cursor_restore(struct vt *vt);

/* edit.c */
void edit_scroll_up(struct vt *vt, unsigned n);
void edit_scroll_down(struct vt *vt, unsigned n);
void edit_lines(struct vt *vt, int inserted);
void edit_characters(struct vt *vt, int inserted);
void edit_columns(struct vt *vt, unsigned x, int inserted);
void edit_erase_characters(struct vt *vt, unsigned n);
void edit_erase_line(struct vt *vt, unsigned part, bool selective);
void edit_erase_display(struct vt *vt, unsigned part, bool selective);
void edit_fill_with_e(struct vt *vt);

/* escape.c, csi.c, sgr.c, osc.c */
void control_run(struct vt *vt, uint8_t control);
bool escape_run(struct vt *vt, uint8_t final);
bool csi_run(struct vt *vt, uint8_t final);
void sgr_apply(struct style *pen, const struct sequence *sequence);
bool osc_run(struct vt *vt, struct bytes text);

/* modes.c */
struct mode_row {
	uint16_t number;
	bool shapes_input;
	uint32_t bit;
	uint32_t rivals; /* the modes of which only one is on */
};
extern const struct mode_row private_modes[]; /* ends with number 0 */
bool modes_run(struct vt *vt, uint8_t final);
unsigned modes_report(const struct vt *vt, bool private, unsigned number);
void keyboard_run(struct vt *vt);

static inline unsigned keyboard_flags(const struct vt *vt)
{
	const struct keyboard *keyboard = &vt->s.keyboards[vt->s.alternate];

	return keyboard->flags[keyboard->depth];
}

/* queries.c */
void query_reply(struct vt *vt, const char *format, ...) PRINTF(2, 3);
void query_device_attributes(struct vt *vt);
void query_csi(struct vt *vt, uint8_t final);
void query_dcs(struct vt *vt, struct bytes text);

/* palette.c */
bool palette_run(struct vt *vt, unsigned command, struct bytes text);
void palette_set(struct vt *vt, unsigned index, uint32_t rgb);
uint32_t palette_get(const struct vt *vt, unsigned index);

/* metadata.c */
void metadata_set(struct vt *vt, enum screen_topic topic, struct bytes text);
void metadata_set_title(struct vt *vt, struct bytes text);
void metadata_add_status(struct vt *vt, struct bytes report);
void metadata_add_resume(struct vt *vt, struct bytes report);
void metadata_push_title(struct vt *vt);
void metadata_pop_title(struct vt *vt);

/* hyperlinks.c. A handle lasts while a cell or the pen has it. 0 is no link, or no room for one. */
uint16_t link_intern(struct vt *vt, struct bytes text);
/* For the spans of stored rows, which come by the thousand in one call. While the table is nearly
 * full of links in use, it sweeps only now and then. */
uint16_t link_intern_span(struct vt *vt, struct bytes text);
struct bytes link_text(const struct vt *vt, uint16_t handle);
void links_free(struct links *links);

/* row_codec.c: lines to and from rows. */
size_t line_encoded_max(const struct vt *vt, const struct line *line);
/* Returns the size. Up to 32 bytes past it may be written, within line_encoded_max. */
size_t line_encode(const struct vt *vt, const struct line *line, uint8_t *out);
void lines_encode(const struct vt *vt, const struct line *lines, unsigned n, struct buf *out);
void line_put_span(struct vt *vt, struct line *line, unsigned x, const struct row_span *span);
void history_push(struct vt *vt, const struct line *line);
/* End the logical line that runs from history into the screen, if one does. */
void history_close(struct vt *vt);
