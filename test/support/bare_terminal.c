#include "test/support/bare_terminal.h"

#include "kaval/backlog.h"
#include "kaval/ring.h"
#include "kaval/store_alloc.h"
#include "proto/lib/fd.h"
#include "proto/screen/render.h"

static void catch_up(struct bare_terminal *t)
{
	while (emulator_is_behind(&t->emulator))
		emulator_parse(&t->emulator, &(int64_t){ EMULATOR_TURN_WORK });
}

void bare_terminal_open(struct bare_terminal *t, unsigned cols, unsigned rows)
{
	t->fd = store_create("00000000-0000-4000-8000-000000000000", &t->store);
	if (t->fd < 0)
		abort();
	emulator_format(t->store, cols, rows, 0, &(struct facts){ 0 });
	emulator_open(&t->emulator, t->store);
}

void bare_terminal_close(struct bare_terminal *t)
{
	emulator_close(&t->emulator);
	store_unmap(t->store);
	closep(&t->fd);
}

void bare_terminal_print(struct bare_terminal *t, struct bytes output)
{
	struct store_ring *ring = &t->store->ring;

	while (output.len) {
		uint64_t head = ring->head;
		struct bytes room =
		        ring_span(t->store, head, head + MIN(output.len, RING_READ_MAX));

		if (head + room.len > ring->tail + STORE_RING_SIZE) {
			backlog_save_output(t->store, head + room.len - STORE_RING_SIZE);
			ring->tail = head + room.len - STORE_RING_SIZE;
		}
		memcpy((void *)room.ptr, output.ptr, room.len);
		ring->head = head + room.len;
		catch_up(t);
		output = bytes_skip(output, room.len);
	}
}

void bare_terminal_crash(struct bare_terminal *t)
{
	emulator_close(&t->emulator);
	emulator_open(&t->emulator, t->store);
	catch_up(t);
}

void bare_terminal_text(const struct bare_terminal *t, struct buf *out)
{
	struct render_options options = { .history = true, .viewport = true, .ansi = true };
	AUTO(store_copy_free) struct store_copy copy = { 0 };
	size_t lines;

	if (store_read(t->store, STORE_HISTORY_LINES, &copy) < 0 ||
	    screen_render(buf_bytes(&copy.image), buf_bytes(&copy.history), options, out, &lines) <
	            0)
		abort();
}
