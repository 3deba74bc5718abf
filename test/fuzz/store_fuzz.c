/* A real screen store with bytes overwritten anywhere that matters, read as padi reads it. */
#include "kaval/backlog.h"
#include "kaval/ring.h"
#include "padi/db/screen_file.h"
#include "padi/sensors/observed.h"
#include "proto/screen/render.h"
#include "test/support/bare_terminal.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum { PLACES = 7, PLACE_BYTES = 4 * KIB };

struct __attribute__((packed)) damage {
	uint8_t place;
	uint16_t at;
	uint8_t byte;
};

static struct bare_terminal terminal;
static uint8_t *places[PLACES], pristine[PLACES][PLACE_BYTES];

/* With a compressed block and a plain one, and some output in the overflow. */
static void prepare(void)
{
	AUTO(buf_free) struct buf text = { 0 };

	bare_terminal_open(&terminal, 40, 6);
	for (int i = 0; i < 80; i++)
		buf_printf(&text, "\33]2;t\a\33[3%dm日本 %01000d\r\n", i % 8, i);
	backlog_set(terminal.store, KEEP_OUTPUT | KEEP_LINES, 0, 0);
	bare_terminal_print(&terminal, buf_bytes(&text));
	ring_trim(terminal.store, text.len / 2);
	ring_note_size(terminal.store, 41, 6);
	while (emulator_compact(&terminal.emulator, false))
		continue;

	struct store *store = terminal.store;
	const struct scrollback *history = &terminal.emulator.history;
	uint8_t *slot = store_at(store, store_slot_at(store->generation));
	size_t i = 0;
	places[i++] = store_at(store, 0);
	places[i++] = (uint8_t *)&store->backlog; /* and the line numbers and time marks after it */
	places[i++] = slot;
	places[i++] = slot; /* twice as likely */
	places[i++] = store_at(store, store_slot_at(store->generation + 1));
	places[i++] = store_at(store, store_block_at(history->blocks[0].index));
	places[i++] = store_at(store, store_block_at(history->blocks[history->count - 1].index));
	for (i = 0; i < PLACES; i++)
		memcpy(pristine[i], places[i], PLACE_BYTES);
}

/* Page through history, as readers and the log's writer do. */
static void read_lines(const struct store *store)
{
	AUTO(store_copy_free) struct store_copy copy = { 0 };
	struct line_query query = { 20, 70, UINT64_MAX, .max_bytes = KIB, .skips_rows = true };

	while (store_read_lines(store, query, &copy) == 0 && copy.first_line < copy.end_line) {
		if (copy.first_line < query.from || copy.end_line > query.to)
			abort();
		query.from = copy.end_line;
	}
}

static void read_output(const struct store *store, uint64_t from)
{
	AUTO(buf_free) struct buf data = { 0 }, marks = { 0 };
	uint64_t at = store_read_output(store, from, 8 * KIB, &data);

	if (at < from || data.len > (size_t)8 * KIB)
		abort();
	store_read_time_marks(store, at, at + data.len, &marks);
}

static void read_it_all(const struct store *store)
{
	AUTO(screen_file_free) struct screen_file saved = { 0 };
	AUTO(observed_free) struct observed observed = { 0 };
	AUTO(buf_free) struct buf out = { 0 };
	struct render_options options = {
		.history = true, .viewport = true, .ansi = true, .tail = 60
	};
	size_t lines;

	store_is_behind(store);
	observed_read_screen(&observed, store);
	read_lines(store);
	read_output(store, store->ring.head - 100);
	read_output(store, store->ring.tail - 100);
	read_output(store, store_oldest_offset(store));
	if (screen_file_from_store(store, 0, 0, &saved) == 0)
		screen_render(buf_bytes(&saved.screen.image), buf_bytes(&saved.screen.history),
		              options, &out, &lines);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct damage damage;

	if (!terminal.store)
		prepare();
	for (; size >= sizeof damage; data += sizeof damage, size -= sizeof damage) {
		memcpy(&damage, data, sizeof damage);
		/* The high bit aims at the start of a place, where the lengths and offsets are. */
		places[damage.place % PLACES]
		      [damage.at % (damage.place & 0x80 ? 128 : PLACE_BYTES)] = damage.byte;
	}
	read_it_all(terminal.store);
	for (size_t i = 0; i < PLACES; i++)
		memcpy(places[i], pristine[i], PLACE_BYTES);
	return 0;
}
