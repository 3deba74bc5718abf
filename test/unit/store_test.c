/* The screen store: what a successor and a reader find in it. */
#include <errno.h>
#include <fcntl.h>
#include <pty.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "kaval/input.h"
#include "kaval/ring.h"
#include "kaval/store_alloc.h"
#include "proto/lib/fd.h"
#include "test/support/bare_terminal.h"
#include "test/support/vt_stream.h"
#include "test/unit/unit.h"

static void assert_same_text(const struct bare_terminal *a, const struct bare_terminal *b)
{
	AUTO(buf_free) struct buf text_a = { 0 }, text_b = { 0 };

	bare_terminal_text(a, &text_a);
	bare_terminal_text(b, &text_b);
	assert_true(bytes_equal(buf_bytes(&text_a), buf_bytes(&text_b)));
}

TEST(crashes_and_compaction_at_any_point_change_nothing)
{
	for (uint64_t round = 0; round < 6; round++) {
		AUTO(bare_terminal_close) struct bare_terminal calm, troubled;
		uint64_t seed = round;

		bare_terminal_open(&calm, 40, 12);
		bare_terminal_open(&troubled, 40, 12);
		for (int step = 0; step < 150; step++) {
			AUTO(buf_free) struct buf output = { 0 };
			uint32_t event = random_below(&seed, 8);

			stream_random(&seed, round % 2 ? STREAM_TEXT : STREAM_BROKEN,
			              random_below(&seed, 900), &output);
			bare_terminal_print(&calm, buf_bytes(&output));
			bare_terminal_print(&troubled, buf_bytes(&output));
			if (event == 0) {
				unsigned cols = 2 + random_below(&seed, 90),
				         rows = 1 + random_below(&seed, 90);

				emulator_resize(&calm.emulator, cols, rows);
				emulator_resize(&troubled.emulator, cols, rows);
			}
			for (uint32_t n = event == 1 ? random_below(&seed, 4) : 0; n > 0; n--)
				emulator_compact(&troubled.emulator, true);
			if (random_below(&seed, 2))
				bare_terminal_crash(&troubled);
		}
		emulator_force_publish(&calm.emulator);
		emulator_force_publish(&troubled.emulator);
		assert_same_text(&calm, &troubled);
	}
}

TEST(the_published_screen_stays_whole_while_history_is_replaced)
{
	AUTO(bare_terminal_close) struct bare_terminal t;
	AUTO(buf_free) struct buf output = { 0 }, before = { 0 }, after = { 0 };

	bare_terminal_open(&t, 80, 24);
	for (int i = 0; i < 12000; i++)
		buf_printf(&output, "%d\r\n", i);
	bare_terminal_print(&t, buf_bytes(&output));
	emulator_force_publish(&t.emulator);
	bare_terminal_text(&t, &before);

	/* Few bytes, many rows, and a synchronized update that holds back their publication. */
	uint64_t generation = t.store->generation;
	bare_terminal_print(&t, bytes_of("\33[?2026h"));
	for (int i = 0; i < 3000; i++)
		bare_terminal_print(&t, bytes_of(i == 1000 ? "\33[3J" : "x\33[1900b\r\n"));
	assert_int_equal(t.store->generation, generation);
	bare_terminal_text(&t, &after);
	assert_true(bytes_equal(buf_bytes(&before), buf_bytes(&after)));
}

TEST(an_endless_line_is_held_to_the_byte_budget)
{
	AUTO(bare_terminal_close) struct bare_terminal t;
	AUTO(store_copy_free) struct store_copy copy = { 0 };

	bare_terminal_open(&t, 500, 5);
	for (int i = 0; i < 20000; i++)
		bare_terminal_print(&t, bytes_of("x\33[1999b"));
	emulator_force_publish(&t.emulator);
	assert_int_equal(store_read(t.store, STORE_HISTORY_LINES, &copy), 0);
	assert_in_range(copy.history.len, 8 * MIB, 16 * MIB);
}

TEST(a_reader_is_told_when_a_block_has_been_reused)
{
	AUTO(bare_terminal_close) struct bare_terminal t;
	AUTO(buf_free) struct buf rows = { 0 };

	bare_terminal_open(&t, 80, 1);
	bare_terminal_print(&t, bytes_of("old\r\n"));
	emulator_force_publish(&t.emulator);
	struct store_block old = t.emulator.history.blocks[0];
	assert_int_equal(store_read_history(t.store, &old, 1, 1, &rows), 0);

	bare_terminal_print(&t, bytes_of("\33[3J"));
	emulator_compact(&t.emulator, true);
	assert_int_equal(store_read_history(t.store, &old, 1, 1, &rows), -EAGAIN);
}

TEST(readers_cannot_write_or_shrink_the_store)
{
	AUTO(bare_terminal_close) struct bare_terminal t;
	struct store *mapped;

	bare_terminal_open(&t, 80, 24);
	AUTO(closep) int fd = store_reopen_read_only(t.fd);
	assert_int_equal(store_map(fd, true, &mapped), -EACCES);
	assert_int_equal(ftruncate(t.fd, 0), -1);
	t.store->version++;
	assert_int_equal(store_map(fd, false, &mapped), -EPROTO);
}

