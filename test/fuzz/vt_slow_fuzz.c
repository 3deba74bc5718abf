/* Output and resizes that take too long, at any size and on a real store.
 *
 * Cost is counted in steps, which owe nothing to the emulator's own accounts or to a clock: a step
 * is a basic block of the code under test, or 32 bytes given to memcpy and its like (see
 * test/rules.mk). An input that costs more than any before it is kept, as new coverage is.
 *
 * Two bytes give the size. Then comes output, in stretches that these bytes end:
 *
 *   0xfb        save, load and paint the screen
 *   0xfd N      repeat the stretch 2^N times; 0xfc in it stands for the count so far
 *   0xfe C R    resize */
#include <inttypes.h>
#include <stdio.h>

#include "test/support/bare_terminal.h"

enum { RELOAD = 0xfb, COUNTER, REPEAT, RESIZE };

enum {
	STEPS_PER_WORK = 24,    /* for each unit that the emulator takes off its budget */
	STEPS_UNCOUNTED = 4000, /* and in each call besides */
	/* What one sequence may add to a turn. REP may also print this many cells. */
	SEQUENCE_STEPS_PER_CELL = 32,
	REPEAT_STEPS = UINT16_MAX * 200,
	/* For saving, loading, painting and resizing. */
	SCREEN_STEPS_PER_CELL = 400,
	SCREEN_STEPS_PER_HISTORY_BYTE = 60,
	SCREEN_STEPS = 1000 * 1000,

