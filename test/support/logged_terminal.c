#include "test/support/logged_terminal.h"

#include <inttypes.h>
#include <stdio.h>

#include "kaval/backlog.h"
#include "padi/base/state_root.h"
#include "padi/log/output.h"
#include "proto/lib/file.h"
#include "test/support/vt_rig.h"

enum { KEEP_ALL = KEEP_OUTPUT | KEEP_LINES, PAGE_BYTES = 100 * KIB, PAGE_LINES = 7000 };
/* Enough to push a line off any screen, and out of the reach of a resize. */
enum { SETTLING_LINES = SCREEN_ROWS_MAX + STORE_UNSETTLED_LINES };

int log_root_make(void **state UNUSED)
{
	const char *parent = getenv("TMPDIR");

	state_root.machine = xasprintf("%s/kolu-log-XXXXXX", parent ? parent : "/tmp");
	return mkdtemp(state_root.machine) ? 0 : -1;
}

int log_root_remove(void **state UNUSED)
{
	log_writer_trim();
	file_remove_tree(state_root.machine);
	free(state_root.machine);
	return 0;
}

void log_reload(struct log *log)
{
	AUTO(freep) char *folder = segment_folder(log_id(log)), *aside = segment_folder("aside");
	bool has_folder = rename(folder, aside) == 0;

	RIG_CHECK(log_remove(log) == 0);
	RIG_CHECK(!has_folder || rename(aside, folder) == 0);
	RIG_CHECK(log_read_state(log, &(struct log_state){ 0 }) == 0);
}

void logged_open(struct logged_terminal *t, unsigned cols, unsigned rows)
{
	static unsigned opened;
	AUTO(freep) char *id = xasprintf("00000000-0000-4000-8000-%012u", ++opened);

	*t = (struct logged_terminal){ .log = log_get(id),
		                       .budget = { INT64_MAX, INT64_MAX, false } };
	bare_terminal_open(&t->bare, cols, rows);
	backlog_set(t->bare.store, KEEP_ALL, 0, 0);
}

void logged_close(struct logged_terminal *t)
{
	log_remove(t->log);
	log_drop(t->log);
	bare_terminal_close(&t->bare);
	buf_free(&t->output);
	buf_free(&t->text);
	buf_free(&t->line_ends);
}

uint64_t logged_line_count(const struct logged_terminal *t)
{
	return t->line_ends.len / sizeof(size_t);
}

struct bytes logged_lines(const struct logged_terminal *t, uint64_t from, uint64_t to)
{
	const size_t *ends = (const void *)t->line_ends.ptr;

	RIG_CHECK(from <= to && to <= logged_line_count(t));
	return bytes_skip((struct bytes){ buf_bytes(&t->text).ptr, to ? ends[to - 1] : 0 },
	                  from ? ends[from - 1] : 0);
}

static void model_line(struct logged_terminal *t, struct bytes text)
{
	buf_add(&t->text, text.ptr, text.len);
	buf_byte(&t->text, '\n');
	buf_add(&t->line_ends, &t->text.len, sizeof t->text.len);
}

/* Give the terminal what has been added to t->output. */
static void print_new_output(struct logged_terminal *t)
{
	bare_terminal_print(&t->bare, bytes_skip(buf_bytes(&t->output), t->bare.store->ring.head));
}

static void add_line(struct logged_terminal *t, struct bytes text, unsigned colour)
{
	if (colour)
		buf_printf(&t->output, "\33[%um", colour);
	buf_add(&t->output, text.ptr, text.len);
	buf_puts(&t->output, colour ? "\33[m\r\n" : "\r\n");
	model_line(t, text);
}

void logged_print_line(struct logged_terminal *t, struct bytes text, unsigned colour)
{
	add_line(t, text, colour);
	print_new_output(t);
}

static void add_letters(uint64_t seed, size_t len, struct buf *out)
{
	uint8_t *letters = buf_reserve(out, len);

	for (size_t i = 0; i < len; i++) {
		seed = seed * 6364136223846793005U + 1442695040888963407U;
		letters[i] = (uint8_t)('!' + (seed >> 33) % 94);
	}
	out->len += len;
}

void logged_print_lines(struct logged_terminal *t, size_t count, size_t len)
{
	AUTO(buf_free) struct buf line = { 0 };

	for (; count--; line.len = 0) {
		if (len)
			add_letters(t->output.len, len, &line);
		else
			buf_printf(&line, "%" PRIu64, logged_line_count(t));
		add_line(t, buf_bytes(&line), 0);
	}
	print_new_output(t);
}

static void render(const struct store_copy *copy, bool with_screen, bool ansi, struct buf *out)
{
	struct render_options options = { .history = true,
		                          .viewport = with_screen,
		                          .ansi = ansi,
		                          .join = true,
		                          .tail = SIZE_MAX };

	RIG_CHECK(screen_render(buf_bytes(&copy->image), buf_bytes(&copy->history), options, out,
	                        NULL) == 0);
}