static uint8_t byte_at(uint64_t offset)
{
	return (uint8_t)(offset * 2654435761U >> 13);
}

#ifdef __SANITIZE_ADDRESS__
enum { KILLS = 50 }; /* a fork takes ten times as long */
#else
enum { KILLS = 500 };
#endif

/* Both ends raw and non-blocking, the master in packet mode. */
static void open_pty(int *master, int *slave)
{
	struct termios raw = { 0 };
	int on = 1;

	cfmakeraw(&raw);
	assert_int_equal(openpty(master, slave, NULL, &raw, NULL), 0);
	assert_int_equal(ioctl(*master, TIOCPKT, &on), 0);
	fcntl(*master, F_SETFL, O_NONBLOCK);
	fcntl(*slave, F_SETFL, O_NONBLOCK);
}

static pid_t start_worker(const struct bare_terminal *t, int master)
{
	pid_t pid = fork();

	if (pid != 0)
		return pid;
	for (;;) {
		ring_read(t->store, master);
		input_flush(t->store, t->fd, master);
	}
}

/* Each kill follows a write that the worker is about to read, and a read that it is about to
 * answer with a write. */
TEST(a_kill_in_the_middle_of_a_read_or_a_write_loses_and_doubles_nothing)
{
	AUTO(bare_terminal_close) struct bare_terminal t;
	AUTO(closep) int master = -1, slave = -1;
	uint64_t seed = 1, printed = 0, checked = 0, queued = 0, received = 0;
	uint8_t data[16 * KIB];

	bare_terminal_open(&t, 80, 24);
	open_pty(&master, &slave);
	for (int round = 0; round < KILLS; round++) {
		for (; input_queued(t.store) < 200 * (size_t)KIB; queued += sizeof data) {
			for (size_t i = 0; i < sizeof data; i++)
				data[i] = byte_at(queued + i);
			assert_true(input_add(t.store, (struct bytes){ data, sizeof data },
			                      INPUT_SCRIPT, (struct store_receipt){ 0 },
			                      &t.store->line));
		}
		pid_t worker = start_worker(&t, master);
		for (uint64_t until = printed + 20000 + random_below(&seed, 20000);
		     printed < until;) {
			for (size_t i = 0; i < 3000; i++)
				data[i] = byte_at(printed + i);
			ssize_t n = write(slave, data, 3000);
			printed += (uint64_t)MAX(n, 0);
			n = read(slave, data, sizeof data);
			for (ssize_t i = 0; i < n; i++)
				assert_int_equal(data[i], byte_at(received++));
		}
		kill(worker, SIGKILL);
		waitpid(worker, NULL, 0);
		ring_recover(t.store);
		for (; checked < t.store->ring.head; checked++)
			assert_int_equal(*ring_span(t.store, checked, checked + 1).ptr,
			                 byte_at(checked));
	}
	while (ring_has_more(master))
		ring_read(t.store, master);
	assert_int_equal(t.store->ring.head, printed);
	assert_true(received > KILLS * 2 * KIB);
}

TEST(input_is_wiped_once_written_and_receipts_say_when_they_may_be_incomplete)
{
	AUTO(bare_terminal_close) struct bare_terminal t;
	AUTO(closep) int master = -1, slave = -1;

	bare_terminal_open(&t, 80, 24);
	open_pty(&master, &slave);
	for (int64_t token = 1; token <= STORE_RECEIPTS + 1; token++) {
		assert_int_equal(receipt_may_be_lost(t.store, INT32_MAX), token > STORE_RECEIPTS);
		input_add(t.store, bytes_of("secret"), INPUT_HUMAN,
		          (struct store_receipt){ .token = token }, &t.store->line);
	}
	assert_null(receipt_find(t.store, 1));
	assert_non_null(receipt_find(t.store, STORE_RECEIPTS + 1));
	assert_int_equal(t.store->input.state.counts[INPUT_HUMAN], STORE_RECEIPTS + 1);

	assert_non_null(memmem(store_at(t.store, STORE_INPUT_AT), KIB, "secret", 6));
	assert_false(input_flush(t.store, t.fd, master));
	assert_null(memmem(store_at(t.store, STORE_INPUT_AT), KIB, "secret", 6));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(crashes_and_compaction_at_any_point_change_nothing),
		cmocka_unit_test(the_published_screen_stays_whole_while_history_is_replaced),
		cmocka_unit_test(an_endless_line_is_held_to_the_byte_budget),
		cmocka_unit_test(a_reader_is_told_when_a_block_has_been_reused),
		cmocka_unit_test(readers_cannot_write_or_shrink_the_store),
		cmocka_unit_test(
		        a_kill_in_the_middle_of_a_read_or_a_write_loses_and_doubles_nothing),
		cmocka_unit_test(
		        input_is_wiped_once_written_and_receipts_say_when_they_may_be_incomplete),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