	INPUT_STEPS_MAX = 60 * 1000 * 1000, /* the rest of such an input is left out */
	OUTPUT_BYTES_MAX = 256 * KIB,
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static uint64_t steps;

/* The linker sends calls of NAME to __wrap_NAME. */
void count_block(void) __asm__("__wrap___sanitizer_cov_trace_pc");

__attribute__((no_sanitize("coverage", "address", "undefined"))) void count_block(void)
{
	steps++;
}

#define COUNT_BYTES(type, name, first, second, bytes)                                              \
	type real_##name(first a, second b, size_t n) __asm__("__real_" #name);                    \
	type count_##name(first a, second b, size_t n) __asm__("__wrap_" #name);                   \
	__attribute__((no_sanitize("coverage"))) type count_##name(first a, second b, size_t n)    \
	{                                                                                          \
		type result = real_##name(a, b, n);                                                \
		steps += (bytes) / 32;                                                             \
		return result;                                                                     \
	}
COUNT_BYTES(void *, memcpy, void *, const void *, n)
COUNT_BYTES(void *, memmove, void *, const void *, n)
COUNT_BYTES(void *, memset, void *, int, n)
COUNT_BYTES(int, memcmp, const void *, const void *, result ? 0 : n)
COUNT_BYTES(void *, memchr, const void *, int, result ? (size_t)((char *)result - (char *)a) : n)

enum check { CHECK_ACCOUNTS, CHECK_TURN, CHECK_RESIZE, CHECK_RELOAD, CHECK_PAINT, CHECKS };
enum { LEVELS = 64 };

/* libFuzzer takes each of these for an edge. */
__attribute__((section("__libfuzzer_extra_counters"))) static uint8_t reached[CHECKS][LEVELS + 1];

static void check(enum check which, uint64_t taken, uint64_t allowed)
{
	static const char *const names[] = { "output, for the work that it counted",
		                             "one turn of output", "a resize", "saving and loading",
		                             "painting" };

	if (taken > allowed) {
		fprintf(stderr, "too slow: %s took %" PRIu64 " steps, of %" PRIu64 " allowed\n",
		        names[which], taken, allowed);
		abort();
	}
	reached[which][taken * LEVELS / allowed] = 1;
}

static uint64_t cells_of(const struct emulator *d)
{
	return (uint64_t)(d->cols + 8) * d->rows;
}

static uint64_t screen_steps(const struct emulator *d)
{
	uint64_t history_bytes = 0;

	for (size_t i = 0; i < d->history.count; i++)
		history_bytes += d->history.blocks[i].rows_len;
	return cells_of(d) * SCREEN_STEPS_PER_CELL + history_bytes * SCREEN_STEPS_PER_HISTORY_BYTE +
	       SCREEN_STEPS;
}

static void feed(struct emulator *d, struct bytes output)
{
	struct vt *vt = emulator_vt(d);

	while (output.len && steps < INPUT_STEPS_MAX) {
		int64_t budget = EMULATOR_TURN_WORK;
		uint64_t before = steps;
		size_t taken = vt_feed(vt, output, false, &budget);
		uint64_t cost = steps - before;

		if (!taken)
			abort();
		check(CHECK_ACCOUNTS, cost,
		      (uint64_t)(EMULATOR_TURN_WORK - budget) * STEPS_PER_WORK + STEPS_UNCOUNTED);
		check(CHECK_TURN, cost,
		      EMULATOR_TURN_WORK * STEPS_PER_WORK + cells_of(d) * SEQUENCE_STEPS_PER_CELL +
		              (memchr(output.ptr, 'b', taken) ? REPEAT_STEPS : 0));
		output = bytes_skip(output, taken);
	}
}

static void feed_repeated(struct emulator *d, struct bytes stretch, unsigned times)
{
	AUTO(buf_free) struct buf output = { 0 };
	uint64_t before = steps;

	for (unsigned i = 0; i < times && output.len < OUTPUT_BYTES_MAX; i++) {
		for (struct bytes rest = stretch; rest.len;) {
			const uint8_t *counter = memchr(rest.ptr, COUNTER, rest.len);
			size_t len = counter ? (size_t)(counter - rest.ptr) : rest.len;

			buf_add(&output, rest.ptr, len);
			if (counter)
				buf_printf(&output, "%u", i);
			rest = bytes_skip(rest, len + (counter != NULL));
		}
	}
	steps = before;
	feed(d, buf_bytes(&output));
}

/* The extremes are as likely as all between them. */
static unsigned size_of(uint8_t byte, unsigned least, unsigned most)
{
	return byte < 64    ? least + byte % 4
	       : byte < 192 ? least + byte - 64
	                    : most - (255 - byte) % 4;
}

static void resize(struct emulator *d, const uint8_t size[static 2])
{
	uint64_t before = steps, allowed = screen_steps(d);

	emulator_resize(d, size_of(size[0], SCREEN_COLS_MIN, SCREEN_COLS_MAX),
	                size_of(size[1], SCREEN_ROWS_MIN, SCREEN_ROWS_MAX));
	check(CHECK_RESIZE, steps - before, allowed + cells_of(d) * SCREEN_STEPS_PER_CELL);
}

static void reload_and_paint(struct bare_terminal *t)
{
	struct emulator *d = &t->emulator;
	AUTO(buf_free) struct buf history = { 0 }, paint = { 0 };
	uint64_t before = steps;

	d->changed = true;
	emulator_force_publish(d);
	bare_terminal_crash(t);
	emulator_vt(d);
	check(CHECK_RELOAD, steps - before, cells_of(d) * SCREEN_STEPS_PER_CELL + SCREEN_STEPS);

	before = steps;
	store_read_history(t->store, d->history.blocks, d->history.count, STORE_HISTORY_LINES,
	                   &history);
	vt_paint(d->vt, buf_bytes(&history), &paint);
	vt_paint_clipped(d->vt, d->cols, d->rows, &paint);
	check(CHECK_PAINT, steps - before, screen_steps(d));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (size < 2)
		return 0;
	AUTO(bare_terminal_close) struct bare_terminal t;
	bare_terminal_open(&t, size_of(data[0], SCREEN_COLS_MIN, SCREEN_COLS_MAX),
	                   size_of(data[1], SCREEN_ROWS_MIN, SCREEN_ROWS_MAX));

	steps = 0;
	for (struct bytes in = { data + 2, size - 2 }; in.len && steps < INPUT_STEPS_MAX;) {
		struct bytes stretch = { in.ptr, 0 };

		while (stretch.len < in.len && in.ptr[stretch.len] != RELOAD &&
		       in.ptr[stretch.len] != REPEAT && in.ptr[stretch.len] != RESIZE)
			stretch.len++;
		in = bytes_skip(in, stretch.len);
		uint8_t command[3] = { 0 };
		memcpy(command, in.ptr, MIN(in.len, sizeof command));
		size_t command_len = command[0] == RESIZE ? 3 : command[0] == REPEAT ? 2 : 1;
		in = bytes_skip(in, MIN(in.len, command_len));

		feed_repeated(&t.emulator, stretch,
		              command[0] == REPEAT ? 1U << command[1] % 16 : 1);
		if (command[0] == RESIZE)
			resize(&t.emulator, command + 1);
		else if (command[0] == RELOAD)
			reload_and_paint(&t);
	}
	return 0;
}