void logged_print_split_line(struct logged_terminal *t, size_t len)
{
	AUTO(buf_free) struct buf line = { 0 }, shown = { 0 };
	AUTO(store_copy_free) struct store_copy copy = { 0 };
	struct line_query query = { logged_line_count(t), UINT64_MAX, .count = UINT64_MAX };

	add_letters(t->output.len, len, &line);
	buf_add(&t->output, line.ptr, line.len);
	buf_puts(&t->output, "\r\n");
	for (size_t i = 0; i < SETTLING_LINES; i++)
		buf_puts(&t->output, "-\r\n");
	print_new_output(t);
	emulator_force_publish(&t->bare.emulator);
	RIG_CHECK(store_read_lines(t->bare.store, query, &copy) == 0);
	render(&copy, true, false, &shown);
	struct bytes unseen = buf_bytes(&line);

	for (struct bytes rest = buf_bytes(&shown); unseen.len;) {
		struct bytes part = bytes_take_line(&rest);

		part.len--;
		RIG_CHECK(part.len && part.len <= MIB + 2 * STORE_BLOCK_SIZE);
		RIG_CHECK(part.len <= unseen.len && !memcmp(part.ptr, unseen.ptr, part.len));
		unseen = bytes_skip(unseen, part.len);
		model_line(t, part);
	}
	for (size_t i = 0; i < SETTLING_LINES; i++)
		model_line(t, bytes_of("-"));
}

void logged_clear(struct logged_terminal *t)
{
	unsigned rows = t->bare.emulator.rows;

	/* Then it is known which lines are on the screen. */
	logged_print_lines(t, rows, 0);
	t->cleared = logged_line_count(t) - (rows - 1);
	buf_puts(&t->output, "\33[3J");
	print_new_output(t);
}

struct log_state logged_copy(struct logged_terminal *t, enum log_amount amount)
{
	struct log_copy how = { t->budget, .amount = amount };
	struct log_state state;

	RIG_CHECK(log_copy_store(t->log, t->bare.store, &how) == 0);
	RIG_CHECK(log_read_state(t->log, &state) == 0);
	backlog_set(t->bare.store, KEEP_ALL, state.end[LOG_OUTPUT], state.end[LOG_LINES]);
	return state;
}

struct log_state logged_publish_and_copy(struct logged_terminal *t, enum log_amount amount)
{
	emulator_force_publish(&t->bare.emulator);
	return logged_copy(t, amount);
}

void logged_save(struct logged_terminal *t)
{
	struct screen_file_write write = { .path = screen_file_path(log_id(t->log)) };
	struct log_state state;

	emulator_force_publish(&t->bare.emulator);
	RIG_CHECK(log_read_state(t->log, &state) == 0);
	RIG_CHECK(screen_file_from_store(t->bare.store, state.end[LOG_LINES], state.end[LOG_OUTPUT],
	                                 &write.saved) == 0);
	screen_file_write_all(&write, 1);
	RIG_CHECK(write.rc == 0);
	screen_file_free(&write.saved);
	free(write.path);
}

struct log_source logged_live_source(struct logged_terminal *t)
{
	struct log_source source = { .log = log_get(log_id(t->log)), .is_loaded = true };
	struct store *store = NULL;

	emulator_force_publish(&t->bare.emulator);
	RIG_CHECK(store_map(t->bare.fd, false, &store) == 0);
	source.store = store_ref_new(store);
	return source;
}

struct log_source logged_saved_source(const struct logged_terminal *t)
{
	struct log_source source = { log_get(log_id(t->log)), .cols = 80, .rows = 24 };
	struct error err;

	RIG_CHECK(log_source_load_screen(&source, &err) == 0);
	return source;
}

static void draw(const struct history *h, struct buf *out)
{
	AUTO(buf_free) struct buf text = { 0 };

	render(&h->copy, h->reaches_screen, true, &text);
	for (struct bytes rest = buf_bytes(&text); rest.len;) {
		struct bytes line = bytes_take_line(&rest);

		buf_add(out, line.ptr, line.len - 1);
		buf_puts(out, "\r\n");
	}
}

