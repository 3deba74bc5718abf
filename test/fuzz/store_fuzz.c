/* A real screen store with bytes overwritten anywhere that matters, read as padi reads it. */
#include "padi/db/screen_file.h"
#include "padi/sensors/observed.h"
#include "proto/screen/render.h"
#include "test/support/bare_terminal.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum { PLACES = 6, PLACE_BYTES = 4 * KIB };

struct __attribute__((packed)) damage {
	uint8_t place;
	uint16_t at;
	uint8_t byte;
};

static struct bare_terminal terminal;
static uint8_t *places[PLACES], pristine[PLACES][PLACE_BYTES];

/* With a compressed block and a plain one. */
static void prepare(void)
{
	AUTO(buf_free) struct buf text = { 0 };

	bare_terminal_open(&terminal, 40, 6);
	for (int i = 0; i < 80; i++)
		buf_printf(&text, "\33]2;t\a\33[3%dm日本 %01000d\r\n", i % 8, i);
	bare_terminal_print(&terminal, buf_bytes(&text));
	while (emulator_compact(&terminal.emulator, false))
		continue;

	struct store *store = terminal.store;
	const struct scrollback *history = &terminal.emulator.history;
	uint8_t *slot = store_at(store, store_slot_at(store->generation));
	size_t i = 0;
	places[i++] = store_at(store, 0);
	places[i++] = slot;
	places[i++] = slot; /* twice as likely */
	places[i++] = store_at(store, store_slot_at(store->generation + 1));
	places[i++] = store_at(store, store_block_at(history->blocks[0].index));
	places[i++] = store_at(store, store_block_at(history->blocks[history->count - 1].index));
	for (i = 0; i < PLACES; i++)
		memcpy(pristine[i], places[i], PLACE_BYTES);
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
	store_read_output(store, store->ring.head - 100, MIB, &out);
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