/* In short, padi/terminal/wake_history.c and kaval/wake_prelude.c. */
void logged_wake(struct logged_terminal *t, unsigned cols, unsigned rows)
{
	AUTO(log_source_free) struct log_source before = logged_saved_source(t);

	RIG_CHECK(log_copy_saved(t->log, &before.saved, false, &t->budget) == 0);
	AUTO(log_source_free) struct log_source source = logged_saved_source(t);
	AUTO(history_free) struct history h = { .source = &source };
	AUTO(buf_free) struct buf settled = { 0 }, rest = { 0 };
	const struct history_bounds *bounds = &source.saved.screen.bounds;
	struct log_state state;

	RIG_CHECK(log_read_state(t->log, &state) == 0);
	uint64_t line = MIN(MAX(state.end[LOG_LINES], bounds->oldest), bounds->screen);

	RIG_CHECK(history_read_from(&h, line, UINT64_MAX, 0) == 0);
	draw(&h, &rest);
	RIG_CHECK(history_read_before(&h, line, STORE_HISTORY_LINES, (size_t)3 * MIB, CROSS_GAPS) ==
	          0);
	draw(&h, &settled);
	struct emulator_seed seed = { buf_bytes(&settled), buf_bytes(&rest),     source.end, line,
		                      bounds->cleared,     settled.len && h.lost };

	bare_terminal_close(&t->bare);
	bare_terminal_open(&t->bare, cols, rows);
	emulator_seed(t->bare.store, &seed);
	bare_terminal_crash(&t->bare);
	backlog_set(t->bare.store, KEEP_ALL, seed.offset, line);
}

static struct bytes without_last_newlines(struct bytes text)
{
	while (text.len && text.ptr[text.len - 1] == '\n')
		text.len--;
	return text;
}

void logged_check_lines(const struct logged_terminal *t, const struct history *h)
{
	AUTO(buf_free) struct buf text = { 0 };
	bool has_screen = h->reaches_screen && !h->source->is_blank;

	if (!has_screen && h->copy.first_line == h->copy.end_line) {
		RIG_CHECK(!h->copy.history.len);
		return;
	}
	struct bytes expected = logged_lines(t, h->copy.first_line,
	                                     has_screen ? logged_line_count(t) : h->copy.end_line);

	render(&h->copy, has_screen, false, &text);
	if (has_screen)
		RIG_CHECK(bytes_equal(without_last_newlines(buf_bytes(&text)),
		                      without_last_newlines(expected)));
	else
		RIG_CHECK(bytes_equal(buf_bytes(&text), expected));
}

static void note_gap(struct missing *missing, uint64_t from, uint64_t to)
{
	RIG_CHECK(from <= to);
	missing->count += to - from;
	missing->gaps += from < to;
}

struct missing logged_check_output(const struct logged_terminal *t, const struct log_source *source)
{
	AUTO(output_piece_free) struct output_piece piece = { 0 };
	struct missing missing = { 0 };
	uint64_t from = 0;

	do {
		RIG_CHECK(output_read(source, from, PAGE_BYTES, &piece) == 0);
		RIG_CHECK(piece.offset + piece.data.len > from || from == piece.end);
		note_gap(&missing, from, piece.offset);
		from = piece.offset + piece.data.len;
		RIG_CHECK(!piece.data.len ||
		          (from <= t->output.len &&
		           !memcmp(piece.data.ptr, t->output.ptr + piece.offset, piece.data.len)));
	} while (from < piece.end);
	return missing;
}

static struct missing check_forwards(const struct logged_terminal *t, struct history *h)
{
	struct missing missing = { 0 };
	uint64_t from = 0, next = t->cleared;

	do {
		RIG_CHECK(history_read_from(h, from, UINT64_MAX, PAGE_BYTES) == 0);
		RIG_CHECK(h->reaches_screen || h->copy.end_line > from);
		RIG_CHECK(h->lost ==
		          (h->copy.first_line > next || (h->reaches_screen && h->source->is_cut)));
		logged_check_lines(t, h);
		note_gap(&missing, next, h->copy.first_line);
		from = next = h->copy.end_line;
	} while (!h->reaches_screen);
	return missing;
}

static struct missing check_backwards(const struct logged_terminal *t, struct history *h)
{
	struct missing missing = { 0 };
	uint64_t before = UINT64_MAX;

	do {
		size_t gaps = missing.gaps;

		RIG_CHECK(history_read_before(h, before, PAGE_LINES, PAGE_BYTES, STOP_AT_GAP) == 0);
		RIG_CHECK(!h->has_older || h->copy.first_line < before);
		logged_check_lines(t, h);
		note_gap(&missing, h->copy.end_line, MIN(before, h->copy.bounds.screen));
		if (!h->has_older)
			note_gap(&missing, t->cleared, h->copy.first_line);
		RIG_CHECK(h->lost ==
		          (missing.gaps > gaps || (h->reaches_screen && h->source->is_cut)));
		before = h->copy.first_line;
	} while (h->has_older);
	return missing;
}

struct missing logged_check_history(const struct logged_terminal *t,
                                    const struct log_source *source)
{
	AUTO(history_free) struct history h = { .source = source };
	struct missing forwards = check_forwards(t, &h), backwards = check_backwards(t, &h);

	RIG_CHECK(forwards.count == backwards.count && forwards.gaps == backwards.gaps);
	return forwards;
}
